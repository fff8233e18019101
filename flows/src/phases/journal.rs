//! Saves a phase's progress. Each entry is on disk before the step that it tells of is reported.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use stepwell_runner::{Json, Object, Rejection};

use super::NewDecision;
use super::run::SavedRun;
use super::standing::{Standing, digest};
use super::store::Rows;
use crate::state::State;

pub(crate) struct Journal<'a> {
    run: &'a SavedRun<'a>,
    /// Never contended: the lock only lets a run's future move between threads.
    state: Mutex<State>,
    phase: usize,
    /// The index of the first step that an earlier process did not finish.
    pub resume_at: usize,
}

impl<'a> Journal<'a> {
    pub(super) fn open(run: &'a SavedRun<'a>, standing: Standing) -> Result<Self, Rejection> {
        let resume_at = run.flow.plan.phases[standing.phase].start + standing.finished;
        Ok(Self { run, state: run.open()?.into(), phase: standing.phase, resume_at })
    }

    pub fn phase_id(&self) -> &'a str {
        &self.run.phases()[self.phase].id
    }

    pub fn starting(&self, index: usize) -> Result<(), Rejection> {
        let (phase, position) = (self.phase_id(), index - self.first_step());
        self.transact(|rows| rows.put_step(phase, position, &digest(self.run.flow, index), false))
    }

    /// The steps, what they made of the document and what they decided are saved together or not at all.
    pub fn finished(
        &self,
        steps: Range<usize>,
        document: Option<&Object>,
        decision: Option<NewDecision>,
    ) -> Result<(), Rejection> {
        let (phase, first) = (self.phase_id(), self.first_step());
        self.transact(|rows| {
            for index in steps {
                rows.put_step(phase, index - first, &digest(self.run.flow, index), true)?;
            }
            document.map(|document| rows.put_document(phase, Json::from(document).as_json())).transpose()?;
            decision.map(|decision| rows.decide(phase, decision)).transpose().map(drop)
        })
    }

    /// The step's end is known and reported, so the next run may take it up without being told to.
    pub fn failed(&self) -> Result<(), Rejection> {
        self.transact(|rows| rows.forget_running_step())
    }

    fn transact(&self, work: impl FnOnce(Rows<'_>) -> rusqlite::Result<()>) -> Result<(), Rejection> {
        self.run.transact(&mut self.state.lock().unwrap_or_else(PoisonError::into_inner), work)
    }

    fn first_step(&self) -> usize {
        self.run.flow.plan.phases[self.phase].start
    }
}
