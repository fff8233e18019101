//! Admits a script step. Steps that ask for the same share one check.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use stepwell_runner::{Allow, Ask, Backend, Language, Rejection, Script, codes};

use super::files::{Loaded, locate};
use super::planner::{Planner, under};
use crate::Warning;
use crate::model::{Code, ScriptStep, Step};
use crate::parse::named_backend;
use crate::plan::ReadyScript;

/// What has been learned of the scripts so far.
#[derive(Default)]
pub(super) struct Scripts {
    ready: HashMap<Request, Arc<ReadyScript>>,
    inspected: HashSet<(PathBuf, Backend)>,
    warned_of_node: bool,
}

#[derive(PartialEq, Eq, Hash)]
struct Request {
    /// The address of the flow file's model, which lives as long as the check and is quicker to
    /// hash than its path.
    file: usize,
    path: Option<String>,
    code: Option<(Arc<str>, Language)>,
    backend: Option<String>,
    limits: Limits,
    allow: Allow,
}

/// A step's limits, in the order of [`ScriptStep::limits`].
pub(crate) type Limits = [Option<u64>; 4];

pub(crate) fn set_limits(ask: &mut Ask, limits: Limits) {
    [ask.timeout_ms, ask.cpu_time_ms, ask.memory_mib, ask.max_requests] = limits;
}

impl Planner<'_> {
    pub(super) fn script(
        &mut self,
        script: &ScriptStep,
        step: &Step,
        loaded: &Loaded,
    ) -> Result<Arc<ReadyScript>, Rejection> {
        let mut allow = Allow::default();
        for (key, entry) in &script.allow {
            let entry = self.host_text(entry)?;
            if let Some(list) = allow.list_mut(key) {
                list.push(entry);
            }
        }
        let mut limits = Limits::default();
        for (limit, (amount, code)) in limits.iter_mut().zip(script.limits()) {
            *limit = self.known_amount(amount, code)?;
        }
        let request = Request {
            file: Arc::as_ptr(&loaded.file).addr(),
            path: if let Code::Path(path) = &script.code {
                Some(self.host_text(path)?)
            } else {
                None
            },
            backend: script.backend.as_ref().map(|name| self.host_text(name)).transpose()?,
            code: if let Code::Inline(code, language) = &script.code {
                Some((code.clone(), *language))
            } else {
                None
            },
            limits,
            allow,
        };
        let ready = match self.scripts.ready.get(&request) {
            Some(known) => known.clone(),
            None => {
                let ready = self
                    .admit_script(&request, script, loaded)
                    .map_err(|no| under(step, "script", no))?;
                self.inspect(&ready, step, loaded);
                self.scripts.ready.entry(request).or_insert(Arc::new(ready)).clone()
            }
        };
        self.plan.scripts[ready.admitted.backend() as usize] += 1;
        Ok(ready)
    }

    fn admit_script(
        &mut self,
        request: &Request,
        script: &ScriptStep,
        loaded: &Loaded,
    ) -> Result<ReadyScript, Rejection> {
        let runner = &self.checker.runner;
        let named = named_backend(request.backend.as_deref().unwrap_or_default())
            .map_err(|no| no.field("backend"))?;
        let written = PathBuf::from(request.path.as_deref().unwrap_or(Script::INLINE_NAME));
        let mut ask = Ask::new(match &script.code {
            Code::Inline(code, language) => Script::Inline(code.clone(), *language),
            Code::Path(_) if runner.brings_file(&written) => Script::File(written.clone()),
            Code::Path(_) => {
                let (folder, candidates) =
                    (loaded.folder(runner.project()), std::slice::from_ref(&written));
                let found =
                    locate(runner, &mut self.listings, folder, candidates, codes::SCRIPT_NOT_FOUND);
                Script::File(found.map_err(|rejection| rejection.field("path"))?)
            }
        });
        ask.backend = named.or(self.checker.backend).unwrap_or_default();
        ask.allow = request.allow.clone();
        set_limits(&mut ask, request.limits);
        Ok(ReadyScript {
            admitted: runner.admit(ask.clone())?,
            ask,
            backend_named: named.is_some(),
            backend_was_empty: request.backend.as_deref() == Some(""),
            target: self.checker.shown(&written),
        })
    }

    fn inspect(&mut self, ready: &ReadyScript, step: &Step, loaded: &Loaded) {
        let (checker, backend) = (self.checker, ready.admitted.backend());
        let at_step = |message: String| Warning {
            message,
            file: loaded.origin.0.as_deref().map(|path| checker.shown(path)),
            line: step.place.at.map(|at| at.line),
        };
        if backend == Backend::Node
            && checker.backend == Some(Backend::Sandbox)
            && !self.scripts.warned_of_node
        {
            self.scripts.warned_of_node = true;
            self.plan.warnings.push(at_step(format!(
                "{} runs on Node, unconfined: `--backend sandbox` does not override a step's own `backend`; \
                 `--policy strict` refuses such steps",
                ready.target
            )));
        }
        if backend == Backend::Node && ready.backend_named && ready.ask.allow.confines() {
            self.plan.warnings.push(at_step(format!(
                "`allow` has no force on Node: {} is not confined",
                ready.target
            )));
        }
        if backend == Backend::Node && ready.ask.max_requests.is_some() {
            self.plan.warnings.push(at_step(format!(
                "`maxRequests` has no force on Node, where {} runs",
                ready.target
            )));
        }
        let Script::File(path) = ready.admitted.script() else { return };
        if checker.runner.brings_file(path) {
            return;
        }
        self.list_file(path);
        // A lone script is about to meet any fault itself, so parsing it here would only delay it.
        if loaded.origin.0.is_some() && self.scripts.inspected.insert((path.clone(), backend)) {
            self.plan.warnings.extend(checker.runner.warnings(backend, path).into_iter().map(
                |found| Warning {
                    message: found.message,
                    file: Some(checker.shown(&found.file)),
                    line: Some(found.line),
                },
            ));
        }
    }
}
