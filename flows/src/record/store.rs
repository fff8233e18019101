//! One recording's rows in the saved state.

use rusqlite::{OptionalExtension, params};
use stepwell_runner::{Rejection, Run, Runner, Secret};

use super::secrets::Sealed;
use crate::state::{State, forget_masks, reseal, restore_masks, save_masks};

pub(super) struct Store {
    state: State,
    flow: String,
}

pub(super) struct Saved {
    pub is_open: bool,
    pub input: Sealed,
    /// In the order in which they ran.
    pub steps: Vec<SavedStep>,
}

pub(super) struct SavedStep {
    pub id: i64,
    pub step: String,
    pub keys: Sealed,
    pub stands_if_copies: Option<u32>,
}

impl Store {
    pub(super) fn open(runner: &Runner, flow: &str) -> Result<Self, Rejection> {
        Ok(Self { state: State::open(runner)?, flow: flow.to_owned() })
    }

    pub(super) fn open_existing(runner: &Runner, flow: &str) -> Result<Option<Self>, Rejection> {
        Ok(State::open_existing(runner)?.map(|state| Self { state, flow: flow.to_owned() }))
    }

    pub(super) fn load(&mut self) -> Result<Option<Saved>, Rejection> {
        self.state.transact(|db| {
            let mut rows = db.prepare(
                "SELECT id, step, keys_masked, keys_real, stands_if_copies FROM recorded_steps WHERE flow = ? ORDER BY id",
            )?;
            let steps = rows.query_map([&self.flow], |row| {
                let keys = Sealed { masked: row.get(2)?, real: row.get(3)? };
                Ok(SavedStep { id: row.get(0)?, step: row.get(1)?, keys, stands_if_copies: row.get(4)? })
            })?;
            let steps = steps.collect::<Result<_, _>>()?;
            let query = "SELECT is_open, input_masked, input_real FROM recordings WHERE flow = ?";
            db.query_row(query, [&self.flow], |row| {
                Ok(Saved { is_open: row.get(0)?, input: Sealed { masked: row.get(1)?, real: row.get(2)? }, steps })
            })
            .optional()
        })
    }

    /// Seals any secret of `run` that an earlier process saved as it was.
    pub(super) fn reseal(&mut self, run: &Run) -> Result<(), Rejection> {
        self.state.transact(|db| reseal(db, Some(&self.flow), run))
    }

    /// Has `run` mask what the recording's scripts passed to `mask`.
    pub(super) fn restore_masks(&mut self, run: &Run) -> Result<(), Rejection> {
        self.state.transact(|db| restore_masks(db, &self.flow, run))
    }

    pub(super) fn save_masks(&mut self, values: &[Secret], run: &Run) -> Result<(), Rejection> {
        self.state.transact(|db| save_masks(db, &self.flow, values, run))
    }

    pub(super) fn forget_masks(&mut self) -> Result<(), Rejection> {
        self.state.transact(|db| forget_masks(db, &self.flow))
    }

    /// Opens the recording with this input, and forgets these of its steps.
    pub(super) fn begin(&mut self, input: &Sealed, forgotten: &[i64]) -> Result<(), Rejection> {
        self.state.transact(|db| {
            db.execute(
                "INSERT INTO recordings VALUES (?1, 1, ?2, ?3)
                 ON CONFLICT DO UPDATE SET is_open = 1, input_masked = ?2, input_real = ?3",
                params![self.flow, input.masked, input.real],
            )?;
            forgotten.iter().try_for_each(|id| {
                db.execute("DELETE FROM recorded_steps WHERE id = ?", [id]).map(drop)
            })
        })
    }

    pub(super) fn finish(&mut self) -> Result<(), Rejection> {
        self.state.transact(|db| {
            db.execute("UPDATE recordings SET is_open = 0 WHERE flow = ?", [&self.flow]).map(drop)
        })
    }

    /// Adds a step that stands only once the file has `copies` of it.
    pub(super) fn propose(
        &mut self,
        step: &str,
        keys: &Sealed,
        copies: u32,
    ) -> Result<i64, Rejection> {
        self.state.transact(|db| {
            let row = params![self.flow, step, keys.masked, keys.real, copies];
            db.execute("INSERT INTO recorded_steps VALUES (NULL, ?, ?, ?, ?, ?)", row)?;
            Ok(db.last_insert_rowid())
        })
    }

    /// Makes a step stand only while the file has `copies` of it or, given nothing, for good.
    pub(super) fn condition(&mut self, id: i64, copies: Option<u32>) -> Result<(), Rejection> {
        let update = "UPDATE recorded_steps SET stands_if_copies = ? WHERE id = ?";
        self.state.transact(|db| db.execute(update, params![copies, id]).map(drop))
    }

    pub(super) fn forget(&mut self, id: i64) -> Result<(), Rejection> {
        self.state
            .transact(|db| db.execute("DELETE FROM recorded_steps WHERE id = ?", [id]).map(drop))
    }
}
