//! The one place where the runner meets the two backends.

use std::path::PathBuf;
use std::sync::Arc;

use stepwell_host::node::NodeBackend;
use stepwell_runner::{Policy, Runner, RunnerBuilder};

/// Begins a [`Runner`] that has both backends. Neither does any work until a step needs it.
///
/// `project` is the scripts' working folder, and the base of every relative path.
pub fn builder(project: impl Into<PathBuf>, policy: Policy) -> RunnerBuilder {
    Runner::builder(project, policy).executor(Arc::new(NodeBackend::new()))
}
