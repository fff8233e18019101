//! Which hosts and addresses a sandbox step may reach. Everything here is a pure function.

mod address;
mod grants;
mod pattern;

pub use address::is_public_address;
pub use grants::{BoundSecret, NetGrants};
pub use pattern::HostPattern;
