//! What work is charged to when it is done for a step, but elsewhere: on another thread, or in another process.

use std::sync::Arc;

use stepwell_runner::{ByteSize, Link};

use crate::cpu::Cpu;

/// The step keeps its slot for as long as any copy of this lives.
#[derive(Clone)]
pub(crate) struct Account {
    pub(crate) link: Arc<dyn Link>,
    pub(crate) cpu: Arc<Cpu>,
    /// The step's limit.
    pub(crate) memory: ByteSize,
}
