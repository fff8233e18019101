//! Brings a database of an earlier format up to this one, inside the caller's transaction.

use rusqlite::types::Type;
use rusqlite::{Error, Result, Transaction, params};
use stepwell_runner::{Json, Run};

use super::reseal;

pub(super) const SCHEMA: &str = include_str!("schema.sql");

/// Format 1 saved a whole document for each phase, and knew nothing of scopes, approved files or
/// skipped steps.
const ALTER_PHASES: &str = "
ALTER TABLE phase_runs ADD undone INTEGER NOT NULL DEFAULT 0;
UPDATE phase_runs SET undone = cleaned;
ALTER TABLE phase_progress ADD has_skipped INTEGER NOT NULL DEFAULT 0;
UPDATE phase_progress SET has_skipped = 1;
ALTER TABLE phase_decisions ADD artifacts TEXT;
ALTER TABLE phase_decisions ADD withdrawn_because TEXT;
ALTER TABLE phase_steps RENAME TO old_steps;
";

const MOVE_STEPS: &str = "
INSERT INTO phase_steps SELECT run, phase, '', position, digest, finished FROM old_steps;
DROP TABLE old_steps;
ALTER TABLE phase_progress DROP COLUMN document;
";

/// `run` gives the secrets to seal.
pub(super) fn from_format_1(db: &Transaction<'_>, run: &Run) -> Result<()> {
    // Format 1 made the tables of phases only when it first needed them.
    let has_phases = db.table_exists(None::<&str>, "phase_runs")?;
    if has_phases {
        db.execute_batch(ALTER_PHASES)?;
    }
    db.execute_batch(SCHEMA)?;
    if has_phases {
        split_documents(db)?;
        db.execute_batch(MOVE_STEPS)?;
    }
    reseal(db, None, run)
}

fn split_documents(db: &Transaction<'_>) -> Result<()> {
    let mut documents =
        db.prepare("SELECT run, phase, document FROM phase_progress WHERE document NOT NULL")?;
    let mut insert = db.prepare(
        "INSERT INTO phase_keys (run, phase, scope, key, value) VALUES (?, ?, '', ?, ?)",
    )?;
    for row in documents.query_map([], |row| <(String, String, String)>::try_from(row))? {
        let (run, phase, document) = row?;
        let document: Json = serde_json::from_str(&document)
            .map_err(|error| Error::FromSqlConversionFailure(2, Type::Text, error.into()))?;
        for (key, value) in document.entries() {
            insert.execute(params![run, phase, Json::from(key).as_json(), value.as_json()])?;
        }
    }
    Ok(())
}
