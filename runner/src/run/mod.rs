//! One run, and the one function through which every script is run.

mod calls;
mod classify;
mod clock;
mod context;
mod folder;
mod link;
mod outcome;
mod script;
mod supervise;

pub use context::Run;
pub use outcome::{Outcome, Output, OutputError, Usage};
pub use script::Call;
