//! The order in which steps run, which are skipped, and when progress is saved. What each does is in `actions`.

use std::panic::AssertUnwindSafe;

use futures::FutureExt;
use futures::future::BoxFuture;
use stepwell_runner::{Failure, Object, Ran, Rejection, Status, codes};

use super::{Checkpoint, Decided, Finished, Frame, Replayer};
use crate::plan::{Body, Node, Task};
use crate::{Event, StepReport};

pub(crate) const AFTER_FAILURE: &str = "an earlier step did not pass";

/// What a step changed.
#[derive(Default)]
pub(super) struct Effect {
    pub keys: Object,
    pub decisions: Vec<Decided>,
}

impl Replayer<'_> {
    /// Runs a flow's steps and then its cleanup, and says whether none failed.
    pub(super) async fn body(&self, body: &Body, frame: &mut Frame) -> bool {
        self.block(&body.steps, false, frame).await & self.block(&body.cleanup, true, frame).await
    }

    /// Runs sibling steps, and says whether none failed. Unless `keep_going`, the first failure skips the rest.
    pub(crate) fn block<'f>(
        &'f self,
        nodes: &'f [Node],
        keep_going: bool,
        frame: &'f mut Frame,
    ) -> BoxFuture<'f, bool> {
        Box::pin(async move {
            let mut ok = true;
            for node in nodes {
                if self.checkpoint_of(frame).is_some_and(|(checkpoint, scope)| checkpoint.is_finished(scope, node)) {
                    // A `when` that an earlier process entered is not judged again, since the document has moved on.
                    ok &= self.within(node, keep_going, frame).await;
                } else if frame.has_failed && self.is_cancelled(node) {
                    self.skip([node], "the run was interrupted", frame);
                    ok = false;
                } else if !ok && !keep_going {
                    self.skip([node], AFTER_FAILURE, frame);
                } else {
                    ok &= self.step(node, keep_going, frame).await;
                }
            }
            ok
        })
    }

    async fn step(&self, node: &Node, keep_going: bool, frame: &mut Frame) -> bool {
        // A long flow of steps that never wait must still let its neighbours, and a signal, be served.
        tokio::task::coop::consume_budget().await;
        let mut report = self.describe(node, frame);
        // Cleanup must run even after a bug, and a step changes its frame only once it has ended.
        let attempt = AssertUnwindSafe(self.attempt(node, &mut report, frame)).catch_unwind().await;
        let effect = attempt.unwrap_or_else(|_| {
            let failure = Failure::new(codes::INTERNAL_ERROR).ran(Ran::Unknown);
            report.fail("Stepwell failed in this step: it panicked, as stderr says", failure);
            Ok(Effect::default())
        });
        match self.conclude(node, report, effect, frame) {
            Status::Pass => self.within(node, keep_going, frame).await,
            status => status == Status::Skip,
        }
    }

    async fn attempt(&self, node: &Node, report: &mut StepReport, frame: &Frame) -> Result<Effect, Rejection> {
        if self.is_cancelled(node) {
            report.fail("the run was interrupted before this step", Failure::new(codes::CANCELLED_BEFORE_START));
            return Ok(Effect::default());
        }
        if node.has_effects() || matches!(node.task, Task::Wait(_)) {
            self.save(frame, |checkpoint, scope| checkpoint.starting(scope, node))?;
            let StepReport { index, kind, backend, depth, .. } = *report;
            self.emit(Event::StepStarted { index, id: &report.id, kind, target: &report.target, backend, depth });
        }
        self.perform(node, report, frame).await
    }

    /// Saves and reports a step and, unless it passed, skips those within it.
    pub(super) fn conclude(
        &self,
        node: &Node,
        mut report: StepReport,
        effect: Result<Effect, Rejection>,
        frame: &mut Frame,
    ) -> Status {
        let effect = effect.unwrap_or_else(|fault| {
            // A step that did not run explains why a value is missing. Otherwise the reference is misspelt.
            if node.cleanup && fault.is(codes::REFERENCE_NOT_FOUND) && (frame.has_failed || frame.has_skipped) {
                (report.status, report.reason) = (Status::Skip, Some(fault.message.into()));
            } else {
                self.refuse(node, &mut report, fault);
            }
            Effect::default()
        });
        let saved = self.save(frame, |checkpoint, scope| match report.status {
            Status::Fail | Status::Error => checkpoint.failed(scope, node),
            status => {
                let is_whole = status == Status::Skip;
                checkpoint.finished(
                    scope,
                    Finished {
                        node,
                        is_whole,
                        has_skipped: is_whole,
                        keys: &effect.keys,
                        decisions: &effect.decisions,
                    },
                )
            }
        });
        if let Err(unsaved) = saved {
            self.refuse(node, &mut report, unsaved);
            report.failure = report.failure.take().map(|failure| Box::new(failure.ran(Ran::Unknown)));
        }
        frame.lay_over(effect.keys);
        let status = report.status;
        self.record(report, frame);
        match status {
            Status::Pass => {}
            Status::Skip => self.skip_within(node, "the step that it lies within was skipped", frame),
            Status::Fail | Status::Error => self.skip_within(node, AFTER_FAILURE, frame),
        }
        status
    }

    /// The steps within a `when` or a `run`. A nested flow behaves as it does alone, cleanup and all.
    async fn within(&self, node: &Node, keep_going: bool, frame: &mut Frame) -> bool {
        let outer = frame.path.len();
        frame.path.extend([&node.segment, "."]);
        let ok = match &node.task {
            Task::When(_, steps) => self.block(steps, keep_going, frame).await,
            Task::Run(body) => self.body(body, frame).await,
            _ => true,
        };
        frame.path.truncate(outer);
        ok
    }

    /// Call it once a step is sure to begin.
    pub(super) fn note_undoing(&self, node: &Node, frame: &Frame) {
        if let Some((checkpoint, _)) = self.checkpoint_of(frame).filter(|_| node.cleanup && !frame.is_saving) {
            // Cleanup must run even if the disk is full.
            _ = checkpoint.undoing();
        }
    }

    /// The checkpoint, and the frame's scope in it, if the frame's progress is kept.
    pub(super) fn checkpoint_of<'f>(&'f self, frame: &'f Frame) -> Option<(&'f dyn Checkpoint, &'f str)> {
        Some((self.checkpoint.as_deref()?, frame.scope.as_deref()?))
    }

    pub(super) fn save(
        &self,
        frame: &Frame,
        entry: impl FnOnce(&dyn Checkpoint, &str) -> Result<(), Rejection>,
    ) -> Result<(), Rejection> {
        match self.checkpoint_of(frame) {
            Some((checkpoint, scope)) if frame.is_saving => entry(checkpoint, scope),
            _ => Ok(()),
        }
    }
}
