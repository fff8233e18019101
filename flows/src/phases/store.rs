//! The tables of saved runs. Each function works inside its caller's transaction.

use rusqlite::{OptionalExtension, Result, Transaction, params};

use super::model::{APPROVED, SKIPPED};
use super::{Decision, NewDecision};

/// `run` is the flow's path and the run's id. A phase has a row once something has happened in it, and `document` is
/// the document as that phase left it, if it changed it.
pub(super) const SCHEMA: &str = "
CREATE TABLE IF NOT EXISTS phase_runs (
    run TEXT PRIMARY KEY, input TEXT, cleaned INTEGER NOT NULL DEFAULT 0, rolling_back_to TEXT);
CREATE TABLE IF NOT EXISTS phase_progress (
    run TEXT NOT NULL, phase TEXT NOT NULL, position INTEGER NOT NULL, passed INTEGER NOT NULL DEFAULT 0, document TEXT,
    PRIMARY KEY (run, phase));
CREATE TABLE IF NOT EXISTS phase_steps (
    run TEXT NOT NULL, phase TEXT NOT NULL, position INTEGER NOT NULL, digest TEXT NOT NULL, finished INTEGER NOT NULL,
    PRIMARY KEY (run, phase, position),
    FOREIGN KEY (run, phase) REFERENCES phase_progress ON DELETE CASCADE);
CREATE TABLE IF NOT EXISTS phase_decisions (
    id INTEGER PRIMARY KEY, run TEXT NOT NULL, phase TEXT NOT NULL, type TEXT NOT NULL, subject TEXT, note TEXT,
    reviewer TEXT, decided_at TEXT NOT NULL, withdrawn_at TEXT);
CREATE INDEX IF NOT EXISTS phase_decisions_of_run ON phase_decisions (run);
";

/// What has happened in one run.
#[derive(Default)]
pub(super) struct Saved {
    pub input: Option<String>,
    /// Whether cleanup has passed since the run passed its last phase.
    pub cleaned: bool,
    /// The target of a rollback whose artifacts may not all be deleted yet.
    pub rolling_back_to: Option<String>,
    /// In the order in which they were entered.
    pub phases: Vec<SavedPhase>,
    /// Oldest first, withdrawn ones too.
    pub decisions: Vec<Decision>,
}

pub(super) struct SavedPhase {
    pub id: String,
    pub passed: bool,
    /// The digests of its finished steps.
    pub finished: Vec<String>,
    /// The digest of a step that began and never reported.
    pub running: Option<String>,
}

impl Saved {
    pub fn in_force(&self) -> Vec<&Decision> {
        self.decisions.iter().filter(|decision| decision.withdrawn_at.is_none()).collect()
    }
}

/// One run's rows.
pub(super) struct Rows<'a> {
    pub db: &'a Transaction<'a>,
    pub run: &'a str,
}

impl Rows<'_> {
    pub fn load(&self) -> Result<Saved> {
        let Self { db, run } = *self;
        let head = "SELECT input, cleaned, rolling_back_to FROM phase_runs WHERE run = ?";
        let (input, cleaned, rolling_back_to) =
            db.query_row(head, [run], |row| row.try_into()).optional()?.unwrap_or_default();

        let mut phases = Vec::new();
        let mut entered = db.prepare("SELECT phase, passed FROM phase_progress WHERE run = ? ORDER BY position")?;
        let mut steps =
            db.prepare("SELECT digest, finished FROM phase_steps WHERE run = ? AND phase = ? ORDER BY position")?;
        for found in entered.query_map([run], |row| row.try_into())? {
            let (id, passed) = found?;
            let mut phase = SavedPhase { id, passed, finished: Vec::new(), running: None };
            for step in steps.query_map([run, &*phase.id], |row| row.try_into())? {
                match step? {
                    (digest, true) => phase.finished.push(digest),
                    (digest, false) => phase.running = Some(digest),
                }
            }
            phases.push(phase);
        }

        let mut decided = db.prepare(
            "SELECT type, phase, subject, note, reviewer, decided_at, withdrawn_at FROM phase_decisions \
             WHERE run = ? ORDER BY id",
        )?;
        let decisions = decided.query_map([run], |row| {
            let (kind, phase, subject, note, reviewer, decided_at, withdrawn_at) = row.try_into()?;
            Ok(Decision { kind, phase, subject, note, reviewer, decided_at, withdrawn_at })
        })?;
        Ok(Saved { input, cleaned, rolling_back_to, phases, decisions: decisions.collect::<Result<_>>()? })
    }

    /// The document as JSON text, if any step has changed it.
    pub fn document(&self) -> Result<Option<String>> {
        let latest =
            "SELECT document FROM phase_progress WHERE run = ? AND document IS NOT NULL ORDER BY position DESC";
        self.db.query_row(latest, [self.run], |row| row.get(0)).optional()
    }

    pub fn set_input(&self, input: &str) -> Result<()> {
        self.set("input", input)
    }

    pub fn set_cleaned(&self, cleaned: bool) -> Result<()> {
        self.set("cleaned", cleaned)
    }

    pub fn set_rolling_back_to(&self, phase: Option<&str>) -> Result<()> {
        self.set("rolling_back_to", phase)
    }

    fn set(&self, column: &'static str, value: impl rusqlite::ToSql) -> Result<()> {
        let upsert =
            format!("INSERT INTO phase_runs (run, {column}) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET {column} = ?2");
        self.change(&upsert, params![self.run, value])
    }

    /// Gives the phase its row, after those that have one.
    fn enter(&self, phase: &str) -> Result<()> {
        self.change(
            "INSERT OR IGNORE INTO phase_progress (run, phase, position) \
             SELECT ?1, ?2, count(*) FROM phase_progress WHERE run = ?1",
            [self.run, phase],
        )
    }

    pub fn pass(&self, phase: &str) -> Result<()> {
        self.enter(phase)?;
        self.set_cleaned(false)?;
        self.change("UPDATE phase_progress SET passed = 1 WHERE run = ? AND phase = ?", [self.run, phase])
    }

    pub fn put_step(&self, phase: &str, position: usize, digest: &str, finished: bool) -> Result<()> {
        self.enter(phase)?;
        let row = params![self.run, phase, position as i64, digest, finished];
        self.change("INSERT OR REPLACE INTO phase_steps VALUES (?, ?, ?, ?, ?)", row)
    }

    pub fn forget_running_step(&self) -> Result<()> {
        self.change("DELETE FROM phase_steps WHERE run = ? AND NOT finished", [self.run])
    }

    pub fn put_document(&self, phase: &str, document: &str) -> Result<()> {
        self.change("UPDATE phase_progress SET document = ? WHERE run = ? AND phase = ?", [document, self.run, phase])
    }

    pub fn decide(&self, phase: &str, decision: NewDecision) -> Result<Decision> {
        let NewDecision { kind, subject, note, reviewer } = decision;
        let decided_at = now();
        self.enter(phase)?;
        self.change(
            "INSERT INTO phase_decisions (run, phase, type, subject, note, reviewer, decided_at) VALUES (?, ?, ?, ?, ?, ?, ?)",
            params![self.run, phase, kind, subject, note, reviewer, decided_at],
        )?;
        Ok(Decision { kind, phase: phase.to_owned(), subject, note, reviewer, decided_at, withdrawn_at: None })
    }

    /// Forgets the phases after the one at `position`, reopens that one, and withdraws what a rollback withdraws.
    pub fn roll_back(&self, position: usize, phase: &str) -> Result<()> {
        let (run, position) = (self.run, position as i64);
        self.change("DELETE FROM phase_progress WHERE run = ? AND position > ?", params![run, position])?;
        self.change("UPDATE phase_progress SET passed = 0 WHERE run = ? AND phase = ?", [run, phase])?;
        self.change(
            "UPDATE phase_decisions SET withdrawn_at = ?1 WHERE run = ?2 AND withdrawn_at IS NULL AND \
             (phase NOT IN (SELECT phase FROM phase_progress WHERE run = ?2) OR (phase = ?3 AND type IN (?4, ?5)))",
            [&*now(), run, phase, APPROVED, SKIPPED],
        )?;
        self.set_rolling_back_to(Some(phase))
    }

    /// Forgets all but the history of decisions.
    pub fn restart(&self) -> Result<()> {
        self.change("DELETE FROM phase_progress WHERE run = ?", [self.run])?;
        self.change("DELETE FROM phase_runs WHERE run = ?", [self.run])?;
        self.change(
            "UPDATE phase_decisions SET withdrawn_at = ? WHERE run = ? AND withdrawn_at IS NULL",
            [&*now(), self.run],
        )
    }

    fn change(&self, sql: &str, values: impl rusqlite::Params) -> Result<()> {
        self.db.execute(sql, values).map(drop)
    }
}

fn now() -> String {
    format!("{:.3}", jiff::Timestamp::now())
}
