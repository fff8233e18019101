//! Reads a YAML tree as a flow. Nothing here touches the disk, the environment or the policy.

mod condition;
mod file;
mod phase;
mod script;
mod step;

pub(crate) use file::flow_file;
pub use file::{Outline, outline};
pub use script::References;
pub(crate) use script::{named_backend, requested_script};
