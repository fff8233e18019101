//! What the targets that run steps share.

use std::sync::{Arc, LazyLock};

use stepwell_runner::{Admitted, Ask, Backend, Executor, Language, Policy, Runner, Script};
use tempfile::TempDir;
use tokio::runtime::{Builder, Runtime};

/// Runs a future to its end, on a runtime that lasts for the whole process.
pub fn block_on<F: Future>(future: F) -> F::Output {
    static RUNTIME: LazyLock<Runtime> =
        LazyLock::new(|| Builder::new_current_thread().enable_all().build().unwrap());
    RUNTIME.block_on(future)
}

/// A runner that grants nothing, in an empty project.
pub fn runner(executor: Option<Arc<dyn Executor>>) -> Runner {
    static PROJECT: LazyLock<TempDir> = LazyLock::new(|| TempDir::new().unwrap());
    static POLICY: LazyLock<Policy> =
        LazyLock::new(|| Policy::from_yaml("backends: [sandbox, node]").unwrap());
    let mut builder = Runner::builder(PROJECT.path(), POLICY.clone());
    if let Some(executor) = executor {
        builder = builder.executor(executor);
    }
    builder.build().unwrap()
}

/// Inline code, with 64 MiB and this deadline.
pub fn admit(runner: &Runner, backend: Backend, code: &str, timeout_ms: u64) -> Admitted {
    let mut ask = Ask::new(Script::Inline(code.into(), Language::JavaScript));
    (ask.backend, ask.timeout_ms, ask.memory_mib) = (backend, Some(timeout_ms), Some(64));
    runner.admit(ask).unwrap()
}
