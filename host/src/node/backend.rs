//! The [`Executor`] for Node.

use std::sync::Arc;

use async_trait::async_trait;
use stepwell_runner::{Backend, Ending, Executor, Job, Link, Readiness};

use super::child::{self, Child};
use super::launch::Launch;
use super::runtime;
use super::session::{Session, Task};
use super::spares::Spares;
use crate::account::Account;
use crate::source::entry;
use crate::{exhaustion, trial};

/// Runs each script in a fresh Node child: the `node` on `PATH`, or the one that `STEPWELL_NODE`
/// names.
#[derive(Default)]
pub struct NodeBackend {
    spares: Arc<Spares>,
}

impl NodeBackend {
    /// Does no work. Node is looked for when a step needs it.
    pub fn new() -> Self {
        Self::default()
    }

    fn child_for(&self, launch: &Launch) -> std::io::Result<Child> {
        let spare = self.spares.take(launch);
        // A launch earns its second spare by coming again, since every step may have a different
        // one.
        let more = if spare.is_some() { 2 } else { 1 };
        let child = spare.map_or_else(|| Child::start(launch, false), Ok)?;
        if self.spares.are_wanted() && launch.can_start_ahead() {
            let (spares, launch) = (self.spares.clone(), launch.clone());
            tokio::task::spawn_blocking(move || spares.refill(&launch, more));
        }
        Ok(child)
    }

    async fn describe() -> Result<String, String> {
        let program = runtime::locate()?;
        let proved =
            trial::run(|job, link| run(job, link, |launch| Child::start(launch, false))).await;
        child::reaper_path().map_err(|error| {
            exhaustion::explain(&error).unwrap_or_else(|| {
                format!("the reaper could not be set up: {error}; make the cache folder writable")
            })
        })?;
        proved?;
        let version = runtime::version(&program).await.ok_or_else(|| {
            format!("`{} --version` gave no version; repair or reinstall Node", program.display())
        })?;
        Ok(format!("Node {version} at {}", program.display()))
    }
}

#[async_trait]
impl Executor for NodeBackend {
    fn backend(&self) -> Backend {
        Backend::Node
    }

    async fn execute(&self, job: Arc<Job>, link: Arc<dyn Link>) -> Ending {
        run(job, link, |launch| self.child_for(launch)).await
    }

    async fn readiness(&self) -> Readiness {
        let described = Self::describe().await;
        Readiness {
            backend: Backend::Node,
            ready: described.is_ok(),
            detail: described.unwrap_or_else(|why| why),
        }
    }

    fn expect_more(&self) {
        self.spares.want();
    }
}

async fn run(
    job: Arc<Job>,
    link: Arc<dyn Link>,
    child_for: impl FnOnce(&Launch) -> std::io::Result<Child>,
) -> Ending {
    let program = match runtime::locate() {
        Ok(program) => program,
        Err(complaint) => return Ending::Absent(complaint),
    };
    let (launch, env) = Launch::for_job(program, &job);
    let account = Account { link: link.clone(), cpu: Arc::default(), memory: job.memory };
    let task = Task { job: &job, account: &account, program: &launch.program, env: &env };
    let ending = match child_for(&launch).and_then(|child| Session::new(child, task)) {
        Ok(session) => session.run().await,
        Err(error) => {
            let failed = || Ending::SpawnFailed(format!("Node could not be started: {error}"));
            return exhaustion::explain(&error).map_or_else(failed, Ending::Exhausted);
        }
    };
    if !matches!(ending, Ending::SpawnFailed(_)) {
        return entry::review(&job, ending, &account).await;
    }
    // An old Node fails on the bootstrap before it can say how old it is.
    tokio::select! {
        version = runtime::version(&launch.program) => {
            let too_old = version.and_then(|version| runtime::too_old(&launch.program, &version));
            let lack = || exhaustion::limited_address_space().map(Ending::Exhausted);
            too_old.map(Ending::Absent).or_else(lack).unwrap_or(ending)
        }
        () = link.stopped() => Ending::Stopped,
    }
}
