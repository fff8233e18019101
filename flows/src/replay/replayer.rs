//! One run of a flow: what its steps share, and how they are reported. Their order is in `order`.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use stepwell_runner::tape::Deck;
use stepwell_runner::{
    Access, Backend, FileContent, Json, Ran, Rejection, Run, Scrubber, Status, codes,
};
use tokio::sync::Semaphore;

use super::options::Listener;
use super::{Checkpoint, Frame};
use crate::flow::Flow;
use crate::plan::{Node, Task};
use crate::{Event, Normalized, Replay, Replayed, Report, StepKind, StepReport, Warning};

const MAX_TARGET: usize = 1024;

pub(crate) struct Replayer<'a> {
    pub(super) flow: &'a Flow,
    /// The run, under the token for steps.
    pub(crate) run: Run,
    /// The same run, under the token for cleanup.
    cleanup_run: Run,
    pub(super) secrets: HashMap<String, Json>,
    listener: Option<Listener<'a>>,
    pub(super) live_log: bool,
    pub(super) deck: Option<Deck>,
    pub(super) keeps_existing_files: bool,
    pub(super) used: Mutex<Used>,
    /// How many scripts may run at once on each backend.
    pub(super) slots: [Semaphore; 2],
    /// With the items and attempts that have been met so far.
    pub(super) step_count: AtomicUsize,
    pub(crate) checkpoint: Option<Box<dyn Checkpoint + 'a>>,
    /// The id of the saved run.
    pub(crate) run_id: Option<&'a str>,
    /// The id of the phase that is running.
    pub(crate) phase: Option<&'a str>,
    warnings: Vec<Warning>,
    began: Instant,
}

/// The granted accesses that sandbox steps have used, and the files that were collected from them.
#[derive(Default)]
pub(super) struct Used {
    pub accesses: BTreeSet<Access>,
    pub is_truncated: bool,
    pub files: BTreeMap<String, FileContent>,
}

impl Flow {
    /// Runs the steps, then the cleanup. Dropping the future stops the running step, and runs no
    /// cleanup.
    pub async fn replay(&self, replay: Replay<'_>) -> Replayed {
        let (mut replayer, mut frame) = Replayer::new(self, replay);
        replayer.announce();
        if self.has_phases() {
            let fault = Rejection::new(
                codes::PHASES_NOT_SUPPORTED,
                "a flow with phases is run by `Flow::resume`",
            );
            replayer.fail_whole(0, fault, &mut frame);
        } else {
            replayer.body(&self.plan.body, &mut frame).await;
        }
        replayer.finish(frame)
    }
}

impl<'a> Replayer<'a> {
    /// With the frame of the flow's own document. Nothing is told yet.
    pub(crate) fn new(flow: &'a Flow, replay: Replay<'a>) -> (Self, Frame) {
        let Replay {
            input,
            document,
            interrupt,
            listener,
            live_log,
            deck,
            masked,
            keeps_existing_files,
        } = replay;
        let (run, secrets) = flow.begin(interrupt.steps);
        for value in masked {
            run.mask(value.expose());
        }
        let slots =
            |backend| flow.runner.policy().limits().slots(backend).clamp(1, Semaphore::MAX_PERMITS);
        let replayer = Self {
            flow,
            cleanup_run: run.with_cancel(interrupt.cleanup),
            run,
            secrets,
            listener,
            live_log: live_log && listener.is_some(),
            deck,
            keeps_existing_files,
            used: Mutex::default(),
            slots: Backend::ALL.map(|backend| Semaphore::new(slots(backend))),
            step_count: flow.step_count().into(),
            checkpoint: None,
            run_id: None,
            phase: None,
            warnings: Vec::new(),
            began: Instant::now(),
        };
        (replayer, Frame::new(document, input.unwrap_or_else(Json::empty_map)))
    }

    /// Tells the listener and the backends that the run begins.
    pub(crate) fn announce(&mut self) {
        let (flow, scrubber) = (self.flow, self.scrubber());
        for backend in
            Backend::ALL.into_iter().filter(|&backend| flow.plan.scripts[backend as usize] > 1)
        {
            flow.runner.expect_more(backend);
        }
        let name = scrubber.text(flow.name());
        self.emit(Event::FlowStarted {
            flow: &name,
            name: flow.is_named().then_some(&*name),
            execution_prerequisite: flow.prerequisite().map(|text| scrubber.text(text)).as_deref(),
            step_count: flow.step_count(),
        });
        for warning in flow.warnings() {
            self.warn(warning.clone());
        }
    }

    pub(crate) fn finish(self, frame: Frame) -> Replayed {
        let (scrubber, document) = (self.scrubber(), Arc::unwrap_or_clone(frame.document));
        let (name, output) = (scrubber.text(self.flow.name()), scrubber.object(&document));
        let mut report = Report::new(name, frame.reports, output, self.began.elapsed());
        report.execution_prerequisite =
            self.flow.prerequisite().map(|text| scrubber.text(text).into_owned());
        report.name = self.flow.is_named().then(|| report.flow.clone());
        report.skipped += usize::from(self.flow.step_count() == 0 && !self.flow.has_phases());
        report.interrupted = self.run.cancel_token().is_cancelled();
        report.warnings = self.warnings;
        let Used { accesses, is_truncated, files } =
            self.used.into_inner().unwrap_or_else(PoisonError::into_inner);
        report.files = files;
        Replayed {
            report,
            document,
            accesses: accesses.into_iter().collect(),
            accesses_truncated: is_truncated,
            masked: self.run.masked_values(),
        }
    }

    /// What masks the run's secrets as they stand now.
    pub(crate) fn scrubber(&self) -> Scrubber {
        self.run.scrubber()
    }

    /// Reports steps, and all that lies within them, as not tried.
    pub(crate) fn skip<'n>(
        &self,
        nodes: impl IntoIterator<Item = &'n Node>,
        reason: &'static str,
        frame: &mut Frame,
    ) {
        for node in nodes {
            let report = StepReport {
                status: Status::Skip,
                reason: Some(reason.into()),
                ..self.describe(node, frame)
            };
            self.record(report, frame);
            self.skip_within(node, reason, frame);
        }
    }

    pub(super) fn skip_within(&self, node: &Node, reason: &'static str, frame: &mut Frame) {
        let outer = frame.path.len();
        frame.path.extend([&node.segment, "."]);
        self.skip(node.children(), reason, frame);
        frame.path.truncate(outer);
    }

    /// What is known of a step before it runs.
    pub(crate) fn describe(&self, node: &Node, frame: &Frame) -> StepReport {
        let target = match &node.task {
            Task::Script(_, script) => Cow::Borrowed(&*script.target),
            Task::Tool(_, name) => Cow::Borrowed(&**name),
            _ => Cow::Owned(node.step.target()),
        };
        let target = shorten(self.scrubber().text(&target).into_owned(), MAX_TARGET);
        let mut report = StepReport::new(node.index, node.step.kind(), target);
        report.id = format!("{}{}", frame.path, node.segment);
        // A name is shown as it was written if it cannot be resolved, as in a step that is skipped.
        report.name = node.step.name.as_ref().map(|name| {
            let resolved = self.masked_text(name, frame);
            shorten(
                resolved.unwrap_or_else(|_| self.scrubber().text(&name.to_string()).into_owned()),
                MAX_TARGET,
            )
        });
        report.item = frame.item.as_ref().map(|item| item.label.clone());
        (report.iteration, report.attempt) = (frame.iteration.clone(), frame.attempt);
        (report.depth, report.cleanup) = (node.depth, node.cleanup);
        report.phase = self.phase.map(str::to_owned);
        if let Task::Script(_, script) = &node.task {
            let backend = script.admitted.backend();
            (report.backend, report.backend_named) = (Some(backend), script.backend_named);
            if script.backend_was_empty {
                let step = &node.step.place.field;
                let field = if step.is_empty() {
                    "backend".to_owned()
                } else {
                    format!("{step}.script.backend")
                };
                report.normalized.push(Normalized {
                    field,
                    from: String::new(),
                    to: backend.to_string(),
                });
            }
        }
        report
    }

    /// Fails a step with a fault that would have been a rejection, had it been known in time.
    pub(super) fn refuse(&self, node: &Node, report: &mut StepReport, mut rejection: Rejection) {
        if rejection.detail.line.is_none() && rejection.detail.file.is_none() {
            rejection = rejection.at(node.step.place.at);
        }
        let (reason, failure) =
            node.origin.mark(rejection, self.flow.runner.project()).into_failure();
        report.fail(self.scrubber().text(&reason).into_owned(), failure);
    }

    /// Reports a fault that belongs to no step, as a step that stands for the flow.
    pub(crate) fn fail_whole(&self, index: usize, fault: Rejection, frame: &mut Frame) {
        let (reason, failure) = fault.into_failure();
        let mut report = StepReport::new(index, StepKind::Run, self.flow.name());
        report.fail(reason, failure.ran(Ran::Unknown));
        self.record(report, frame);
    }

    pub(crate) fn record(&self, report: StepReport, frame: &mut Frame) {
        if report.failure.is_some() {
            (frame.has_failed, frame.is_saving) = (true, false);
        }
        frame.has_skipped |= report.status == Status::Skip;
        if frame.is_live {
            self.emit(Event::StepEnded(&report));
        }
        frame.reports.push(report);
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

    pub(super) fn run_of(&self, node: &Node) -> &Run {
        if node.cleanup { &self.cleanup_run } else { &self.run }
    }

    pub(super) fn is_cancelled(&self, node: &Node) -> bool {
        self.run_of(node).cancel_token().is_cancelled()
    }
}

/// Cuts text that is already masked, but never inside a character or a mask.
pub(super) fn shorten(mut text: String, max: usize) -> String {
    if text.len() > max {
        text.truncate(text.floor_char_boundary(max));
        let open_mask = text
            .rfind("{{")
            .filter(|&start| !text[start..].contains("}}") && text.len() - start < 160);
        text.truncate(open_mask.unwrap_or(text.len()));
        text.push_str("...");
    }
    text
}
