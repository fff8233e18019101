//! All that lies in a folder which is about to be moved or removed.

use std::io;
use std::path::PathBuf;

use cap_fs_ext::DirExt;
use cap_std::fs::{Dir, DirEntry, FileType};

use super::entries::ENTRY_BYTES;
use super::failure::FsResult;
use super::place::Place;
use super::reach::Reach;
use crate::sandbox::calls::Held;

const HOLDS_PROTECTED: &str = "it holds something protected, which lies outside every grant";

/// A folder with nothing protected in it, at any depth.
pub(super) struct Tree {
    pub(super) top: Dir,
    /// Relative to `top`, each folder before what it holds.
    pub(super) entries: Vec<(PathBuf, FileType)>,
    _held: Held,
}

impl Tree {
    pub(super) fn survey(reach: &Reach, place: &Place) -> FsResult<Self> {
        if reach.leads_to_protected(&place.path) {
            return Err(reach.never(HOLDS_PROTECTED).into());
        }
        let top = place.folder.open_dir_nofollow(&place.name)?;
        let mut held = reach.step.hold(0)?;
        let mut entries = Vec::new();
        let mut unread = vec![PathBuf::new()];
        while let Some(folder) = unread.pop() {
            for entry in top.read_dir(folder.join("."))? {
                reach.step.check_stop()?;
                let entry = entry?;
                let (path, kind) = (folder.join(entry.file_name()), kind_of(&entry)?);
                if reach.is_protected(&place.path.join(&path)) {
                    return Err(reach.never(HOLDS_PROTECTED).into());
                }
                held.grow(2 * path.as_os_str().len() + ENTRY_BYTES)?;
                unread.extend(kind.is_dir().then(|| path.clone()));
                entries.push((path, kind));
            }
        }
        Ok(Self { top, entries, _held: held })
    }
}

/// Some file systems leave the kind out of a listing.
pub(super) fn kind_of(entry: &DirEntry) -> io::Result<FileType> {
    let listed = entry.file_type()?;
    if listed == FileType::unknown() { Ok(entry.metadata()?.file_type()) } else { Ok(listed) }
}
