//! The tables of saved runs. Each function works inside its caller's transaction.

use std::collections::{BTreeMap, HashMap};

use rusqlite::{OptionalExtension, Result, Transaction, params};

use super::{Decision, NewDecision};
use crate::model::{APPROVED, SKIPPED};
use crate::state::forget_masks;

/// What has happened in one run. `state/schema.sql` says what each field means.
#[derive(Default)]
pub(super) struct Saved {
    pub input: Option<String>,
    pub cleaned: bool,
    pub undone: bool,
    pub rolling_back_to: Option<String>,
    /// In the order in which they were entered.
    pub phases: Vec<SavedPhase>,
    /// Oldest first, withdrawn ones too.
    pub decisions: Vec<Decision>,
}

#[derive(Default)]
pub(super) struct SavedPhase {
    pub id: String,
    pub passed: bool,
    pub has_skipped: bool,
    /// The digests of its finished steps, from the first.
    pub finished: Vec<String>,
    /// The same by position, for each scope within the next step.
    pub scopes: HashMap<String, BTreeMap<usize, String>>,
    /// The same for the steps that began and never reported.
    pub running: BTreeMap<usize, String>,
}

/// One run's rows.
pub(super) struct Rows<'a> {
    pub db: &'a Transaction<'a>,
    pub run: &'a str,
}

impl Rows<'_> {
    pub fn load(&self) -> Result<Saved> {
        let Self { db, run } = *self;
        let head = "SELECT input, cleaned, undone, rolling_back_to FROM phase_runs WHERE run = ?";
        let (input, cleaned, undone, rolling_back_to) =
            db.query_row(head, [run], |row| row.try_into()).optional()?.unwrap_or_default();
        let entered =
            "SELECT phase, passed, has_skipped FROM phase_progress WHERE run = ? ORDER BY position";
        let steps = "SELECT scope, position, digest, finished FROM phase_steps WHERE run = ? AND phase = ? ORDER BY position";
        let mut phases = Vec::new();
        for (id, passed, has_skipped) in self.select(entered, [run])? {
            let mut phase = SavedPhase { id, passed, has_skipped, ..SavedPhase::default() };
            for (scope, position, digest, finished) in
                self.select::<(String, u32, _, _)>(steps, [run, &*phase.id])?
            {
                match finished {
                    true if scope.is_empty() => phase.finished.push(digest),
                    true => {
                        _ = phase.scopes.entry(scope).or_default().insert(position as usize, digest)
                    }
                    false => _ = phase.running.insert(position as usize, digest),
                }
            }
            phases.push(phase);
        }
        Ok(Saved { input, cleaned, undone, rolling_back_to, phases, decisions: self.decisions()? })
    }

    pub fn decisions(&self) -> Result<Vec<Decision>> {
        let query = "SELECT type, phase, subject, note, reviewer, decided_at, withdrawn_at, withdrawn_because \
                     FROM phase_decisions WHERE run = ? ORDER BY id";
        let decision = |(
            kind,
            phase,
            subject,
            note,
            reviewer,
            decided_at,
            withdrawn_at,
            withdrawn_because,
        )| Decision {
            kind,
            phase,
            subject,
            note,
            reviewer,
            decided_at,
            withdrawn_at,
            withdrawn_because,
        };
        Ok(self.select(query, [self.run])?.into_iter().map(decision).collect())
    }

    /// The sealed keys and values that were laid over a scope's document, in order.
    pub fn keys(&self, scope: &str) -> Result<Vec<(String, String)>> {
        // The join's order is fixed, so that each phase's keys are found through their index.
        let query = "SELECT key, value FROM phase_progress CROSS JOIN phase_keys USING (run, phase) \
                     WHERE run = ? AND scope = ? ORDER BY position, id";
        self.select(query, [self.run, scope])
    }

    pub fn set_input(&self, input: &str) -> Result<()> {
        self.set("input", input)
    }

    pub fn set_cleaned(&self, cleaned: bool) -> Result<()> {
        self.set("cleaned", cleaned)
    }

    pub fn set_undone(&self, undone: bool) -> Result<()> {
        self.set("undone", undone)
    }

    pub fn set_rolling_back_to(&self, phase: Option<&str>) -> Result<()> {
        self.set("rolling_back_to", phase)
    }

    fn set(&self, column: &'static str, value: impl rusqlite::ToSql) -> Result<()> {
        let upsert = format!(
            "INSERT INTO phase_runs (run, {column}) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET {column} = ?2"
        );
        self.change(&upsert, params![self.run, value])
    }

    /// Gives the phase its row, after those that have one.
    pub fn enter(&self, phase: &str) -> Result<()> {
        self.change(
            "INSERT INTO phase_progress (run, phase, position) \
             SELECT ?1, ?2, (SELECT count(*) FROM phase_progress WHERE run = ?1) \
             WHERE NOT EXISTS (SELECT 1 FROM phase_progress WHERE run = ?1 AND phase = ?2)",
            [self.run, phase],
        )
    }

    pub fn pass(&self, phase: &str) -> Result<()> {
        self.enter(phase)?;
        self.set_cleaned(false)?;
        self.change(
            "UPDATE phase_progress SET passed = 1 WHERE run = ? AND phase = ?",
            [self.run, phase],
        )
    }

    pub fn set_has_skipped(&self, phase: &str) -> Result<()> {
        self.change(
            "UPDATE phase_progress SET has_skipped = 1 WHERE run = ? AND phase = ?",
            [self.run, phase],
        )
    }

    pub fn put_step(
        &self,
        phase: &str,
        scope: &str,
        position: usize,
        digest: &str,
        finished: bool,
    ) -> Result<()> {
        let row = params![self.run, phase, scope, position as i64, digest, finished];
        self.change("INSERT OR REPLACE INTO phase_steps VALUES (?, ?, ?, ?, ?, ?)", row)
    }

    pub fn forget_step(&self, phase: &str, scope: &str, position: usize) -> Result<()> {
        let row = params![self.run, phase, scope, position as i64];
        self.change(
            "DELETE FROM phase_steps WHERE run = ? AND phase = ? AND scope = ? AND position = ?",
            row,
        )
    }

    pub fn forget_running_steps(&self) -> Result<()> {
        self.change("DELETE FROM phase_steps WHERE run = ? AND NOT finished", [self.run])
    }

    /// Forgets every scope whose name begins with `start`. Names are ASCII, and have no character
    /// after `~`.
    pub fn forget_scopes(&self, phase: &str, start: &str) -> Result<()> {
        for table in ["phase_steps", "phase_keys"] {
            let delete = format!(
                "DELETE FROM {table} WHERE run = ?1 AND phase = ?2 AND scope >= ?3 AND scope < ?3 || '~'"
            );
            self.change(&delete, [self.run, phase, start])?;
        }
        Ok(())
    }

    pub fn put_key(&self, phase: &str, scope: &str, key: &str, value: &str) -> Result<()> {
        self.change(
            "INSERT INTO phase_keys (run, phase, scope, key, value) VALUES (?, ?, ?, ?, ?) \
             ON CONFLICT DO UPDATE SET value = excluded.value",
            [self.run, phase, scope, key, value],
        )
    }

    /// `artifacts` ties an approval to what it approves.
    pub fn decide(
        &self,
        phase: &str,
        decision: NewDecision,
        artifacts: Option<String>,
    ) -> Result<Decision> {
        let NewDecision { kind, subject, note, reviewer } = decision;
        let decided_at = now();
        self.enter(phase)?;
        self.change(
            "INSERT INTO phase_decisions (run, phase, type, subject, note, reviewer, decided_at, artifacts) \
             VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            params![self.run, phase, kind, subject, note, reviewer, decided_at, artifacts],
        )?;
        let phase = phase.to_owned();
        Ok(Decision {
            kind,
            phase,
            subject,
            note,
            reviewer,
            decided_at,
            withdrawn_at: None,
            withdrawn_because: None,
        })
    }

    /// Forgets the phases after the one at `position`, reopens that one, and withdraws what a
    /// rollback withdraws.
    pub fn roll_back(&self, position: usize, phase: &str) -> Result<()> {
        let (run, position) = (self.run, position as i64);
        self.change(
            "DELETE FROM phase_progress WHERE run = ? AND position > ?",
            params![run, position],
        )?;
        self.change(
            "UPDATE phase_progress SET passed = 0 WHERE run = ? AND phase = ?",
            [run, phase],
        )?;
        self.change(
            "UPDATE phase_decisions SET withdrawn_at = ?1 WHERE run = ?2 AND withdrawn_at IS NULL AND \
             (phase NOT IN (SELECT phase FROM phase_progress WHERE run = ?2) OR (phase = ?3 AND type IN (?4, ?5)))",
            [&*now(), run, phase, APPROVED, SKIPPED],
        )?;
        self.set_rolling_back_to(Some(phase))
    }

    /// Forgets all but the history of decisions, and which files the run made.
    pub fn restart(&self) -> Result<()> {
        self.change("DELETE FROM phase_progress WHERE run = ?", [self.run])?;
        forget_masks(self.db, self.run)?;
        self.change("DELETE FROM phase_runs WHERE run = ?", [self.run])?;
        self.change(
            "UPDATE phase_decisions SET withdrawn_at = ? WHERE run = ? AND withdrawn_at IS NULL",
            [&*now(), self.run],
        )
    }

    pub fn change(&self, sql: &str, values: impl rusqlite::Params) -> Result<()> {
        self.db.execute(sql, values).map(drop)
    }

    /// Each row as a tuple.
    pub fn select<T>(&self, sql: &str, values: impl rusqlite::Params) -> Result<Vec<T>>
    where
        T: for<'r> TryFrom<&'r rusqlite::Row<'r>, Error = rusqlite::Error>,
    {
        self.db.prepare(sql)?.query_map(values, |row| row.try_into())?.collect()
    }
}

pub(super) fn now() -> String {
    format!("{:.3}", jiff::Timestamp::now())
}
