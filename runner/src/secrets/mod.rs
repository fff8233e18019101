//! Where secrets come from, and which of them a run has and masks.

mod brought;
mod file;
mod masking;
pub(crate) mod masks;
mod sources;
mod vault;

pub use brought::BroughtSecret;
pub(crate) use masking::Masking;
pub(crate) use sources::discover;
pub use sources::read_env_file;
pub(crate) use vault::Vault;
