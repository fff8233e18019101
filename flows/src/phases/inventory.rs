//! Which of the files under a run's artifacts the run itself made.
//!
//! The artifacts are listed before a phase's steps run and again afterwards. What has appeared
//! between the two was made by that phase.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{File, Metadata};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rusqlite::params;
use stepwell_runner::{Rejection, Runner};

use super::run::SavedRun;
use super::store::Rows;
use crate::state::State;

const NANOSECONDS: i64 = 1_000_000_000;

/// By their paths from the project.
#[derive(Default)]
pub(super) struct Inventory(BTreeMap<PathBuf, Entry>);

/// `state/schema.sql` says what each field means.
#[derive(PartialEq)]
pub(super) struct Entry {
    pub made_by: Option<String>,
    stamp: String,
    content: Option<String>,
}

/// The time during which one process runs one phase's steps.
pub(super) struct Turn {
    phase: String,
    last_alive: i64,
}

impl Inventory {
    pub fn get(&self, path: &Path) -> Option<&Entry> {
        self.0.get(path)
    }
}

impl Entry {
    /// Whether the file at `absolute` still holds what the run left in it.
    pub fn is_intact(&self, absolute: &Path) -> bool {
        let Ok(found) = absolute.symlink_metadata() else { return false };
        self.content.is_some()
            && (self.stamp == stamp(&found) || self.content == content(absolute, &found))
    }
}

impl SavedRun<'_> {
    /// Notes what is there before the steps of `phase` run.
    pub fn begin_turn(&self, state: &mut State, phase: &str) -> Result<(), Rejection> {
        let mut known = self.transact(state, |rows| rows.inventory())?.0;
        let mut inventory = Inventory::default();
        for (path, found) in self.list_artifacts() {
            let (made_by, content) = match known.remove(&path) {
                Some(entry) if entry.is_intact(&self.project().join(&path)) => {
                    (entry.made_by, entry.content)
                }
                Some(entry) => (entry.made_by, None),
                None => (None, None),
            };
            inventory.0.insert(path, Entry { made_by, stamp: stamp(&found), content });
        }
        self.transact(state, |rows| {
            rows.put_inventory(&inventory)?;
            rows.change(
                "INSERT OR REPLACE INTO phase_turns VALUES (?, ?, ?)",
                params![rows.run, phase, now()],
            )
        })
    }

    /// Notes what the steps have made.
    pub fn end_turn(&self, state: &mut State) -> Result<(), Rejection> {
        self.transact(state, |rows| rows.note_alive())?;
        self.close_turn(state)
    }

    /// Closes the turn that is open, if any, as of when its process was last known to be alive.
    pub fn close_turn(&self, state: &mut State) -> Result<(), Rejection> {
        if self.transact(state, |rows| rows.turn())?.is_none() {
            return Ok(());
        }
        let inventory = self.inventory(state)?;
        self.transact(state, |rows| {
            rows.put_inventory(&inventory)?;
            rows.change("DELETE FROM phase_turns WHERE run = ?", [rows.run])
        })
    }

    /// What the run has made, in a turn that is still open too. It saves nothing.
    pub fn inventory(&self, state: &mut State) -> Result<Inventory, Rejection> {
        let (mut inventory, turn) =
            self.transact(state, |rows| Ok((rows.inventory()?, rows.turn()?)))?;
        let Some(turn) = turn else { return Ok(inventory) };
        for (path, found) in self.list_artifacts() {
            // Anyone may have written what is later than that.
            if !found.is_dir() && found.ctime() * NANOSECONDS + found.ctime_nsec() > turn.last_alive
            {
                continue;
            }
            let (absolute, stamp) = (self.project().join(&path), stamp(&found));
            match inventory.0.get_mut(&path) {
                Some(entry) if entry.content.is_some() && entry.stamp != stamp => {
                    (entry.stamp, entry.content) = (stamp, content(&absolute, &found));
                }
                Some(_) => {}
                None => {
                    let entry = Entry {
                        made_by: Some(turn.phase.clone()),
                        stamp,
                        content: content(&absolute, &found),
                    };
                    inventory.0.insert(path, entry);
                }
            }
        }
        Ok(inventory)
    }

    fn list_artifacts(&self) -> BTreeMap<PathBuf, Metadata> {
        let artifacts = self.phases().iter().flat_map(|phase| &phase.artifacts);
        list(&self.flow.runner, artifacts.map(|artifact| artifact.in_run(self.id)).collect())
    }
}

/// The paths and all that lies under them, but for what is protected. It does not enter a link.
pub(super) fn list(runner: &Runner, mut pending: Vec<PathBuf>) -> BTreeMap<PathBuf, Metadata> {
    let (protected, mut listed) = (runner.protected(), BTreeMap::new());
    while let Some(path) = pending.pop() {
        let absolute = runner.project().join(&path);
        let Ok(found) = absolute.symlink_metadata() else { continue };
        if protected.covers(&absolute) || listed.contains_key(&path) {
            continue;
        }
        if found.is_dir() {
            let entries = absolute.read_dir().into_iter().flatten().flatten();
            pending.extend(entries.map(|entry| path.join(entry.file_name())));
        }
        listed.insert(path, found);
    }
    listed
}

/// A digest of a file's bytes, or of where a link leads. Anything else has none.
pub(super) fn content(absolute: &Path, found: &Metadata) -> Option<String> {
    let mut digest = blake3::Hasher::new();
    if found.is_symlink() {
        digest.update(b"link ").update(absolute.read_link().ok()?.as_os_str().as_bytes());
    } else if found.is_file() {
        digest.update(b"file ").update_reader(File::open(absolute).ok()?).ok()?;
    } else {
        return None;
    }
    Some(digest.finalize().to_string())
}

fn stamp(found: &Metadata) -> String {
    format!("{} {}.{} {}", found.len(), found.ctime(), found.ctime_nsec(), found.ino())
}

fn now() -> i64 {
    jiff::Timestamp::now().as_nanosecond().try_into().unwrap_or(i64::MAX)
}

impl Rows<'_> {
    pub fn turn(&self) -> rusqlite::Result<Option<Turn>> {
        let mut turns =
            self.select("SELECT phase, last_alive FROM phase_turns WHERE run = ?", [self.run])?;
        Ok(turns.pop().map(|(phase, last_alive)| Turn { phase, last_alive }))
    }

    pub fn note_alive(&self) -> rusqlite::Result<()> {
        self.change("UPDATE phase_turns SET last_alive = ? WHERE run = ?", params![now(), self.run])
    }

    fn inventory(&self) -> rusqlite::Result<Inventory> {
        let rows = self.select(
            "SELECT path, made_by, stamp, content FROM phase_files WHERE run = ?",
            [self.run],
        )?;
        let entry = |(path, made_by, stamp, content)| {
            (OsString::from_vec(path).into(), Entry { made_by, stamp, content })
        };
        Ok(Inventory(rows.into_iter().map(entry).collect()))
    }

    fn put_inventory(&self, inventory: &Inventory) -> rusqlite::Result<()> {
        let saved = self.inventory()?;
        for gone in saved.0.keys().filter(|path| inventory.get(path).is_none()) {
            let row = params![self.run, gone.as_os_str().as_bytes()];
            self.change("DELETE FROM phase_files WHERE run = ? AND path = ?", row)?;
        }
        let mut insert =
            self.db.prepare("INSERT OR REPLACE INTO phase_files VALUES (?, ?, ?, ?, ?)")?;
        for (path, entry) in
            inventory.0.iter().filter(|(path, entry)| saved.get(path) != Some(*entry))
        {
            insert.execute(params![
                self.run,
                path.as_os_str().as_bytes(),
                entry.made_by,
                entry.stamp,
                entry.content
            ])?;
        }
        Ok(())
    }
}
