//! The one place where the runner meets the two backends.

use std::path::PathBuf;
use std::sync::Arc;

use stepwell_host::node::NodeBackend;
use stepwell_host::sandbox::{Sandbox, SandboxOptions};
use stepwell_runner::{Backend, Policy, Runner, RunnerBuilder, cache_dir};

/// Begins a [`Runner`] that has both backends. Neither does any work until a step needs it.
///
/// `project` is the scripts' working folder, and the base of every relative path.
pub fn builder(project: impl Into<PathBuf>, policy: Policy) -> RunnerBuilder {
    with_backends(project.into(), policy, false)
}

/// The same, for a process that runs one command and ends.
#[cfg(feature = "cli")]
pub fn brief_builder(project: impl Into<PathBuf>, policy: Policy) -> RunnerBuilder {
    with_backends(project.into(), policy, true)
}

fn with_backends(project: PathBuf, policy: Policy, is_brief: bool) -> RunnerBuilder {
    let sandbox = SandboxOptions {
        cache_dir: cache_dir(),
        slots: policy.limits().slots(Backend::Sandbox),
        is_brief,
    };
    Runner::builder(project, policy)
        .executor(Arc::new(Sandbox::new(sandbox)))
        .executor(Arc::new(NodeBackend::new()))
}
