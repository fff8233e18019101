//! The order in which steps run, and which are skipped. What each does is in `actions`.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;
use std::time::Instant;

use futures::future::BoxFuture;
use stepwell_runner::{Access, Backend, Failure, FileContent, Json, Object, Rejection, Run, Scrubber, Status, codes};

use super::actions::Effect;
use super::options::Listener;
use crate::flow::{Flow, Planned, Ready};
use crate::model::Action;
use crate::phases::Journal;
use crate::{Event, Normalized, Replay, Replayed, Report, StepKind, StepReport, Warning};

const MAX_TARGET: usize = 1024;

pub(crate) struct Replayer<'a> {
    pub(super) flow: &'a Flow,
    /// One run, under the token for steps and under the token for cleanup.
    runs: [Run; 2],
    pub(crate) scrubber: Scrubber,
    pub(super) secrets: HashMap<String, Json>,
    pub(super) input: Json,
    pub(crate) document: Object,
    listener: Option<Listener<'a>>,
    pub(super) live_log: bool,
    pub(super) files: BTreeMap<String, FileContent>,
    pub(super) accesses: BTreeSet<Access>,
    pub(super) accesses_truncated: bool,
    /// Saves progress while a phase runs.
    pub(crate) journal: Option<Journal<'a>>,
    reports: Vec<StepReport>,
    warnings: Vec<Warning>,
    has_failed: bool,
    began: Instant,
}

impl Flow {
    /// Runs the steps, then the cleanup. Dropping the future stops the running step, and runs no cleanup.
    pub async fn replay(&self, replay: Replay<'_>) -> Replayed {
        let mut replayer = Replayer::start(self, replay);
        if self.has_phases() {
            let (reason, failure) =
                Rejection::new(codes::PHASES_NOT_SUPPORTED, "a flow with phases is run by `Flow::resume`")
                    .into_failure();
            let mut report = StepReport::new(0, StepKind::Run, self.name());
            report.fail(reason, failure);
            replayer.record(report);
        } else {
            replayer.block(0..self.plan.cleanup_start, false).await;
            replayer.clean_up().await;
        }
        replayer.finish()
    }

    /// Runs the top-level step `number` alone, counted from 0, as [`Flow::replay`] would. The flow's cleanup is not run.
    pub async fn replay_step(&self, number: usize, replay: Replay<'_>) -> Replayed {
        let mut replayer = Replayer::start(self, replay);
        replayer.block(if self.has_phases() { 0..0 } else { self.top_level_step(number) }, false).await;
        replayer.finish()
    }
}

impl<'a> Replayer<'a> {
    pub(crate) fn start(flow: &'a Flow, replay: Replay<'a>) -> Self {
        let Replay { input, document, interrupt, listener, live_log } = replay;
        let (run, secrets) = flow.begin(interrupt.steps);
        for backend in Backend::ALL.into_iter().filter(|&backend| flow.plan.scripts[backend as usize] > 1) {
            flow.runner.expect_more(backend);
        }
        let mut replayer = Self {
            flow,
            scrubber: run.scrubber(),
            runs: [run.clone(), run.with_cancel(interrupt.cleanup)],
            secrets,
            input: input.unwrap_or_else(Json::empty_map),
            document,
            listener,
            live_log: live_log && listener.is_some(),
            files: BTreeMap::new(),
            accesses: BTreeSet::new(),
            accesses_truncated: false,
            journal: None,
            reports: Vec::with_capacity(flow.step_count()),
            warnings: Vec::new(),
            has_failed: false,
            began: Instant::now(),
        };
        replayer.emit(Event::FlowStarted {
            flow: &replayer.scrubber.text(flow.name()),
            execution_prerequisite: flow.prerequisite().map(|text| replayer.scrubber.text(text)).as_deref(),
            step_count: flow.step_count(),
        });
        flow.warnings().iter().for_each(|warning| replayer.warn(warning.clone()));
        replayer
    }

    pub(crate) fn finish(self) -> Replayed {
        let (name, output) = (self.scrubber.text(self.flow.name()), self.scrubber.object(&self.document));
        let mut report = Report::new(name, self.reports, output, self.began.elapsed());
        report.execution_prerequisite = self.flow.prerequisite().map(|text| self.scrubber.text(text).into_owned());
        report.interrupted = self.runs[0].cancel_token().is_cancelled();
        report.warnings = self.warnings;
        report.files = self.files;
        let accesses = self.accesses.into_iter().collect();
        Replayed { report, document: self.document, accesses, accesses_truncated: self.accesses_truncated }
    }

    pub(crate) async fn clean_up(&mut self) -> bool {
        self.block(self.flow.plan.cleanup_start..self.flow.step_count(), true).await
    }

    /// Runs sibling steps, and says whether none failed. Unless `keep_going`, the first failure skips the rest.
    pub(crate) fn block(&mut self, steps: Range<usize>, keep_going: bool) -> BoxFuture<'_, bool> {
        Box::pin(async move {
            let (mut index, mut ok) = (steps.start, true);
            while index < steps.end {
                let planned = &self.flow.plan.steps[index];
                let finished_earlier = self.journal.as_ref().map_or(0, |journal| journal.resume_at);
                if planned.end <= finished_earlier {
                    // It has finished, with all that lies within it.
                } else if index < finished_earlier {
                    // A `when` that an earlier process entered is not judged again, since the document has moved on.
                    ok &= self.nested(index, keep_going).await;
                } else if self.has_failed && self.run_of(planned).cancel_token().is_cancelled() {
                    self.skip(index..planned.end, "the run was interrupted");
                    ok = false;
                } else if !ok && !keep_going {
                    self.skip(index..planned.end, "an earlier step did not pass");
                } else {
                    ok &= self.step(index, keep_going).await;
                }
                index = planned.end;
            }
            ok
        })
    }

    async fn step(&mut self, index: usize, keep_going: bool) -> bool {
        // A long flow of steps that never wait must still let its neighbours, and a signal, be served.
        tokio::task::coop::consume_budget().await;
        let planned = &self.flow.plan.steps[index];
        let mut report = self.describe(index);
        let effect = match self.attempt(planned, &mut report).await {
            Ok(effect) => effect,
            Err(missing) if planned.cleanup && missing.is(codes::REFERENCE_NOT_FOUND) => {
                (report.status, report.reason) = (Status::Skip, Some(missing.message.into()));
                Effect::None
            }
            Err(rejection) => {
                self.refuse(planned, &mut report, rejection);
                Effect::None
            }
        };
        if let Err(unsaved) = self.save(index, &report, effect) {
            self.refuse(planned, &mut report, unsaved);
            report.failure = report.failure.take().map(|failure| Box::new(failure.ran(stepwell_runner::Ran::Unknown)));
        }
        let status = report.status;
        self.record(report);
        match status {
            Status::Pass if planned.end > index + 1 => return self.nested(index, keep_going).await,
            Status::Pass => {}
            Status::Skip => self.skip(index + 1..planned.end, "the step that it lies within was skipped"),
            Status::Fail | Status::Error => self.skip(index + 1..planned.end, "an earlier step did not pass"),
        }
        matches!(status, Status::Pass | Status::Skip)
    }

    async fn attempt(&mut self, planned: &'a Planned, report: &mut StepReport) -> Result<Effect, Rejection> {
        if self.run_of(planned).cancel_token().is_cancelled() {
            report.fail("the run was interrupted before this step", Failure::new(codes::CANCELLED_BEFORE_START));
            return Ok(Effect::None);
        }
        if matches!(planned.step.action, Action::Script(_) | Action::Tool(_) | Action::Wait(_)) {
            if let Some(journal) = self.journal.as_ref().filter(|_| !self.has_failed) {
                journal.starting(report.index)?;
            }
            let StepReport { index, kind, backend, depth, .. } = *report;
            self.emit(Event::StepStarted { index, kind, target: &report.target, backend, depth });
        }
        self.perform(planned, report).await
    }

    /// After a failure nothing more is saved, so that the next run takes up the step that failed.
    fn save(&self, index: usize, report: &StepReport, effect: Effect) -> Result<(), Rejection> {
        let Some(journal) = self.journal.as_ref().filter(|_| !self.has_failed) else { return Ok(()) };
        let document = matches!(effect, Effect::Document).then_some(&self.document);
        let decision = if let Effect::Decision(decision) = effect { Some(*decision) } else { None };
        match report.status {
            Status::Pass => journal.finished(index..index + 1, document, decision),
            Status::Skip => journal.finished(index..self.flow.plan.steps[index].end, None, None),
            Status::Fail | Status::Error => journal.failed(),
        }
    }

    /// The steps within a `run` or a `when`. A nested flow behaves as it does alone, cleanup and all.
    async fn nested(&mut self, index: usize, keep_going: bool) -> bool {
        let planned = &self.flow.plan.steps[index];
        match planned.ready {
            Ready::Run { cleanup_start } => {
                self.block(index + 1..cleanup_start, false).await & self.block(cleanup_start..planned.end, true).await
            }
            _ => self.block(index + 1..planned.end, keep_going).await,
        }
    }

    pub(crate) fn skip(&mut self, steps: Range<usize>, reason: &'static str) {
        for index in steps {
            let report = StepReport { status: Status::Skip, reason: Some(reason.into()), ..self.describe(index) };
            self.record(report);
        }
    }

    /// What is known of a step before it runs.
    pub(crate) fn describe(&self, index: usize) -> StepReport {
        let planned = &self.flow.plan.steps[index];
        let target = match &planned.ready {
            Ready::Script(script) => Cow::Borrowed(&*script.target),
            Ready::Tool(name) => Cow::Borrowed(&**name),
            Ready::Run { .. } | Ready::Nothing => Cow::Owned(planned.step.target()),
        };
        let target = shorten(self.scrubber.text(&target).into_owned(), MAX_TARGET);
        let mut report = StepReport::new(index, planned.step.kind(), target);
        (report.depth, report.cleanup) = (planned.depth, planned.cleanup);
        report.phase = self.journal.as_ref().map(|journal| journal.phase_id().to_owned());
        if let Ready::Script(script) = &planned.ready {
            let backend = script.admitted.backend();
            (report.backend, report.backend_named) = (Some(backend), script.backend_named);
            if script.backend_was_empty {
                let step = &planned.step.place.field;
                let field = if step.is_empty() { "backend".to_owned() } else { format!("{step}.script.backend") };
                report.normalized.push(Normalized { field, from: String::new(), to: backend.to_string() });
            }
        }
        report
    }

    /// Fails a step with a fault that would have been a rejection, had it been known in time.
    pub(crate) fn refuse(&self, planned: &Planned, report: &mut StepReport, mut rejection: Rejection) {
        if rejection.detail.line.is_none() && rejection.detail.file.is_none() {
            rejection = rejection.at(planned.step.place.at);
        }
        let (reason, failure) = planned.origin.mark(rejection, self.flow.runner.project()).into_failure();
        report.fail(self.scrubber.text(&reason).into_owned(), failure);
    }

    pub(crate) fn record(&mut self, report: StepReport) {
        self.has_failed |= report.failure.is_some();
        self.emit(Event::StepEnded(&report));
        self.reports.push(report);
    }

    pub(crate) fn warn(&mut self, warning: Warning) {
        self.emit(Event::Warning(&warning));
        self.warnings.push(warning);
    }

    pub(crate) fn emit(&self, event: Event<'_>) {
        if let Some(listener) = self.listener {
            listener(event);
        }
    }

    pub(super) fn run_of(&self, planned: &Planned) -> &Run {
        &self.runs[usize::from(planned.cleanup)]
    }
}

/// Cuts text that is already masked, but never inside a character or a mask.
pub(super) fn shorten(mut text: String, max: usize) -> String {
    if text.len() > max {
        text.truncate(text.floor_char_boundary(max));
        let open_mask = text.rfind("{{").filter(|&start| !text[start..].contains("}}") && text.len() - start < 160);
        text.truncate(open_mask.unwrap_or(text.len()));
        text.push_str("...");
    }
    text
}
