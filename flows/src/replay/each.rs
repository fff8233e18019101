//! `each`.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use stepwell_runner::{Json, Object, Rejection, Status, codes};

use super::frame::Item;
use super::order::Effect;
use super::replayer::shorten;
use super::{Frame, Replayer};
use crate::StepReport;
use crate::check::under;
use crate::model::{EachStep, Items};
use crate::plan::{Node, Rows};
use crate::reference::Source;

const MAX_LABEL: usize = 120;
const MAX_JOBS: u64 = 1000;

impl Replayer<'_> {
    pub(super) async fn each(
        &self,
        node: &Node,
        (each, from_file, steps): (&EachStep, Option<&Arc<Rows>>, &[Node]),
        keep_going: bool,
        mut report: StepReport,
        frame: &mut Frame,
    ) -> bool {
        let (rows, jobs) = match self.begin_each(node, each, from_file, frame) {
            Ok(terms) => terms,
            Err(fault) => return self.decline(node, report, fault, frame),
        };
        let collect = |results: Vec<Json>| -> Object {
            each.store_as.iter().map(|key| (key.clone(), Json::list(&results))).collect()
        };
        if rows.items.is_empty() {
            (report.status, report.reason) = (Status::Skip, Some("the list is empty".into()));
            let effect = Effect { keys: collect(Vec::new()), ..Effect::default() };
            return self.conclude(node, report, Ok(effect), frame) == Status::Skip;
        }
        self.record(report, frame);

        let (had_failed, had_skipped) = (frame.has_failed, frame.has_skipped);
        let (mut pending, mut names) = (rows.items.iter().enumerate(), ItemNames::default());
        let (mut running, mut ended) = (FuturesUnordered::new(), BTreeMap::new());
        let (mut all_passed, mut reported, mut results) = (true, 0, Vec::new());
        loop {
            for (place, value) in pending.by_ref().take(jobs - running.len()) {
                let mut inner = frame.child(&format!("{}[{place}]", node.segment));
                // One item's failure says nothing of the next, but that an interruption has been
                // reported.
                (inner.has_failed, inner.has_skipped) =
                    (had_failed || (!all_passed && self.is_cancelled(node)), had_skipped);
                inner.is_live &= jobs == 1;
                inner.iteration.push(place);
                self.give_item(node, steps, value, rows.is_text, &mut inner);
                let name = if frame.scope.is_some() { names.next(value) } else { String::new() };
                let opened = self.open_scope(node, &name, frame, &mut inner);
                running.push(self.run_item(node, steps, keep_going, opened, (place, inner)));
            }
            let Some((place, passed, inner)) = running.next().await else { break };
            all_passed &= passed;
            ended.insert(place, inner);
            while let Some(mut inner) = ended.remove(&reported) {
                self.absorb(&mut inner, frame);
                if each.store_as.is_some() {
                    results.push(inner.take_made().into());
                }
                reported += 1;
            }
        }
        self.close(node, all_passed, collect(results), frame)
    }

    async fn run_item(
        &self,
        node: &Node,
        steps: &[Node],
        keep_going: bool,
        opened: Result<(), Rejection>,
        (place, mut inner): (usize, Frame),
    ) -> (usize, bool, Frame) {
        let passed = match opened {
            Ok(()) => self.block(steps, keep_going, &mut inner).await,
            Err(fault) => {
                self.fail_late(node, fault, &mut inner);
                false
            }
        };
        (place, passed, inner)
    }

    /// The items, and how many of them run at once.
    fn begin_each(
        &self,
        node: &Node,
        each: &EachStep,
        from_file: Option<&Arc<Rows>>,
        frame: &Frame,
    ) -> Result<(Arc<Rows>, usize), Rejection> {
        let rows = match (&each.items, from_file) {
            (Items::List(list), _) => {
                let list = self.value(list, frame)?;
                let Some(items) = list.as_list() else {
                    let rejection =
                        Rejection::new(codes::ITEMS_INVALID, "`each` does not resolve to a list");
                    return Err(under(
                        &node.step,
                        "each",
                        rejection.given(self.scrubber().json(&list)),
                    ));
                };
                Arc::new(Rows { items: items.to_vec(), is_text: false })
            }
            (Items::File(_), rows) => rows.cloned().ok_or_else(|| {
                Rejection::new(codes::INTERNAL_ERROR, "a file of items was not read")
            })?,
        };
        let jobs = self.count(each.jobs.as_ref(), "jobs", node, frame)?;
        if jobs > MAX_JOBS {
            let rejection = Rejection::new(
                codes::INVALID_VALUE,
                format!("`jobs` is {jobs}, and may be up to {MAX_JOBS}"),
            );
            return Err(under(
                &node.step,
                "jobs",
                rejection.constraint(format!("1 to {MAX_JOBS}")).max(MAX_JOBS),
            ));
        }
        self.reserve(node, rows.items.len().saturating_sub(1))?;
        Ok((rows, jobs as usize))
    }

    /// An item is called by the first name that reads it: that of the `each`, or of one of its
    /// steps. Failing that, by its value. Neither changes when an item is inserted.
    fn give_item(
        &self,
        node: &Node,
        steps: &[Node],
        value: &Json,
        is_text: bool,
        inner: &mut Frame,
    ) {
        let item = Item { value: value.clone(), is_text, label: Arc::default() };
        inner.item = Some(item.clone());
        let mut names = [node].into_iter().chain(steps).filter_map(|node| node.step.name.as_ref());
        let name =
            names.find(|name| name.references().any(|reference| reference.source == Source::Item));
        let label = name.and_then(|name| self.masked_text(name, inner).ok());
        let label = label.unwrap_or_else(|| self.scrubber().json(value).to_text().into_owned());
        inner.item = Some(Item { label: shorten(label, MAX_LABEL).into(), ..item });
    }
}

/// Names items to the checkpoint by their values, so that a finished one is known again after the
/// list is edited.
#[derive(Default)]
struct ItemNames(HashMap<blake3::Hash, usize>);

impl ItemNames {
    fn next(&mut self, value: &Json) -> String {
        let digest = blake3::hash(value.fingerprint().as_bytes());
        let copies = self.0.entry(digest).or_default();
        *copies += 1;
        format!("{}-{copies}", &digest.to_hex()[..24])
    }
}
