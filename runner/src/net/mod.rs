//! Which hosts and addresses a sandbox step may reach.

mod address;
mod grants;
mod pattern;

pub use address::is_public_address;
pub use grants::{BoundSecret, NetGrants, Place};
pub use pattern::HostPattern;
