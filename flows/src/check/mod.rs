//! Every check that can be made before step one: syntax, nested flows, scripts, variables, secrets
//! and policy.

mod checker;
mod csv_rows;
mod files;
mod letter_case;
mod planner;
mod rows;
mod script;

pub use checker::{Checker, References};
pub(crate) use planner::{Depth, under};
pub(crate) use script::{Limits, named_backend, set_limits};
