//! Which hosts and addresses a sandbox step may reach, and the account of what a step does there.

mod address;
mod grants;
mod pattern;
mod traffic;

pub use address::is_public_address;
pub use grants::{BoundSecret, NetGrants, Place};
pub use pattern::HostPattern;
pub use traffic::{RequestSummary, TooManyRequests, Totals, Traffic};
