//! Steps that have a frame of their own: what `retry`, `each` and a `run` with its own document
//! share.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use stepwell_runner::{Object, Ran, Rejection, codes};

use super::{Finished, Frame, Replayer, inner_scope};
use crate::model::RunStep;
use crate::plan::{Body, MAX_STEPS, Node};
use crate::{Event, StepReport};

impl Replayer<'_> {
    pub(super) async fn run_apart(
        &self,
        node: &Node,
        run: &RunStep,
        body: &Body,
        report: StepReport,
        frame: &mut Frame,
    ) -> bool {
        let mut inner = frame.child(&node.segment);
        inner.document = Arc::default();
        let mut prepare = || {
            if let Some(input) = &run.input {
                inner.input = self.value(input, frame)?;
            }
            self.open_scope(node, "", frame, &mut inner)
        };
        if let Err(fault) = prepare() {
            return self.decline(node, report, fault, frame);
        }
        self.record(report, frame);
        let passed = self.body(body, &mut inner).await;
        self.absorb(&mut inner, frame);
        let keys = run.store_as.iter().map(|key| (key.clone(), inner.take_made().into())).collect();
        self.close(node, passed, keys, frame)
    }

    /// Gives `inner` its scope, if progress is kept, and the document that an earlier process left
    /// there.
    pub(super) fn open_scope(
        &self,
        node: &Node,
        item: &str,
        outer: &Frame,
        inner: &mut Frame,
    ) -> Result<(), Rejection> {
        if let Some((checkpoint, scope)) = self.checkpoint_of(outer) {
            let scope = inner_scope(scope, node, item);
            inner.lay_over(checkpoint.keys(&scope)?);
            inner.scope = Some(scope);
        }
        Ok(())
    }

    /// Takes over the reports of a frame that has ended, and what it says of the run. Its document
    /// is left with it.
    pub(super) fn absorb(&self, inner: &mut Frame, outer: &mut Frame) {
        if outer.is_live && !inner.is_live {
            for report in &inner.reports {
                self.emit(Event::StepEnded(report));
            }
        }
        outer.reports.append(&mut inner.reports);
        outer.decisions.append(&mut inner.decisions);
        outer.has_failed |= inner.has_failed;
        outer.has_skipped |= inner.has_skipped;
    }

    /// Ends a step whose inner steps have ended, and says whether it passed. If not, `keys` are
    /// left for cleanup.
    pub(super) fn close(&self, node: &Node, passed: bool, keys: Object, frame: &mut Frame) -> bool {
        let decisions =
            if frame.scope.is_some() { std::mem::take(&mut frame.decisions) } else { Vec::new() };
        let finished = Finished {
            node,
            is_whole: true,
            has_skipped: frame.has_skipped,
            keys: &keys,
            decisions: &decisions,
        };
        let saved = self.save(frame, |checkpoint, scope| match passed {
            true => checkpoint.finished(scope, finished),
            false => checkpoint.failed(scope, node),
        });
        if passed {
            frame.lay_over(keys);
        } else {
            frame.leftovers.extend(keys);
            frame.is_saving = false;
        }
        let Err(unsaved) = saved else { return passed };
        self.fail_late(node, unsaved, frame);
        false
    }

    /// Reports a step a second time, for a fault that came after the steps within it had begun.
    pub(super) fn fail_late(&self, node: &Node, fault: Rejection, frame: &mut Frame) {
        let mut report = self.describe(node, frame);
        self.refuse(node, &mut report, fault);
        report.failure = report.failure.take().map(|failure| Box::new(failure.ran(Ran::Unknown)));
        self.record(report, frame);
    }

    /// Counts `repeats` more runs of the steps within `node` against the run's limit.
    pub(super) fn reserve(&self, node: &Node, repeats: usize) -> Result<(), Rejection> {
        let more = (node.end - node.index - 1).saturating_mul(repeats);
        let within_limit =
            |steps: usize| steps.checked_add(more).filter(|&steps| steps <= MAX_STEPS);
        self.step_count
            .fetch_update(Ordering::Relaxed, Ordering::Relaxed, within_limit)
            .map(drop)
            .map_err(|_| {
                let message = format!(
                    "with its items and attempts, the run would have more than {MAX_STEPS} steps"
                );
                node.step
                    .place
                    .mark(Rejection::new(codes::FLOW_TOO_LARGE, message).max(MAX_STEPS as u64))
            })
    }
}
