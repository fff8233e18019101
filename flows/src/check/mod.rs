//! Every check that can be made before step one: syntax, nested flows, scripts, variables, secrets and policy.

mod checker;
mod files;
mod letter_case;
mod planner;
mod script;

pub use checker::{Checker, InputIs};
pub(crate) use planner::{Depth, under};
pub(crate) use script::named_backend;
