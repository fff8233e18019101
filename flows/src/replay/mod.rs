//! Runs a checked flow.

mod actions;
mod apart;
mod checkpoint;
mod condition;
mod difference;
mod each;
mod frame;
mod options;
mod order;
mod replayer;
mod retry;

pub(crate) use checkpoint::{Checkpoint, Decided, Finished, inner_scope};
pub(crate) use frame::Frame;
pub use options::{Interrupt, Replay, Replayed};
pub(crate) use order::{AFTER_FAILURE, unless_it_panics};
pub(crate) use replayer::Replayer;
