//! Runs a checked flow.

mod actions;
mod condition;
mod options;
mod replayer;

pub use options::{Interrupt, Replay, Replayed};
pub(crate) use replayer::Replayer;
