//! A backend that does as a test says, in a scratch project.

use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use futures::FutureExt;
use futures::future::BoxFuture;
use tempfile::TempDir;

use crate::*;

type Behaviour = Arc<dyn Fn(Arc<Job>, Arc<dyn Link>) -> BoxFuture<'static, Ending> + Send + Sync>;

struct Scripted(Backend, Behaviour);

#[async_trait]
impl Executor for Scripted {
    fn backend(&self) -> Backend {
        self.0
    }

    async fn execute(&self, job: Arc<Job>, link: Arc<dyn Link>) -> Ending {
        self.1(job, link).await
    }

    async fn readiness(&self) -> Readiness {
        Readiness { backend: self.0, ready: true, detail: String::new() }
    }
}

/// A project, with scratch space around it.
pub(super) struct Project {
    pub(super) root: PathBuf,
    _scratch: TempDir,
}

impl Project {
    pub(super) fn with(files: &[(&str, &str)]) -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path().canonicalize().unwrap().join("my project");
        std::fs::create_dir(&root).unwrap();
        for (name, text) in files {
            std::fs::create_dir_all(root.join(name).parent().unwrap()).unwrap();
            std::fs::write(root.join(name), text).unwrap();
        }
        Self { root, _scratch: scratch }
    }

    pub(super) fn link(&self, name: &str, target: &str) {
        std::os::unix::fs::symlink(target, self.root.join(name)).unwrap();
    }

    pub(super) fn builder<F: Future<Output = Ending> + Send + 'static>(
        &self,
        policy: Policy,
        behave: impl Fn(Arc<Job>, Arc<dyn Link>) -> F + Send + Sync + 'static,
    ) -> RunnerBuilder {
        let behaviour: Behaviour = Arc::new(move |job, link| behave(job, link).boxed());
        let [sandbox, node] =
            Backend::ALL.map(|backend| Arc::new(Scripted(backend, behaviour.clone())));
        Runner::builder(&self.root, policy).executor(sandbox).executor(node)
    }

    /// A runner whose scripts all pass.
    pub(super) fn runner(&self, policy: Policy) -> Runner {
        self.builder(policy, async |_, _| output("{}")).build().unwrap()
    }
}

pub(super) fn policy(yaml: &str) -> Policy {
    Policy::from_yaml(yaml).unwrap()
}

pub(super) fn output(json: &str) -> Ending {
    Ending::Verdict(Verdict::Output(json.to_owned()))
}

pub(super) fn inline(code: &str) -> Ask {
    Ask::new(Script::Inline(code.into(), Language::default()))
}

pub(super) async fn run(run: Run, ask: Ask) -> Outcome {
    run.script(&run.runner().admit(ask).unwrap(), Call::default()).await
}

pub(super) fn begin(runner: &Runner) -> Run {
    runner.begin(CancellationToken::new())
}

pub(super) fn code_of(outcome: &Outcome) -> &str {
    outcome.failure.as_ref().map_or("none", |failure| &failure.error_code)
}

pub(super) fn scrubber(secrets: &[(&str, &str)]) -> Scrubber {
    Scrubber::new(secrets.iter().map(|(name, value)| ((*name).to_owned(), Secret::new(*value))))
}
