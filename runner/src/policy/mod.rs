//! The operator's ceiling on what a step may ask for.

mod allow;
mod ceiling;
mod file;
mod limits;
mod rules;
mod schema;

pub use allow::Allow;
pub(crate) use ceiling::{Ceiling, Hosts};
pub(crate) use file::tool as check_tool_entry;
pub use limits::Limits;
pub use rules::Policy;
