//! A step's log: masked, decoded, with V8's frames collapsed, and cut to its budget, in that order.

mod backlog;
mod budget;
mod capture;
mod frames;
mod lane;
mod stream;

pub use budget::{RUN_LOG_BYTES, STEP_LOG_BYTES};
pub(crate) use budget::{RunBudget, head_of};
pub(crate) use capture::Capture;
pub use capture::LogSink;
pub use stream::Stream;
