//! Saves a phase's progress. Each entry is on disk before the step that it tells of is reported.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use stepwell_runner::{Json, Object, Rejection, Run};

use super::NewDecision;
use super::run::SavedRun;
use super::standing::digest;
use super::store::{Rows, SavedPhase};
use crate::plan::{Node, span, walk};
use crate::replay::{Checkpoint, Decided, Finished, inner_scope};
use crate::state::{State, save_masks, seal, unseal};

pub(super) struct Journal<'a> {
    saved_run: &'a SavedRun<'a>,
    /// It knows the secrets to seal.
    run: Run,
    state: Mutex<State>,
    phase: &'a str,
    /// The index of the phase's first step.
    first: usize,
    /// What earlier processes did in the phase.
    past: SavedPhase,
    /// How many of the run's masked values are saved.
    masks_saved: AtomicUsize,
}

impl<'a> Journal<'a> {
    pub fn open(
        saved_run: &'a SavedRun<'a>,
        run: &Run,
        phase: usize,
        past: SavedPhase,
    ) -> Result<Self, Rejection> {
        Ok(Self {
            saved_run,
            run: run.clone(),
            state: saved_run.open()?.into(),
            phase: &saved_run.phases()[phase].id,
            first: span(&saved_run.flow.plan.phases[phase]).start,
            past,
            masks_saved: AtomicUsize::new(0),
        })
    }

    fn transact<T>(
        &self,
        work: impl FnOnce(&Rows<'_>) -> rusqlite::Result<T>,
    ) -> Result<T, Rejection> {
        self.saved_run
            .transact(&mut self.state.lock().unwrap_or_else(PoisonError::into_inner), |rows| {
                work(&rows)
            })
    }

    fn write(&self, work: impl FnOnce(&Rows<'_>) -> rusqlite::Result<()>) -> Result<(), Rejection> {
        let masked = self.run.masked_values();
        self.transact(|rows| {
            rows.enter(self.phase)?;
            rows.note_alive()?;
            save_masks(
                rows.db,
                rows.run,
                &masked[self.masks_saved.load(Ordering::Relaxed)..],
                &self.run,
            )?;
            work(rows)
        })?;
        self.masks_saved.store(masked.len(), Ordering::Relaxed);
        Ok(())
    }
}

impl Checkpoint for Journal<'_> {
    fn is_finished(&self, scope: &str, node: &Node) -> bool {
        let position = node.index - self.first;
        match scope {
            "" => position < self.past.finished.len(),
            _ => self.past.scopes.get(scope).is_some_and(|steps| steps.contains_key(&position)),
        }
    }

    fn keys(&self, scope: &str) -> Result<Object, Rejection> {
        if !self.past.scopes.contains_key(scope) {
            return Ok(Object::new());
        }
        unseal_keys(&self.transact(|rows| rows.keys(scope))?, &self.run)
    }

    fn starting(&self, scope: &str, node: &Node) -> Result<(), Rejection> {
        self.write(|rows| {
            rows.put_step(self.phase, scope, node.index - self.first, &digest(node), false)
        })
    }

    fn finished(&self, scope: &str, finished: Finished<'_>) -> Result<(), Rejection> {
        let Finished { node, is_whole, has_skipped, keys, decisions } = finished;
        self.write(|rows| {
            for node in walk(std::slice::from_ref(node)).take(if is_whole { usize::MAX } else { 1 })
            {
                rows.put_step(self.phase, scope, node.index - self.first, &digest(node), true)?;
            }
            if node.stands_apart() {
                rows.forget_scopes(self.phase, &inner_scope(scope, node, ""))?;
            }
            if has_skipped {
                rows.set_has_skipped(self.phase)?;
            }
            for (key, value) in keys {
                let key = seal(Json::from(key.as_str()).as_json(), &self.run);
                rows.put_key(self.phase, scope, &key, &seal(value.as_json(), &self.run))?;
            }
            for Decided { kind, subject, note } in decisions {
                let decision = NewDecision {
                    subject: subject.clone(),
                    note: note.clone(),
                    ..NewDecision::new(kind)
                };
                rows.decide(self.phase, decision, None)?;
            }
            Ok(())
        })
    }

    fn failed(&self, scope: &str, node: &Node) -> Result<(), Rejection> {
        self.write(|rows| rows.forget_step(self.phase, scope, node.index - self.first))
    }

    fn undoing(&self) -> Result<(), Rejection> {
        self.transact(|rows| rows.set_undone(true))
    }
}

/// What [`Rows::keys`] gave, as a document.
pub(super) fn unseal_keys(keys: &[(String, String)], run: &Run) -> Result<Object, Rejection> {
    keys.iter()
        .map(|(key, value)| Ok((unseal(key, run)?.to_text().into_owned(), unseal(value, run)?)))
        .collect()
}
