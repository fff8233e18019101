//! Saves a phase's progress. Each entry is on disk before the step that it tells of is reported.

use std::sync::{Mutex, PoisonError};

use stepwell_runner::{Json, Object, Rejection};

use super::NewDecision;
use super::run::SavedRun;
use super::standing::{Standing, digest};
use super::store::Rows;
use crate::plan::{Node, span, walk};
use crate::replay::{Checkpoint, Decided, Finished};
use crate::state::State;

pub(super) struct Journal<'a> {
    run: &'a SavedRun<'a>,
    state: Mutex<State>,
    document: Mutex<Object>,
    standing: Standing,
}

impl<'a> Journal<'a> {
    pub fn open(run: &'a SavedRun<'a>, standing: Standing, document: Object) -> Result<Self, Rejection> {
        Ok(Self { run, state: run.open()?.into(), document: document.into(), standing })
    }

    fn phase_id(&self) -> &'a str {
        &self.run.phases()[self.standing.phase].id
    }

    fn position(&self, node: &Node) -> usize {
        node.index - span(&self.run.flow.plan.phases[self.standing.phase]).start
    }

    fn transact(&self, work: impl FnOnce(Rows<'_>) -> rusqlite::Result<()>) -> Result<(), Rejection> {
        self.run.transact(&mut self.state.lock().unwrap_or_else(PoisonError::into_inner), work)
    }
}

impl Checkpoint for Journal<'_> {
    fn is_finished(&self, _: &str, node: &Node) -> bool {
        self.position(node) < self.standing.finished
    }

    fn starting(&self, _: &str, node: &Node) -> Result<(), Rejection> {
        self.transact(|rows| rows.put_step(self.phase_id(), self.position(node), &digest(node), false))
    }

    fn finished(&self, _: &str, Finished { node, is_whole, keys, decisions }: Finished<'_>) -> Result<(), Rejection> {
        let (phase, mut document) = (self.phase_id(), self.document.lock().unwrap_or_else(PoisonError::into_inner));
        document.extend(keys.clone());
        self.transact(|rows| {
            for node in walk(std::slice::from_ref(node)).take(if is_whole { usize::MAX } else { 1 }) {
                rows.put_step(phase, self.position(node), &digest(node), true)?;
            }
            if !keys.is_empty() {
                rows.put_document(phase, Json::from(&*document).as_json())?;
            }
            for Decided { kind, subject, note } in decisions {
                rows.decide(
                    phase,
                    NewDecision { subject: subject.clone(), note: note.clone(), ..NewDecision::new(kind) },
                )?;
            }
            Ok(())
        })
    }

    fn failed(&self, _: &str, _: &Node) -> Result<(), Rejection> {
        self.transact(|rows| rows.forget_running_step())
    }
}
