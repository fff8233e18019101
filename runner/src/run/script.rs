//! The one function that runs a script.

use std::sync::Arc;
use std::time::Instant;

use tracing::{Instrument, field};

use super::classify::Classifier;
use super::link::StepLink;
use super::supervise::supervise;
use super::{Outcome, Output, Run};
use crate::admission::Terms;
use crate::log::Capture;
use crate::paths::relative_to;
use crate::secrets::Given;
use crate::{
    Admitted, Backend, Confinement, Failure, Job, Json, LogSink, Rejection, Script, Status, check_variable, codes,
};

/// Linux bounds a process's whole environment, and the backends must agree.
const MAX_ENV_BYTES: usize = 1 << 20;

/// What a step hands its script, with every reference resolved. It may hold secrets, so it has no `Debug`.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Call {
    /// The global `input`. `None` is `{}`.
    pub input: Option<Json>,
    pub env: Vec<(String, String)>,
    pub on_log: Option<LogSink>,
}

impl Call {
    pub fn new(input: Option<Json>, env: Vec<(String, String)>) -> Self {
        Self { input, env, on_log: None }
    }
}

impl Run {
    /// Runs a script that this run's runner has admitted. Dropping the future stops the script.
    pub async fn script(&self, admitted: &Admitted, call: Call) -> Outcome {
        let terms = &*admitted.0;
        let span = tracing::info_span!("step", backend = terms.backend.as_str(), script = field::Empty);
        if !span.is_disabled() {
            let name = match &terms.script {
                Script::File(path) => relative_to(self.runner().project(), path).to_string_lossy(),
                Script::Inline(_) => Script::INLINE_NAME.into(),
            };
            span.record("script", &*self.redact(&name));
        }
        let outcome = self.attempt(terms, call).instrument(span.clone()).await.unwrap_or_else(|(reason, failure)| {
            Outcome::unstarted(terms.backend, self.redact(&reason).into_owned(), failure)
        });
        tracing::info!(
            parent: &span,
            status = outcome.status.as_str(),
            error_code = outcome.failure.as_ref().map(|failure| &*failure.error_code),
            duration_ms = outcome.duration.as_secs_f64() * 1e3,
            "step ended"
        );
        outcome
    }

    /// The error is the reason and the failure of a step that reached no backend.
    async fn attempt(&self, terms: &Terms, mut call: Call) -> Result<Outcome, (String, Failure)> {
        let (runner, backend, budget) = (self.runner(), terms.backend, &self.state.budget);
        self.check_env(&call.env).map_err(Rejection::into_failure)?;
        let executor = runner.executor(backend).ok_or_else(|| {
            (format!("this runner has no {backend} backend"), Failure::new(codes::BACKEND_UNAVAILABLE))
        })?;
        let slot = runner.shared.slots.acquire(backend, terms.memory, &self.cancel).await?;

        let began = Instant::now();
        let given = self.given().clone();
        let capture = Capture::new(&given.scrubber, call.on_log.take(), budget);
        let job = self.job(terms, call, &given).map_err(Rejection::into_failure)?;
        let link = Arc::new(StepLink::new(runner.shared.clone(), capture));
        let end = supervise(&**executor, job, &link, &self.cancel).await;
        let duration = began.elapsed();
        drop(slot);

        let (scrubber, started) = (&given.scrubber, link.started_at.get().is_some());
        let verdict = Classifier { runner, terms, scrubber, started }.classify(end);
        let gathered = link.gathered().take().expect("only this function takes it");
        let accesses_truncated = gathered.accesses_truncated();
        let (log, log_truncated) = gathered.log.finish(scrubber, budget, verdict.is_err());
        let (status, output, reason, failure) = match verdict {
            Ok(output) => (Status::Pass, Some(Output::new(output, scrubber)), None, None),
            Err((reason, failure)) => (failure.status(), None, Some(reason), Some(failure)),
        };
        Ok(Outcome {
            backend,
            status,
            duration,
            log,
            log_truncated,
            output,
            reason,
            failure,
            peak_memory: gathered.peak_memory,
            accesses: gathered.accesses.into_iter().collect(),
            accesses_truncated,
        })
    }

    fn check_env(&self, env: &[(String, String)]) -> Result<(), Rejection> {
        env.iter().try_for_each(|(name, value)| check_variable(name, value))?;
        // Each entry also takes `=`, a NUL and a pointer.
        let bytes: usize = env.iter().map(|(name, value)| name.len() + value.len() + 10).sum();
        if bytes <= MAX_ENV_BYTES {
            return Ok(());
        }
        Err(Rejection::new(codes::ENV_INVALID, "`env` is over 1 MiB in all")
            .recovery("Pass bulk data in `input`.")
            .field("env")
            .max(MAX_ENV_BYTES as u64))
    }

    fn job(&self, terms: &Terms, call: Call, given: &Given) -> Result<Job, Rejection> {
        let runner = self.runner();
        let (read, write) = runner.file_grants(&terms.allow)?;
        Ok(Job {
            script: terms.script.clone(),
            project: runner.project.clone(),
            input_json: call.input.as_ref().map_or("{}", Json::as_json).to_owned(),
            env: call.env,
            timeout: terms.timeout,
            memory: terms.memory,
            confinement: Confinement {
                read,
                write,
                import_roots: terms.import_roots.clone(),
                protected: runner.protected(),
                net: terms.net.clone(),
                proxy: runner.shared.ceiling.proxy(),
                sees_machine: runner.shared.ceiling.policy.backends().contains(&Backend::Node),
                bound_secrets: given.bound.clone(),
                reply_scrubber: given.reply_scrubber.clone(),
            },
            host_functions: runner.shared.host_function_names.clone(),
        })
    }
}
