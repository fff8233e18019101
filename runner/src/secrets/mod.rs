//! Secrets, and where they come from.

mod file;
mod secret;
mod sources;
mod vault;

pub use secret::Secret;
pub(crate) use secret::{MAX_NAME, check_name, is_name};
pub(crate) use sources::discover;
pub use sources::read_env_file;
pub(crate) use vault::{Given, Vault};
