//! One run, and the one function through which every script is run.

mod classify;
mod context;
mod link;
mod outcome;
mod script;
mod supervise;

pub use context::Run;
pub use outcome::{Outcome, Output, OutputError};
pub use script::Call;
