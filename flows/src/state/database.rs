//! Opening the database, and changing it all or not at all.

use std::fs::{DirBuilder, File};
use std::io;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::{Connection, Transaction, TransactionBehavior};
use stepwell_runner::{CancellationToken, Rejection, Runner, codes};

use super::migrate::{self, SCHEMA};

/// Relative to the project.
pub(crate) const FOLDER: &str = ".stepwell/state";
const FILE: &str = "state.db";

/// SQLite's `user_version`. Raise it when an earlier release would misread what this one writes.
const FORMAT: i64 = 2;

/// No transaction spans a step, so another process holds the lock only for moments.
const LOCK_WAIT: Duration = Duration::from_secs(30);

/// An open database. Its calls block.
pub(crate) struct State {
    connection: Connection,
    path: PathBuf,
}

impl State {
    /// Opens the state, making it if need be, or migrating it.
    pub(crate) fn open(runner: &Runner) -> Result<Self, Rejection> {
        let path = private_folder(runner.project())?.join(FILE);
        // SQLite would make it readable by all, and gives its journal the same mode. An existing
        // file is left unopened, since closing any descriptor of it drops the locks that this
        // process holds on it.
        match File::options().write(true).create_new(true).mode(0o600).open(&path) {
            Err(error) if error.kind() != io::ErrorKind::AlreadyExists => {
                return Err(Rejection::io("create", &path, &error));
            }
            made => drop(made),
        }
        let connection = Connection::open(&path).map_err(|error| unusable(&path, &error))?;
        // Deleted rows are overwritten, since a document may hold secrets. A commit is the removal
        // of the journal, which a power cut can undo unless the folder is synced too, as `EXTRA`
        // does.
        let settings =
            "PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA synchronous = EXTRA";
        let set =
            connection.busy_timeout(LOCK_WAIT).and_then(|()| connection.execute_batch(settings));
        set.map_err(|error| unusable(&path, &error))?;

        let mut state = Self { connection, path };
        let format = state.transact(|db| {
            let format = db.pragma_query_value(None, "user_version", |row| row.get::<_, i64>(0))?;
            match format {
                FORMAT.. => return Ok(format),
                1 => migrate::from_format_1(db, &runner.begin(CancellationToken::new()))?,
                _ => db.execute_batch(SCHEMA)?,
            }
            db.pragma_update(None, "user_version", FORMAT).map(|()| FORMAT)
        })?;
        if format > FORMAT {
            let message = format!(
                "{FOLDER}/{FILE} has format {format}, and this release reads up to format {FORMAT}"
            );
            return Err(Rejection::new(codes::STATE_TOO_NEW, message)
                .file(&state.path)
                .given(format));
        }
        Ok(state)
    }

    /// As [`State::open`], but a project that has no state is left without one.
    pub(crate) fn open_existing(runner: &Runner) -> Result<Option<Self>, Rejection> {
        runner.project().join(FOLDER).join(FILE).exists().then(|| Self::open(runner)).transpose()
    }

    /// Does `work` with every other writer shut out, and keeps its changes only if it succeeds.
    pub(crate) fn transact<T>(
        &mut self,
        work: impl FnOnce(&Transaction) -> rusqlite::Result<T>,
    ) -> Result<T, Rejection> {
        let done = self
            .connection
            .transaction_with_behavior(TransactionBehavior::Immediate)
            .and_then(|db| {
                let value = work(&db)?;
                db.commit().map(|()| value)
            });
        done.map_err(|error| unusable(&self.path, &error))
    }
}

fn unusable(path: &Path, error: &rusqlite::Error) -> Rejection {
    Rejection::new(codes::STATE_UNUSABLE, format!("cannot use {FOLDER}/{FILE}: {error}")).file(path)
}

/// The state's folder, made if need be. Lock files belong here too.
pub(crate) fn private_folder(project: &Path) -> Result<PathBuf, Rejection> {
    let folder = project.join(FOLDER);
    let make = || {
        // Its parent holds flows, which are shared, so that one gets the usual mode.
        std::fs::create_dir_all(folder.parent().unwrap_or(project))?;
        DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
        let ignore = folder.join(".gitignore");
        if ignore.metadata().is_ok_and(|found| found.len() > 0) {
            Ok(())
        } else {
            std::fs::write(ignore, "*\n")
        }
    };
    make().map_err(|error| Rejection::io("create", &folder, &error))?;
    Ok(folder)
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::MetadataExt;

    use super::*;

    fn runner(project: &tempfile::TempDir) -> Runner {
        Runner::builder(project.path(), stepwell_runner::Policy::strict()).build().unwrap()
    }

    #[test]
    fn a_commit_syncs_the_removal_of_its_journal() {
        let project = tempfile::tempdir().unwrap();
        let state = State::open(&runner(&project)).unwrap();
        let level =
            state.connection.pragma_query_value(None, "synchronous", |row| row.get::<_, i64>(0));
        let mode = state
            .connection
            .pragma_query_value(None, "journal_mode", |row| row.get::<_, String>(0));
        const EXTRA: i64 = 3;
        assert_eq!((level.unwrap(), &*mode.unwrap()), (EXTRA, "delete"));
    }

    #[test]
    fn is_private_and_ignored() {
        let project = tempfile::tempdir().unwrap();
        assert!(State::open_existing(&runner(&project)).unwrap().is_none());
        let state = State::open(&runner(&project)).unwrap();
        let folder = project.path().join(FOLDER);
        assert_eq!(state.path.metadata().unwrap().mode() & 0o777, 0o600);
        assert_eq!(folder.metadata().unwrap().mode() & 0o777, 0o700);
        assert_eq!(std::fs::read_to_string(folder.join(".gitignore")).unwrap(), "*\n");
    }

    #[test]
    fn failed_work_leaves_nothing() {
        let project = tempfile::tempdir().unwrap();
        let mut state = State::open(&runner(&project)).unwrap();
        let failed = state
            .transact(|db| db.execute_batch("INSERT INTO phase_runs (run) VALUES ('a'); not sql"));
        assert!(failed.unwrap_err().is(codes::STATE_UNUSABLE));
        let count = state.transact(|db| {
            db.query_row("SELECT count(*) FROM phase_runs", [], |row| row.get::<_, i64>(0))
        });
        assert_eq!(count.unwrap(), 0);
    }

    #[test]
    fn a_newer_format_is_refused_untouched() {
        let project = tempfile::tempdir().unwrap();
        let mut state = State::open(&runner(&project)).unwrap();
        state.transact(|db| db.pragma_update(None, "user_version", FORMAT + 1)).unwrap();
        let before = std::fs::read(&state.path).unwrap();
        assert!(State::open(&runner(&project)).err().unwrap().is(codes::STATE_TOO_NEW));
        assert_eq!(std::fs::read(&state.path).unwrap(), before);
    }

    #[test]
    fn a_damaged_file_is_refused() {
        let project = tempfile::tempdir().unwrap();
        std::fs::write(
            private_folder(project.path()).unwrap().join(FILE),
            "not a database, at some length",
        )
        .unwrap();
        assert!(State::open(&runner(&project)).err().unwrap().is(codes::STATE_UNUSABLE));
    }
}
