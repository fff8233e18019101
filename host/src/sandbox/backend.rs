//! The sandbox as an [`Executor`].

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use async_trait::async_trait;
use futures::future::{BoxFuture, Shared};
use futures::{FutureExt, TryFutureExt};
use stepwell_runner::{Backend, Ending, Executor, Job, Link, Readiness, StaticWarning};

use super::calls::{Fault, Step};
use super::capabilities;
use super::engine::Engine;
use super::instance::Stop;
use crate::account::Pause;
use crate::source::entry;
use crate::trial;

/// How a [`Sandbox`] is set up.
#[derive(Clone, Debug)]
pub struct SandboxOptions {
    /// Where the compiled guest and compiled modules are kept. Without it, each process compiles
    /// them afresh.
    pub cache_dir: Option<PathBuf>,
    /// How many steps are expected at once. More than that still run, but start more slowly.
    pub slots: usize,
    /// Whether the process runs one command and ends. It then starts sooner, by mapping the cache's
    /// files in place of copying them, and would not survive one being cut short.
    pub is_brief: bool,
}

type Loading = Shared<BoxFuture<'static, Result<Arc<Engine>, Ending>>>;

/// Runs each script in a fresh WebAssembly instance. It does no work until it is first used.
pub struct Sandbox {
    options: SandboxOptions,
    engine: OnceLock<Arc<Engine>>,
    /// The attempt that steps are waiting for. One that fails is forgotten, since its cause may
    /// pass.
    loading: Mutex<Option<Loading>>,
}

impl Sandbox {
    /// Compiles nothing yet: the first step, or the first check of readiness, does.
    pub fn new(options: SandboxOptions) -> Self {
        Self { options, engine: OnceLock::new(), loading: Mutex::default() }
    }

    /// Loading it is no step's own work, so the clock stands still meanwhile.
    async fn engine(&self, link: &dyn Link) -> Result<&Engine, Ending> {
        if let Some(engine) = self.engine.get() {
            return Ok(engine);
        }
        let _pause = Pause::new(link);
        let begin = || {
            let SandboxOptions { cache_dir, slots, is_brief } = self.options.clone();
            Engine::load(cache_dir, slots, is_brief)
                .map_err(|error| ending_of(Stop::not_started(error)))
                .boxed()
                .shared()
        };
        let loading = || self.loading.lock().unwrap_or_else(PoisonError::into_inner);
        let attempt = loading().get_or_insert_with(begin).clone();
        let engine = attempt.await.inspect_err(|_| *loading() = None)?;
        Ok(self.engine.get_or_init(|| engine))
    }
}

#[async_trait]
impl Executor for Sandbox {
    fn backend(&self) -> Backend {
        Backend::Sandbox
    }

    async fn execute(&self, job: Arc<Job>, link: Arc<dyn Link>) -> Ending {
        let run = async {
            match self.engine(&*link).await {
                Ok(engine) => {
                    run_step(engine, Arc::new(Step::new(job.clone(), link.clone(), job.memory)))
                        .await
                }
                Err(ending) => ending,
            }
        };
        tokio::select! {
            biased;
            ending = run => ending,
            () = link.stopped() => Ending::Stopped,
        }
    }

    async fn readiness(&self) -> Readiness {
        let proved = trial::run(|job, link| self.execute(job, link)).await;
        let describe = |()| self.engine.get().map(|engine| engine.describe()).unwrap_or_default();
        Readiness {
            backend: Backend::Sandbox,
            ready: proved.is_ok(),
            detail: proved.map_or_else(|why| why, describe),
        }
    }

    fn warnings(&self, script: &Path, project: &Path) -> Vec<StaticWarning> {
        crate::source::warnings::unsupported_imports(
            script,
            project,
            stepwell_guest_shims::is_absent_builtin,
        )
    }
}

async fn run_step(engine: &Engine, step: Arc<Step>) -> Ending {
    let _running = step.until_dropped();
    let _report = ReportUse(&step);
    let running = async {
        let instance = engine.instance(&step).await?;
        step.link.started();
        step.cpu.counted(engine.run(&step, instance)).await
    };
    let ended = tokio::select! {
        biased;
        ended = running => ended,
        () = step.cpu.exceeds(step.job.cpu_time) => return Ending::CpuExceeded,
    };
    if step.job.cpu_time.is_some_and(|limit| step.cpu.used() > limit) {
        return Ending::CpuExceeded;
    }
    // The verdict is fixed before `exit` handlers run, but they are still held to the limits.
    let within_limits = !matches!(ended, Err(Stop::Fault(Fault::OutOfMemory)));
    let ending = capabilities::take_ending(&step)
        .filter(|_| within_limits)
        .unwrap_or_else(|| ending_of(ended.err().unwrap_or(Stop::Fault(Fault::Stopped))));
    entry::review(&step.job, ending, &step.account()).await
}

/// For a step that gave no verdict.
fn ending_of(stop: Stop) -> Ending {
    match stop {
        Stop::NotStarted(why) => Ending::SpawnFailed(why),
        Stop::Fault(Fault::OutOfMemory) => Ending::OutOfMemory,
        Stop::Fault(Fault::Exhausted(lack)) => Ending::Exhausted(lack),
        Stop::Fault(_) => Ending::Protocol("the sandbox ended without a verdict".to_owned()),
        Stop::Trap(why) => Ending::Signal(why),
    }
}

/// Reports what the step used however the step ends, a dropped future included.
struct ReportUse<'a>(&'a Step);

impl Drop for ReportUse<'_> {
    fn drop(&mut self) {
        self.0.link.peak_memory(self.0.meter.peak());
        self.0.link.cpu_used(self.0.cpu.used());
    }
}
