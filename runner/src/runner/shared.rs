//! The backends, a policy and a project, put together.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::policy::Ceiling;
use crate::scope::{HostFunctions, Scoped};
use crate::secret::check_name;
use crate::secrets::{self, Vault};
use crate::slots::Slots;
use crate::{
    Backend, Executor, Load, Policy, Protected, Readiness, Rejection, Secret, StaticWarning, codes,
    config_dir, echo,
};

/// Admits and runs scripts for one project under one policy. Clones share their slots and backends.
#[derive(Clone)]
pub struct Runner {
    pub(crate) shared: Arc<Shared>,
    pub(crate) project: Arc<Path>,
    pub(crate) vault: Arc<Vault>,
    pub(crate) scope: Arc<Scoped>,
}

pub(crate) struct Shared {
    executors: [Option<Arc<dyn Executor>>; 2],
    pub(crate) ceiling: Ceiling,
    pub(crate) slots: Slots,
    supplied_secrets: BTreeMap<String, Secret>,
}

/// Gathers what a [`Runner`] is made of.
#[must_use]
pub struct RunnerBuilder {
    project: PathBuf,
    policy: Policy,
    executors: [Option<Arc<dyn Executor>>; 2],
    host_functions: HostFunctions,
    secrets: BTreeMap<String, Secret>,
}

impl RunnerBuilder {
    /// Adds a backend, in place of any earlier one of its kind.
    pub fn executor(mut self, executor: Arc<dyn Executor>) -> Self {
        let index = executor.backend() as usize;
        self.executors[index] = Some(executor);
        self
    }

    /// Lets every script call `await host.NAME(argument)`. An error rejects the promise with its
    /// text.
    ///
    /// The argument is the script's own, so do not trust it. The call's time counts against the
    /// step's deadline, and its future is dropped when the step ends.
    pub fn host_function<A, R, E, F>(
        mut self,
        name: impl Into<String>,
        function: impl Fn(A) -> F + Send + Sync + 'static,
    ) -> Self
    where
        A: DeserializeOwned,
        R: Serialize,
        E: std::fmt::Display,
        F: Future<Output = Result<R, E>> + Send + 'static,
    {
        self.host_functions.insert(name.into(), function);
        self
    }

    /// Supplies a secret, ahead of the environment and the secrets files. The policy must still
    /// admit it.
    pub fn secret(mut self, name: impl Into<String>, value: impl Into<Arc<str>>) -> Self {
        self.secrets.insert(name.into(), Secret::new(value));
        self
    }

    /// Resolves the project and the policy's paths, and reads the secrets if the policy admits any.
    pub fn build(self) -> Result<Runner, Rejection> {
        self.secrets.keys().try_for_each(|name| check_name(name))?;
        let project = project_folder(&self.project)?;
        let shared = Shared {
            executors: self.executors,
            slots: Slots::new(self.policy.limits()),
            ceiling: Ceiling::new(self.policy, project.clone())?,
            supplied_secrets: self.secrets,
        };
        let scope = Scoped { host_functions: self.host_functions, ..Scoped::default() };
        Runner::open(Arc::new(shared), project, Arc::new(scope))
    }
}

fn project_folder(path: &Path) -> Result<Arc<Path>, Rejection> {
    let problem = match path.canonicalize() {
        Ok(folder) if folder.is_dir() => return Ok(folder.into()),
        Ok(_) => "it is not a folder".to_owned(),
        Err(error) => error.to_string(),
    };
    let given = path.to_string_lossy();
    let message = format!("cannot use `{}` as the project: {problem}", echo(&given));
    Err(Rejection::new(codes::PROJECT_NOT_FOUND, message).field("project").given(given))
}

impl Runner {
    /// Begins a runner that has no backends yet.
    pub fn builder(project: impl Into<PathBuf>, policy: Policy) -> RunnerBuilder {
        RunnerBuilder {
            project: project.into(),
            policy,
            executors: Default::default(),
            host_functions: HostFunctions::default(),
            secrets: BTreeMap::new(),
        }
    }

    fn open(
        shared: Arc<Shared>,
        project: Arc<Path>,
        scope: Arc<Scoped>,
    ) -> Result<Self, Rejection> {
        let policy = &shared.ceiling.policy;
        let mut known = BTreeMap::new();
        if policy.admits_any_secret() {
            known = secrets::discover(std::env::vars_os(), &project, config_dir().as_deref())?;
            known.extend(shared.supplied_secrets.clone());
        }
        Ok(Self { vault: Arc::new(Vault::new(known, policy)?), project, shared, scope })
    }

    /// A runner whose project is a folder inside this one's, with that folder's secrets files.
    /// It shares the slots, and the policy's paths keep their meaning.
    pub fn for_project(&self, folder: &Path) -> Result<Self, Rejection> {
        let resolved = self.resolve(folder)?;
        if !resolved.starts_with(&self.project) || self.protected().covers(&resolved) {
            let given = folder.to_string_lossy();
            let message =
                format!("`{}` is outside the project, {}", echo(&given), self.project.display());
            return Err(Rejection::new(codes::POLICY_DENIED, message)
                .recovery("Name the project itself, or a folder inside it.")
                .given(given));
        }
        if *resolved == *self.project {
            Ok(self.clone())
        } else {
            Self::open(self.shared.clone(), project_folder(&resolved)?, self.scope.clone())
        }
    }

    /// The project: absolute, with its links resolved.
    pub fn project(&self) -> &Path {
        &self.project
    }

    /// The policy in force.
    pub fn policy(&self) -> &Policy {
        &self.shared.ceiling.policy
    }

    /// The files that lie outside every grant.
    pub fn protected(&self) -> Protected {
        Protected {
            paths: self.shared.ceiling.protected.clone(),
            project: Some(self.project.clone()),
            scratch: None,
        }
    }

    /// How busy a backend is now.
    pub fn load(&self, backend: Backend) -> Load {
        self.shared.slots.load(backend)
    }

    /// Whether a backend can run a script now. It also does any slow first-use work.
    pub async fn readiness(&self, backend: Backend) -> Readiness {
        match self.executor(backend) {
            Some(executor) => executor.readiness().await,
            None => Readiness {
                backend,
                ready: false,
                detail: format!("this runner has no {backend} backend"),
            },
        }
    }

    /// What a backend can tell about a script's own code without running it.
    pub fn warnings(&self, backend: Backend, script: &Path) -> Vec<StaticWarning> {
        self.executor(backend)
            .map(|executor| executor.warnings(script, &self.project))
            .unwrap_or_default()
    }

    /// Tells a backend that more steps will follow, so that it may prepare for them, if the policy
    /// admits it.
    pub fn expect_more(&self, backend: Backend) {
        if let Some(executor) = self.executor(backend)
            && self.policy().backends().contains(&backend)
        {
            executor.expect_more();
        }
    }

    pub(crate) fn executor(&self, backend: Backend) -> Option<&Arc<dyn Executor>> {
        self.shared.executors[backend as usize].as_ref()
    }
}

impl std::fmt::Debug for Runner {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Runner").field("project", &self.project).finish_non_exhaustive()
    }
}
