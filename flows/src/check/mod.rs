//! Every check that can be made before step one: syntax, nested flows, scripts, variables, secrets
//! and policy.

mod checker;
mod csv_rows;
mod files;
mod letter_case;
mod named_files;
mod phase_paths;
mod planner;
mod references;
mod rows;
mod script;

pub use checker::Checker;
pub(crate) use phase_paths::{check_paths, check_reads};
pub(crate) use planner::{Depth, under};
pub(crate) use script::{Limits, set_limits};
