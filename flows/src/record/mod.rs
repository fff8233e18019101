//! Builds a flow by running it. A step goes through the replayer first, and is appended only once
//! it has run.

mod add;
mod file;
mod learn;
mod lock;
mod new_step;
mod recorded;
mod recorder;
mod secrets;
mod session;
mod store;
mod text;

pub use new_step::NewStep;
pub use recorded::{MAX_OUTPUT_JSON_BYTES, Recorded};
pub use recorder::{IfExists, Recorder, Start};
