//! What scripts have passed to `mask`. A saved document holds such values, so a later process must
//! mask them too.

use rusqlite::{Result, Transaction};
use stepwell_runner::{Json, Run, Secret};

use super::{seal, unseal};

/// `owner` is a run or a recording.
pub(crate) fn save_masks(
    db: &Transaction<'_>,
    owner: &str,
    values: &[Secret],
    run: &Run,
) -> Result<()> {
    for value in values {
        let sealed = seal(Json::from(value.expose()).as_json(), run);
        db.execute("INSERT OR IGNORE INTO masked_values VALUES (?, ?)", [owner, &sealed])?;
    }
    Ok(())
}

/// Has `run` mask them.
pub(crate) fn restore_masks(db: &Transaction<'_>, owner: &str, run: &Run) -> Result<()> {
    let mut saved = db.prepare("SELECT value FROM masked_values WHERE owner = ? ORDER BY rowid")?;
    for sealed in saved.query_map([owner], |row| row.get::<_, String>(0))? {
        // A value that cannot be rebuilt here cannot turn up in the document either.
        if let Ok(value) = unseal(&sealed?, run) {
            run.mask(&value.to_text());
        }
    }
    Ok(())
}

pub(crate) fn forget_masks(db: &Transaction<'_>, owner: &str) -> Result<()> {
    db.execute("DELETE FROM masked_values WHERE owner = ?", [owner]).map(drop)
}
