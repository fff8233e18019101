//! A recording while one invocation holds it.
//!
//! The file and the saved state cannot change in one stroke. So a step's row is first made
//! conditional on the file, then the file is replaced, and then the row is settled. Whoever comes
//! after a crash settles it by the same rule.

use stepwell_runner::{Object, Rejection, Runner, Secret, codes, echo};

use super::file::FlowOnDisk;
use super::lock::Lock;
use super::secrets::Secrets;
use super::store::{Saved, SavedStep, Store};
use super::text::{FlowText, Written};
use crate::Interrupt;

pub(super) struct Session<'a> {
    file: &'a FlowOnDisk,
    store: Store,
    pub flow: FlowText,
    pub saved: Saved,
    pub secrets: Secrets,
    _lock: Lock,
}

/// How many of a flow's top-level steps are this one.
pub(super) fn copies(flow: &FlowText, step: &str) -> u32 {
    flow.steps().iter().filter(|each| each.to_string() == step).count() as u32
}

impl<'a> Session<'a> {
    pub(super) async fn resume(
        runner: &Runner,
        file: &'a FlowOnDisk,
        interrupt: &Interrupt,
    ) -> Result<Self, Rejection> {
        let not_started = || {
            Rejection::new(
                codes::RECORDING_NOT_STARTED,
                format!("`{}` is not being recorded", echo(&file.shown)),
            )
            .field("name")
        };
        let mut store = Store::open_existing(runner, &file.shown)?.ok_or_else(not_started)?;
        let lock = Lock::acquire(runner.project(), &file.shown, interrupt).await?;
        let mut saved = store.load()?.filter(|saved| saved.is_open).ok_or_else(not_started)?;
        let flow = file.read()?;
        for step in std::mem::take(&mut saved.steps) {
            match step.stands_if_copies {
                Some(needed) if copies(&flow, &step.step) < needed => store.forget(step.id)?,
                Some(_) => store.condition(step.id, None).map(|()| saved.steps.push(step))?,
                None => saved.steps.push(step),
            }
        }
        let secrets = Secrets::new(runner);
        store.restore_masks(&secrets.run)?;
        Ok(Self { file, store, flow, saved, secrets, _lock: lock })
    }

    /// Masks what a step passed to `mask`, from now on and in later invocations.
    pub(super) fn keep_masking(&mut self, values: &[Secret]) -> Result<(), Rejection> {
        for value in values {
            self.secrets.run.mask(value.expose());
        }
        self.store.save_masks(values, &self.secrets.run)
    }

    /// The flow's document after the steps so far, with its real values.
    pub(super) fn document(&mut self) -> Result<Object, Rejection> {
        let document = document(&self.saved.steps, &mut self.secrets)?;
        self.store.reseal(&self.secrets.run)?;
        Ok(document)
    }

    /// Appends a step that has run, with the keys that it laid over the document.
    pub(super) fn append(&mut self, step: &Written, keys: Object) -> Result<(), Rejection> {
        // The file may have been edited while the step ran.
        self.flow = self.file.read()?;
        let longer = self.flow.with_step(step).map_err(|rejection| self.file.mark(rejection))?;
        let line = step.to_string();
        let id =
            self.store.propose(&line, &self.secrets.seal(&keys.into()), copies(&longer, &line))?;
        self.file.write(&longer)?;
        self.flow = longer;
        // The step is recorded now: if this fails, the next invocation settles the row.
        let _ = self.store.condition(id, None);
        Ok(())
    }

    /// Takes back the last recorded step. Gives it, and whether the file still had it as it was
    /// recorded.
    pub(super) fn undo(&mut self) -> Result<(String, bool), Rejection> {
        let nothing = || {
            Rejection::new(codes::NOTHING_TO_UNDO, "this recording has no step of its own to undo")
        };
        let SavedStep { id, step, .. } = self.saved.steps.pop().ok_or_else(nothing)?;
        let (in_file, earlier) = (
            copies(&self.flow, &step),
            self.saved.steps.iter().filter(|it| it.step == step).count(),
        );
        let index = self
            .flow
            .steps()
            .iter()
            .rposition(|each| each.to_string() == step)
            .filter(|_| in_file as usize > earlier);
        if let Some(index) = index {
            let shorter =
                self.flow.without_step(index).map_err(|rejection| self.file.mark(rejection))?;
            self.store.condition(id, Some(in_file))?;
            self.file.write(&shorter)?;
            self.flow = shorter;
        }
        self.store.forget(id)?;
        Ok((step, index.is_some()))
    }

    pub(super) fn finish(&mut self) -> Result<(), Rejection> {
        self.store.finish()
    }
}

pub(super) fn document(steps: &[SavedStep], secrets: &mut Secrets) -> Result<Object, Rejection> {
    let mut document = Object::new();
    for step in steps {
        // A tool's server may hand back, in a later step, a secret that an earlier step gave it.
        secrets.meet(&step.step);
        document.extend(secrets.unseal(&step.keys)?.entries());
    }
    Ok(document)
}

/// Splits saved steps into those that the flow still has as they were recorded, and the rest.
pub(super) fn still_in(flow: &FlowText, steps: Vec<SavedStep>) -> (Vec<SavedStep>, Vec<SavedStep>) {
    let mut lines: Vec<_> = flow.steps().iter().map(Written::to_string).collect();
    let mut claim = |step: &SavedStep| {
        lines.iter().position(|line| *line == step.step).map(|at| lines.swap_remove(at))
    };
    steps.into_iter().partition(|step| claim(step).is_some())
}
