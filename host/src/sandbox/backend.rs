//! The sandbox as an [`Executor`].

use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;
use futures::FutureExt;
use futures::future::{BoxFuture, Shared};
use stepwell_runner::{Backend, Ending, Executor, Job, Link, Readiness, StaticWarning};

use super::calls::{Fault, Step};
use super::capabilities;
use super::engine::Engine;
use super::instance::Stop;
use crate::account::Pause;

/// How a [`Sandbox`] is set up.
#[derive(Clone, Debug)]
pub struct SandboxOptions {
    /// Where the compiled guest and compiled modules are kept. Without it, each process compiles them afresh.
    pub cache_dir: Option<PathBuf>,
    /// How many steps are expected at once. More than that still run, but start more slowly.
    pub slots: usize,
}

/// Runs each script in a fresh WebAssembly instance. It does no work until it is first used.
pub struct Sandbox {
    engine: Shared<BoxFuture<'static, Result<Arc<Engine>, String>>>,
}

impl Sandbox {
    pub fn new(options: SandboxOptions) -> Self {
        Self {
            engine: Engine::load(options.cache_dir, options.slots)
                .map(|loaded| loaded.map_err(|error| format!("{error:#}")))
                .boxed()
                .shared(),
        }
    }

    async fn engine(&self) -> Result<Arc<Engine>, String> {
        match self.engine.peek() {
            Some(engine) => engine.clone(),
            None => self.engine.clone().await,
        }
    }
}

#[async_trait]
impl Executor for Sandbox {
    fn backend(&self) -> Backend {
        Backend::Sandbox
    }

    async fn execute(&self, job: Arc<Job>, link: Arc<dyn Link>) -> Ending {
        let run = async {
            let loading = self.engine.peek().is_none().then(|| Pause::new(&*link));
            let engine = self.engine().await;
            drop(loading);
            match engine {
                Ok(engine) => run_step(&engine, Arc::new(Step::new(job.clone(), link.clone(), job.memory))).await,
                Err(why) => Ending::SpawnFailed(why),
            }
        };
        tokio::select! {
            biased;
            ending = run => ending,
            () = link.stopped() => Ending::Stopped,
        }
    }

    async fn readiness(&self) -> Readiness {
        let (ready, detail) = match self.engine().await {
            Ok(engine) => (true, engine.describe()),
            Err(why) => (false, why),
        };
        Readiness { backend: Backend::Sandbox, ready, detail }
    }

    fn warnings(&self, script: &Path, project: &Path) -> Vec<StaticWarning> {
        crate::source::warnings::unsupported_imports(script, project, stepwell_guest_shims::is_absent_builtin)
    }
}

async fn run_step(engine: &Engine, step: Arc<Step>) -> Ending {
    let _report = ReportPeak(&step);
    let ended = async {
        let instance = engine.instance(&step).await?;
        step.link.started();
        step.cpu.counted(engine.run(&step, instance)).await
    }
    .await;
    // The verdict is fixed before `exit` handlers run, but they are still held to the limits.
    let within_limits = !matches!(ended, Err(Stop::Fault(Fault::OutOfMemory)));
    capabilities::take_ending(&step).filter(|_| within_limits).unwrap_or_else(|| match ended {
        Err(Stop::NotStarted(why)) => Ending::SpawnFailed(why),
        Err(Stop::Fault(Fault::OutOfMemory)) => Ending::OutOfMemory,
        Err(Stop::Fault(Fault::Exhausted(lack))) => Ending::Absent(lack),
        Err(Stop::Trap(why)) => Ending::Signal(why),
        Ok(_) | Err(Stop::Fault(_)) => Ending::Protocol("the sandbox ended without a verdict".to_owned()),
    })
}

/// Reports the peak however the step ends, a dropped future included.
struct ReportPeak<'a>(&'a Step);

impl Drop for ReportPeak<'_> {
    fn drop(&mut self) {
        self.0.link.peak_memory(self.0.meter.peak());
    }
}
