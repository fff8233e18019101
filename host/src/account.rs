//! What work is charged to when it is done for a step, but elsewhere: on another thread, or in
//! another process.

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

/// Stops a step's clock until this is dropped.
pub(crate) struct Pause<'a>(&'a dyn Link);

impl<'a> Pause<'a> {
    pub(crate) fn new(link: &'a dyn Link) -> Self {
        link.pause_clock();
        Self(link)
    }
}

impl Drop for Pause<'_> {
    fn drop(&mut self) {
        self.0.resume_clock();
    }
}
