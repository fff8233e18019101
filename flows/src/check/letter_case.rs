//! Finds a path as a file system that ignores letter case would, so that a flow means the same on
//! every OS.

use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::path::{Component, Path, PathBuf};

/// A folder with more names is not searched for the one that was meant, or each of its flows could
/// search it.
const MAX_SEARCHED: usize = 1000;

/// What a path leads to.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Spelling {
    Exact,
    /// Nothing has this spelling, and this one differs from it only in letter case.
    Otherwise(PathBuf),
    Absent,
}

/// The names in each folder, read once however many steps pass through it.
#[derive(Default)]
pub(super) struct Listings(HashMap<PathBuf, Option<HashSet<OsString>>>);

impl Listings {
    /// Compares each component of `written`, which starts from `base`, with its folder's own entry.
    pub fn spelling(&mut self, base: &Path, written: &Path) -> Spelling {
        let mut actual = PathBuf::new();
        let mut differs = false;
        for component in written.components() {
            let Component::Normal(name) = component else {
                actual.push(component);
                continue;
            };
            let folder = base.join(&actual);
            let is_absent = folder.join(name).symlink_metadata().is_err();
            if (is_absent && is_crowded(&folder)) || is_surely_exact(&folder, name) {
                actual.push(name);
                continue;
            }
            match self.names(folder) {
                Some(names) if !names.contains(name) => {
                    let wanted = folded(name);
                    match names.iter().filter(|known| folded(known) == wanted).min() {
                        Some(known) => {
                            differs = true;
                            actual.push(known);
                        }
                        // A file system may match names in other ways too, such as by Unicode form.
                        None => actual.push(name),
                    }
                }
                // A folder may let one through that it does not let list it.
                _ => actual.push(name),
            }
        }
        match (base.join(&actual).is_file(), differs) {
            (false, _) => Spelling::Absent,
            (true, false) => Spelling::Exact,
            (true, true) => Spelling::Otherwise(actual),
        }
    }

    /// The names beside the one that `path` would have, for suggesting one.
    pub fn siblings(&mut self, path: &Path) -> Vec<&str> {
        let names = path
            .parent()
            .filter(|folder| !is_crowded(folder))
            .and_then(|folder| self.names(folder.to_owned()));
        let mut names: Vec<_> =
            names.into_iter().flatten().filter_map(|name| name.to_str()).collect();
        names.sort_unstable();
        names
    }

    fn names(&mut self, folder: PathBuf) -> Option<&HashSet<OsString>> {
        let list = |folder: &PathBuf| {
            folder.read_dir().ok()?.map(|entry| Some(entry.ok()?.file_name())).collect()
        };
        self.0.entry(folder).or_insert_with_key(list).as_ref()
    }
}

/// Whether `name` exists, and the same name in another case does not. That spares listing the
/// folder, which would cost each of its flows as much as there are flows.
fn is_surely_exact(folder: &Path, name: &OsStr) -> bool {
    let Some(text) = name.to_str() else { return false };
    let exists = |name: &str| folder.join(name).symlink_metadata().is_ok();
    let other_case =
        [text.to_uppercase(), text.to_lowercase()].into_iter().find(|other| other != text);
    exists(text) && !other_case.is_some_and(|other| exists(&other))
}

fn is_crowded(folder: &Path) -> bool {
    folder.read_dir().is_ok_and(|mut entries| entries.nth(MAX_SEARCHED).is_some())
}

fn folded(name: &OsStr) -> String {
    name.to_string_lossy().to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_name_that_is_in_doubt_lists_its_folder() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("step.mjs"), "").unwrap();
        let ignores_case = folder.path().join("STEP.MJS").exists();
        let mut listings = Listings::default();
        assert_eq!(listings.spelling(folder.path(), "step.mjs".as_ref()), Spelling::Exact);
        assert_eq!(listings.0.len(), usize::from(ignores_case));
        assert_eq!(
            listings.spelling(folder.path(), "Step.mjs".as_ref()),
            Spelling::Otherwise("step.mjs".into())
        );
    }
}
