//! The one function that runs a script.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use tracing::{Instrument, field};

use super::calls::Calls;
use super::classify::Classifier;
use super::folder::Folder;
use super::link::StepLink;
use super::supervise::{End, supervise};
use super::{Outcome, Output, Run, Usage};
use crate::log::Capture;
use crate::paths::relative_to;
use crate::runner::Terms;
use crate::tape::Track;
use crate::{
    Admitted, Backend, ByteSize, Confinement, Failure, Job, Json, LogSink, Rejection, Script,
    Status, Totals, Traffic, check_variable, codes,
};

/// What a step may write if its private folder is all that it can write to. That folder may lie in
/// memory.
const MAX_WRITTEN_TO_SCRATCH: ByteSize = ByteSize::from_mib(64);
/// Linux bounds a process's whole environment, and the backends must agree.
const MAX_ENV_BYTES: usize = 1 << 20;

/// What a step hands its script, with every reference resolved. It may hold secrets, so it has no
/// `Debug`.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Call {
    /// The global `input`. `None` is `{}`.
    pub input: Option<Json>,
    /// The step's own variables.
    pub env: Vec<(String, String)>,
    /// Hears the masked log as it is written.
    pub on_log: Option<LogSink>,
    /// Lets a sandbox step's write grants make new files, and not change or delete one that exists.
    pub keeps_existing_files: bool,
    /// Where the step is recorded, or what it is replayed from.
    pub track: Option<Track>,
}

impl Call {
    /// A call with no live log and no tape.
    pub fn new(input: Option<Json>, env: Vec<(String, String)>) -> Self {
        Self { input, env, ..Self::default() }
    }
}

impl Run {
    /// Runs a script that this run's runner has admitted. Dropping the future stops the script.
    pub async fn script(&self, admitted: &Admitted, call: Call) -> Outcome {
        let (terms, tenant) = (&admitted.0, self.runner().scope.tenant.as_deref());
        let span = tracing::info_span!(
            "step",
            backend = terms.backend.as_str(),
            script = field::Empty,
            tenant
        );
        if !span.is_disabled() {
            let name = match &terms.script {
                Script::File(path) => relative_to(self.runner().project(), path).to_string_lossy(),
                Script::Inline(..) => Script::INLINE_NAME.into(),
            };
            span.record("script", &*self.redact(&name));
        }
        let outcome = self.attempt(terms, call).instrument(span.clone()).await.unwrap_or_else(
            |(reason, failure)| {
                Outcome::unstarted(terms.backend, self.redact(&reason).into_owned(), failure)
            },
        );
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
    async fn attempt(
        &self,
        terms: &Arc<Terms>,
        mut call: Call,
    ) -> Result<Outcome, (String, Failure)> {
        let (runner, backend, budget) = (self.runner(), terms.backend, &self.state.budget);
        self.check_env(&call.env).map_err(Rejection::into_failure)?;
        let executor = runner.executor(backend).ok_or_else(|| {
            (
                format!("this runner has no {backend} backend"),
                Failure::new(codes::BACKEND_UNAVAILABLE),
            )
        })?;
        let slot = runner
            .shared
            .slots
            .acquire(backend, terms.memory, &runner.scope.tenant, &self.cancel)
            .await?;

        let began = Instant::now();
        let capture = Capture::new(&self.scrubber(), call.on_log.take(), budget);
        let traffic = Traffic::new(
            terms.max_requests.filter(|_| backend == Backend::Sandbox),
            call.track.take(),
        );
        let mut job = self.job(terms, call).await.map_err(Rejection::into_failure)?;
        let mut folder = None;
        if let Some(files) = &runner.scope.files {
            let made = Box::pin(Folder::make(files, &runner.project))
                .await
                .map_err(Rejection::into_failure)?;
            move_into(&mut job, folder.insert(made));
        }
        let working_folder = job.project.clone();
        let link = Arc::new(StepLink::new(
            Calls::new(self.clone(), terms.clone(), traffic.clone()),
            capture,
            slot,
        ));
        let cancel = match traffic.track() {
            Some(Track::Replay(player)) => &player.stop,
            _ => &self.cancel,
        };
        let end = supervise(&**executor, job, &link, cancel).await;
        let duration = began.elapsed().saturating_sub(link.clock.paused());

        let gathered = link.gathered().take().expect("only this function takes it");
        let (scrubber, started) = (&self.scrubber(), link.clock.has_started());
        let classifier = Classifier {
            runner,
            terms,
            scrubber,
            calls: &link.calls,
            folder: &working_folder,
            started,
        };
        let mut verdict =
            classifier.classify(if gathered.is_unmasked { End::Unmasked } else { end });
        if let Some(mismatch) = traffic.track().and_then(|track| track.end(duration)) {
            verdict = Err(mismatch);
        }
        let Totals { requests, bytes_in, bytes_out } = traffic.totals();
        let mut files = BTreeMap::new();
        if let Some(folder) = folder
            && !gathered.is_unmasked
        {
            match Box::pin(folder.close(scrubber.clone())).await {
                Ok(found) => files = found,
                Err(fault) => verdict = verdict.and(Err(fault.into_failure())),
            }
        }
        let accesses_truncated = gathered.accesses_truncated();
        let partial_output =
            gathered.partial_output.filter(|_| verdict.is_err() && !gathered.is_unmasked);
        let (log, log_truncated) = gathered.log.finish(scrubber, budget, verdict.is_err());
        let (status, output, reason, failure) = match verdict {
            Ok(output) => (Status::Pass, Some(Output::new(output, scrubber)), None, None),
            Err((reason, failure)) => {
                let requests =
                    if gathered.is_unmasked { Vec::new() } else { traffic.recent(scrubber) };
                let failure = Failure { requests: requests.into(), ..failure };
                (failure.status(), None, Some(reason), Some(failure))
            }
        };
        Ok(Outcome {
            backend,
            status,
            duration,
            log,
            log_truncated,
            output,
            partial_output: partial_output.map(|output| Output::new(output, scrubber)),
            files,
            usage: Usage {
                cpu_ms: gathered.cpu_time.as_micros() as f64 / 1000.0,
                requests,
                bytes_in,
                bytes_out,
            },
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

    async fn job(&self, terms: &Arc<Terms>, call: Call) -> Result<Job, Rejection> {
        let runner = self.runner();
        let (read, write) = self.file_grants(terms).await?;
        Ok(Job {
            script: terms.script.clone(),
            project: runner.project.clone(),
            input_json: call.input.as_ref().map_or("{}", Json::as_json).to_owned(),
            env: call.env,
            timeout: terms.timeout,
            cpu_time: terms.cpu_time,
            memory: terms.memory,
            max_requests: terms.max_requests,
            max_output_bytes: runner.policy().limits().max_output_bytes(),
            confinement: Confinement {
                read,
                write,
                keeps_existing_files: call.keeps_existing_files,
                max_written: None,
                import_roots: terms.import_roots.clone(),
                protected: runner.protected(),
                net: terms.net.clone(),
                connect: terms.connect.clone(),
                proxy: runner.shared.ceiling.proxy(),
                sees_machine: runner.shared.ceiling.policy.backends().contains(&Backend::Node),
                bound_secrets: self.state.masking.bound_secrets(),
                reply_scrubber: self.state.masking.bound_scrubber(),
            },
            host_functions: runner.scope.host_functions.names(),
            tool_servers: terms.tool_servers.clone(),
        })
    }

    /// Resolving them may wait for the disk.
    async fn file_grants(
        &self,
        terms: &Arc<Terms>,
    ) -> Result<(Vec<PathBuf>, Vec<PathBuf>), Rejection> {
        if terms.allow.read.is_empty() && terms.allow.write.is_empty() {
            return Ok(Default::default());
        }
        let (runner, terms) = (self.runner().clone(), terms.clone());
        let resolved = tokio::task::spawn_blocking(move || runner.file_grants(&terms.allow)).await;
        resolved.unwrap_or_else(|_| {
            Err(Rejection::new(codes::INTERNAL_ERROR, "resolving the step's grants failed"))
        })
    }
}

/// Makes the private folder the job's working folder, which it may read, write and import from.
fn move_into(job: &mut Job, folder: &Folder) {
    let (path, confinement) = (folder.path(), &mut job.confinement);
    if let Script::File(script) = &mut job.script {
        // Only a script that the request brought is still relative.
        *script = path.join(&*script).components().collect();
    }
    job.project = path.clone();
    confinement.max_written = confinement.write.is_empty().then_some(MAX_WRITTEN_TO_SCRATCH);
    confinement.protected.scratch = Some(path.clone());
    confinement.write.push(path.to_path_buf());
    confinement.import_roots.push(path.to_path_buf());
}
