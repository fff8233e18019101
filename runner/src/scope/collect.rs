//! Gathers the files that a script wrote in its private folder.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};
use rustix::fs::{Mode, OFlags};

use super::files::{FileContent, Files, MAX_FILES, MAX_FILES_BYTES, plain_path, refuse};
use crate::{Rejection, Scrubber, codes};

const MAX_PATTERNS: usize = 64;
/// Matching backtracks at each one.
const MAX_WILDCARDS: usize = 4;
/// The most files and folders that are looked at.
const MAX_SEEN: usize = 4 * MAX_FILES;
const MAX_DEPTH: usize = 64;

/// The entries of `collect`: each as a path, and as a glob if it reads as one.
pub(super) struct Wanted(Vec<(PathBuf, Option<Pattern>)>);

impl Wanted {
    pub(super) fn new(entries: &[String]) -> Result<Self, Rejection> {
        if let Some(extra) = entries.get(MAX_PATTERNS) {
            return Err(refuse(
                "collect",
                extra,
                "is past the limit of 64 entries; name a folder or a glob",
            ));
        }
        let read = |entry: &String| {
            let path = plain_path(entry).map_err(|problem| refuse("collect", entry, problem))?;
            if entry.matches('*').count() > MAX_WILDCARDS {
                return Err(refuse("collect", entry, "has more than four stars"));
            }
            let pattern = Pattern::new(&path.to_string_lossy()).ok();
            Ok((path, pattern))
        };
        entries.iter().map(read).collect::<Result<_, _>>().map(Self)
    }

    fn matches(&self, path: &Path) -> bool {
        let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
        let is_match = |glob: &Pattern| glob.matches_path_with(path, options);
        self.0
            .iter()
            .any(|(named, glob)| path.starts_with(named) || glob.as_ref().is_some_and(is_match))
    }

    fn names(&self, path: &Path) -> bool {
        self.0.iter().any(|(named, _)| named == path)
    }
}

impl Files {
    /// The wanted files under `folder`, masked. Links are not followed, and a file that the request
    /// brought and the script left alone is returned only if it is named.
    pub(crate) fn collect(
        &self,
        folder: &Path,
        scrubber: &Scrubber,
    ) -> Result<BTreeMap<String, FileContent>, Rejection> {
        let (mut found, mut room) = (BTreeMap::new(), MAX_FILES_BYTES);
        if self.wanted.0.is_empty() {
            return Ok(found);
        }
        for path in list(folder)?.into_iter().filter(|path| self.wanted.matches(path)) {
            let brought = self.contents.get(&path);
            let most = room.max(brought.map_or(0, Vec::len)) + 1;
            let bytes = read(&folder.join(&path), most)
                .map_err(|error| unreadable(&path, &error, scrubber))?;
            if brought == Some(&bytes) && !self.wanted.names(&path) {
                continue;
            }
            room = room
                .checked_sub(bytes.len())
                .filter(|_| found.len() < MAX_FILES)
                .ok_or_else(too_many)?;
            let (mut stream, mut masked) = (scrubber.stream(), Vec::new());
            stream.push(&bytes, &mut masked);
            stream.finish(&mut masked);
            found.insert(scrubber.text(&path.to_string_lossy()).into_owned(), FileContent(masked));
        }
        Ok(found)
    }
}

/// Every regular file under a folder, by its path from there.
fn list(root: &Path) -> Result<Vec<PathBuf>, Rejection> {
    let (mut files, mut folders, mut seen) = (Vec::new(), vec![PathBuf::new()], 0);
    while let Some(folder) = folders.pop() {
        let unlisted = |error: io::Error| {
            Rejection::new(
                codes::COLLECT_FAILED,
                format!("cannot list the script's folder: {error}"),
            )
        };
        for entry in root.join(&folder).read_dir().map_err(unlisted)? {
            let entry = entry.map_err(unlisted)?;
            let (kind, path) =
                (entry.file_type().map_err(unlisted)?, folder.join(entry.file_name()));
            seen += 1;
            if seen > MAX_SEEN || path.iter().count() > MAX_DEPTH {
                let message = format!(
                    "the script left over {MAX_SEEN} entries, or folders over {MAX_DEPTH} deep"
                );
                return Err(Rejection::new(codes::COLLECT_FAILED, message));
            }
            if kind.is_dir() {
                folders.push(path);
            } else if kind.is_file() {
                files.push(path);
            }
        }
    }
    Ok(files)
}

fn read(path: &Path, most: usize) -> io::Result<Vec<u8>> {
    let flags = OFlags::RDONLY | OFlags::CLOEXEC | OFlags::NOFOLLOW | OFlags::NONBLOCK;
    let mut bytes = Vec::new();
    File::from(rustix::fs::open(path, flags, Mode::empty())?)
        .take(most as u64)
        .read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn unreadable(path: &Path, error: &io::Error, scrubber: &Scrubber) -> Rejection {
    let name = crate::echo(&scrubber.text(&path.to_string_lossy()));
    Rejection::new(codes::COLLECT_FAILED, format!("cannot read `{name}`: {error}"))
}

fn too_many() -> Rejection {
    let message =
        format!("`collect` matches over {MAX_FILES} files, or over {} MiB", MAX_FILES_BYTES >> 20);
    Rejection::new(codes::COLLECT_FAILED, message).max(MAX_FILES_BYTES as u64)
}
