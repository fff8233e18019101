//! Runs a checked flow.

mod actions;
mod checkpoint;
mod condition;
mod frame;
mod options;
mod order;
mod replayer;

pub(crate) use checkpoint::{Checkpoint, Decided, Finished};
pub(crate) use frame::Frame;
pub use options::{Interrupt, Replay, Replayed};
pub(crate) use order::AFTER_FAILURE;
pub(crate) use replayer::Replayer;
