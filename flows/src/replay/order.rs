//! The order in which steps run, which are skipped, and when progress is saved. What each does is
//! in `actions`.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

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
    /// What a script had put in its `output` before it threw.
    pub leftovers: Object,
    pub decisions: Vec<Decided>,
}

impl Replayer<'_> {
    /// Runs a flow's steps and then its cleanup, and says whether none failed.
    pub(super) async fn body(&self, body: &Body, frame: &mut Frame) -> bool {
        let path = frame.path.clone();
        let passed =
            unless_it_panics(self.block(&body.steps, false, frame)).await.unwrap_or_else(|bug| {
                frame.path = path;
                self.fail_whole(self.flow.step_count(), bug, frame);
                false
            });
        passed & self.clean_up(&body.cleanup, frame).await
    }

    /// Cleanup also reads what failed steps had made, which stays out of the document.
    pub(crate) async fn clean_up(&self, nodes: &[Node], frame: &mut Frame) -> bool {
        if frame.leftovers.is_empty() {
            return self.block(nodes, true, frame).await;
        }
        let (document, added) = (frame.document.clone(), std::mem::take(&mut frame.added));
        Arc::make_mut(&mut frame.document).extend(frame.leftovers.clone());
        let ok = self.block(nodes, true, frame).await;
        let added_by_cleanup = std::mem::replace(&mut frame.added, added);
        frame.document = document;
        frame.lay_over(added_by_cleanup);
        ok
    }

    /// Runs sibling steps, and says whether none failed. Unless `keep_going`, the first failure
    /// skips the rest.
    pub(crate) fn block<'f>(
        &'f self,
        nodes: &'f [Node],
        keep_going: bool,
        frame: &'f mut Frame,
    ) -> BoxFuture<'f, bool> {
        Box::pin(async move {
            let mut ok = true;
            for node in nodes {
                if self
                    .checkpoint_of(frame)
                    .is_some_and(|(checkpoint, scope)| checkpoint.is_finished(scope, node))
                {
                    // A `when` that an earlier process entered is not judged again, since the
                    // document has moved on.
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
        // A long flow of steps that never wait must still let its neighbours, and a signal, be
        // served.
        tokio::task::coop::consume_budget().await;
        let mut report = self.describe(node, frame);
        // Boxed, so that their large futures do not weigh on every other step.
        match &node.task {
            _ if self.is_cancelled(node) => {}
            Task::Retry(retry, steps) => {
                return Box::pin(self.retry(node, retry, steps, keep_going, report, frame)).await;
            }
            Task::Each(each, rows, steps) => {
                return Box::pin(self.each(
                    node,
                    (each, rows.as_ref(), steps),
                    keep_going,
                    report,
                    frame,
                ))
                .await;
            }
            Task::Run(run, body) if run.has_own_document() => {
                return Box::pin(self.run_apart(node, run, body, report, frame)).await;
            }
            _ => {}
        }
        let effect =
            unless_it_panics(self.attempt(node, &mut report, frame)).await.unwrap_or_else(|bug| {
                report.fail(bug.message, Failure::new(codes::INTERNAL_ERROR).ran(Ran::Unknown));
                Ok(Effect::default())
            });
        match self.conclude(node, report, effect, frame) {
            Status::Pass => self.within(node, keep_going, frame).await,
            status => status == Status::Skip,
        }
    }

    async fn attempt(
        &self,
        node: &Node,
        report: &mut StepReport,
        frame: &Frame,
    ) -> Result<Effect, Rejection> {
        if self.is_cancelled(node) {
            report.fail(
                "the run was interrupted before this step",
                Failure::new(codes::CANCELLED_BEFORE_START),
            );
            return Ok(Effect::default());
        }
        if node.has_effects() || matches!(node.task, Task::Wait(_)) {
            self.save(frame, |checkpoint, scope| checkpoint.starting(scope, node))?;
            let StepReport { index, kind, backend, depth, .. } = *report;
            self.emit(Event::StepStarted {
                index,
                id: &report.id,
                name: report.name.as_deref(),
                kind,
                target: &report.target,
                backend,
                depth,
            });
        }
        self.perform(node, report, frame).await
    }

    /// Concludes a step that could not begin, and says whether that is harmless.
    pub(super) fn decline(
        &self,
        node: &Node,
        report: StepReport,
        fault: Rejection,
        frame: &mut Frame,
    ) -> bool {
        self.conclude(node, report, Err(fault), frame) == Status::Skip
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
            // A step that did not run explains why a value is missing. Otherwise the reference is
            // misspelt.
            if node.cleanup
                && fault.is(codes::REFERENCE_NOT_FOUND)
                && (frame.has_failed || frame.has_skipped)
            {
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
            report.failure =
                report.failure.take().map(|failure| Box::new(failure.ran(Ran::Unknown)));
        }
        frame.lay_over(effect.keys);
        frame.leftovers.extend(effect.leftovers);
        if frame.scope.is_none() {
            frame.decisions.extend(effect.decisions);
        }
        let status = report.status;
        self.record(report, frame);
        match status {
            Status::Pass => {}
            Status::Skip => {
                self.skip_within(node, "the step that it lies within was skipped", frame)
            }
            Status::Fail | Status::Error => self.skip_within(node, AFTER_FAILURE, frame),
        }
        status
    }

    /// The steps within a `when` or a `run`. A nested flow behaves as it does alone, cleanup and
    /// all.
    async fn within(&self, node: &Node, keep_going: bool, frame: &mut Frame) -> bool {
        let outer = frame.path.len();
        frame.path.extend([&node.segment, "."]);
        let ok = match &node.task {
            Task::When(_, steps) => self.block(steps, keep_going, frame).await,
            Task::Run(run, body) if !run.has_own_document() => self.body(body, frame).await,
            _ => true,
        };
        frame.path.truncate(outer);
        ok
    }

    /// Call it once a step is sure to begin.
    pub(super) fn note_undoing(&self, node: &Node, frame: &Frame) {
        if let Some((checkpoint, _)) = self.checkpoint_of(frame)
            && node.cleanup
            && !frame.is_saving
        {
            // Cleanup must run even if the disk is full.
            _ = checkpoint.undoing();
        }
    }

    /// The checkpoint, and the frame's scope in it, if the frame's progress is kept.
    pub(super) fn checkpoint_of<'f>(
        &'f self,
        frame: &'f Frame,
    ) -> Option<(&'f dyn Checkpoint, &'f str)> {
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

/// Makes a fault of a panic, so that cleanup runs even after a bug.
pub(crate) async fn unless_it_panics<T>(work: impl Future<Output = T>) -> Result<T, Rejection> {
    let ended = AssertUnwindSafe(work).catch_unwind().await;
    ended.map_err(|_| {
        Rejection::new(codes::INTERNAL_ERROR, "Stepwell failed: it panicked, as stderr says")
    })
}
