//! `retry`.

use std::time::{Duration, Instant};

use stepwell_runner::{Object, Rejection, codes};

use super::{Frame, Replayer};
use crate::StepReport;
use crate::model::RetryStep;
use crate::plan::Node;
use crate::report::milliseconds;

impl Replayer<'_> {
    /// Nothing within it is saved until an attempt has passed, so a resumed run begins it anew.
    pub(super) async fn retry(
        &self,
        node: &Node,
        retry: &RetryStep,
        steps: &[Node],
        keep_going: bool,
        mut report: StepReport,
        frame: &mut Frame,
    ) -> bool {
        let (times, pause) = match self.begin_retry(node, retry, frame) {
            Ok(terms) => terms,
            Err(fault) => return self.decline(node, report, fault, frame),
        };
        let (began, mut made_earlier, mut refusal) = (Instant::now(), Object::new(), None);
        let (passed, mut last) = loop {
            let number = report.earlier_attempts.len() as u64 + 1;
            let mut attempt = frame.child(&format!("{}#{number}", node.segment));
            (attempt.attempt, attempt.is_live) = (Some(number), false);
            let passed = self.block(steps, keep_going, &mut attempt).await;
            if passed || number == times || self.is_cancelled(node) {
                break (passed, attempt);
            }
            refusal = self.reserve(node, 1).err();
            if refusal.is_some() || !self.pause(node, pause).await {
                break (false, attempt);
            }
            made_earlier.extend(attempt.take_made());
            report.earlier_attempts.push(attempt.reports);
        };
        report.duration_ms = Some(milliseconds(began.elapsed()));
        self.record(report, frame);
        self.absorb(&mut last, frame);
        // What an earlier attempt made, such as an order, may still need cleaning up.
        made_earlier.retain(|key, _| !last.document.contains_key(key));
        frame.leftovers.extend(made_earlier);
        let passed = self.close(node, passed, last.added.clone(), frame);
        // The last attempt's steps count as any others do: those that passed have changed the
        // document.
        frame.lay_over(last.added);
        frame.leftovers.extend(last.leftovers);
        if let Some(refusal) = refusal {
            self.fail_late(node, refusal, frame);
        }
        passed
    }

    /// How many attempts there may be, and the pause between two.
    fn begin_retry(
        &self,
        node: &Node,
        retry: &RetryStep,
        frame: &Frame,
    ) -> Result<(u64, Duration), Rejection> {
        let times = self.count(Some(&retry.times), "retry.times", node, frame)?;
        let every =
            self.amount(retry.every.as_ref(), codes::INVALID_VALUE, frame)?.unwrap_or_default();
        self.save(frame, |checkpoint, scope| checkpoint.starting(scope, node))?;
        self.note_undoing(node, frame);
        Ok((times, Duration::from_millis(every)))
    }
}
