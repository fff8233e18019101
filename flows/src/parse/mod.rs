//! Reads a YAML tree as a flow. Nothing here touches the disk, the environment or the policy.

mod condition;
mod file;
mod script;
mod step;

pub(crate) use file::flow_file;
pub use file::{Outline, outline};
pub(crate) use script::requested_script;
pub(crate) use step::{Parser, filled_text, name};
