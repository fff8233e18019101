//! Turns a script's path into a folder handle and one name, following links itself, one name at a
//! time.

use std::borrow::Cow;
use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use cap_fs_ext::DirExt;
use cap_std::ambient_authority;
use cap_std::fs::{Dir, Metadata};
use rustix::io::Errno;

use super::failure::{Failure, FsResult};
use super::reach::{Need, Reach, join_lexically};
use super::working_folder::seen_from_project;
use crate::sandbox::calls::Step;

/// Linux's own bounds.
pub(super) const MAX_PATH_BYTES: usize = 4095;
const MAX_LINKS: usize = 40;
/// Past this, a step that must keep existing files can still make a new one, and cannot change it
/// afterwards.
const MAX_NEW_PATHS: usize = 4096;

/// What to do when a path's last name is a link.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Last {
    Follow,
    /// As `lstat` does: follow it only if a slash comes after it.
    Inspect,
    /// As `unlink` and `rename` do: never follow it. What a slash after it means is for the caller
    /// to judge.
    Keep,
}

/// An admitted name in an open folder.
pub(super) struct Place {
    pub(super) folder: Dir,
    /// One name, or `.` for the folder itself.
    pub(super) name: OsString,
    /// Absolute, with no link before the last name.
    pub(super) path: PathBuf,
    /// What was there, if anything.
    pub(super) found: Option<Metadata>,
    /// Whether the script's path ended in a slash.
    pub(super) must_be_folder: bool,
}

/// The paths at which a step that must keep existing files found nothing. What lies there or
/// beneath is its own.
#[derive(Default)]
struct NewPaths(Mutex<HashSet<PathBuf>>);

impl Place {
    pub(super) fn find(step: &Step, given: &[u8], need: Need, last: Last) -> FsResult<Self> {
        let given = checked(step, given)?;
        let mut walk = Walk::new(step, &given, need);
        walk.go_by(&given);
        walk.finish(last)
    }

    /// A folder in which something new will be made.
    pub(super) fn find_parent(step: &Step, given: &[u8]) -> FsResult<Self> {
        let given = checked(step, given)?;
        let mut walk = Walk { keeps_existing: false, ..Walk::new(step, &given, Need::Write) };
        walk.go_by(&given);
        walk.finish(Last::Follow)
    }

    /// Goes on from a folder that was just made here, to the place for another. `rest` is what
    /// `given` has beyond this place.
    pub(super) fn further(self, step: &Step, given: &[u8], rest: &[u8]) -> FsResult<Self> {
        let given = checked(step, given)?;
        let folder = Some(self.folder.open_dir_nofollow(&self.name)?);
        let mut walk = Walk { at: self.path, folder, ..Walk::new(step, &given, Need::Folder) };
        walk.go_by(&[b"./", rest].concat());
        walk.finish(Last::Keep)
    }

    /// Fails unless a link can be made here.
    pub(super) fn vacant(&self) -> FsResult<()> {
        match (&self.found, self.must_be_folder) {
            (Some(_), _) => Err(Errno::EXIST.into()),
            (None, true) => Err(Errno::NOENT.into()),
            (None, false) => Ok(()),
        }
    }

    pub(super) fn existing(&self) -> FsResult<&Metadata> {
        Ok(self.found.as_ref().ok_or(Errno::NOENT)?)
    }
}

fn checked<'a>(step: &Step, given: &'a [u8]) -> FsResult<Cow<'a, [u8]>> {
    match given.len() {
        0 => Err(Errno::NOENT.into()),
        1..=MAX_PATH_BYTES => Ok(seen_from_project(step, given)),
        _ => Err(Errno::NAMETOOLONG.into()),
    }
}

struct Walk<'a> {
    reach: Reach<'a>,
    need: Need,
    /// Whether it may write only what the step has made.
    keeps_existing: bool,
    /// The folder reached so far.
    at: PathBuf,
    /// A handle on `at`, opened when it is needed.
    folder: Option<Dir>,
    /// The names still to go, last first.
    ahead: Vec<OsString>,
    must_be_folder: bool,
    links: usize,
    followed_hidden_link: bool,
}

/// What a name turned out to be.
enum Entry {
    Link(PathBuf),
    Folder(Dir),
    Last(Dir, Option<Metadata>),
}

impl<'a> Walk<'a> {
    fn new(step: &'a Step, given: &'a [u8], need: Need) -> Self {
        let writes = matches!(need, Need::Write | Need::Folder);
        Self {
            reach: Reach::new(step, given),
            need,
            keeps_existing: writes && step.job.confinement.keeps_existing_files,
            at: step.job.project.to_path_buf(),
            folder: None,
            ahead: Vec::new(),
            must_be_folder: false,
            links: 0,
            followed_hidden_link: false,
        }
    }

    /// Puts a path, or a link's text, ahead of the remaining names.
    fn go_by(&mut self, path: &[u8]) {
        self.must_be_folder |= self.ahead.is_empty() && path.ends_with(b"/");
        if path.starts_with(b"/") {
            (self.at, self.folder) = ("/".into(), None);
        }
        let names = path.rsplit(|byte| *byte == b'/').filter(|name| !name.is_empty());
        self.ahead.extend(names.map(|name| OsStr::from_bytes(name).to_owned()));
    }

    fn finish(mut self, last: Last) -> FsResult<Place> {
        while let Some(name) = self.ahead.pop() {
            self.reach.step.check_stop()?;
            if name == ".." {
                self.at.pop();
                self.folder = None;
            }
            if name == "." || name == ".." {
                continue;
            }
            let path = self.at.join(&name);
            self.refuse_protected(&path)?;
            match self.look_up(&name, last) {
                Ok(Entry::Folder(folder)) => (self.at, self.folder) = (path, Some(folder)),
                Ok(Entry::Link(text)) => {
                    self.followed_hidden_link |= !self.reach.is_visible(&path);
                    self.links += 1;
                    match (self.links > MAX_LINKS, self.followed_hidden_link) {
                        (false, _) => self.go_by(text.as_os_str().as_bytes()),
                        (true, false) => return Err(self.dead_end(&path, Errno::LOOP.into())),
                        (true, true) => return Err(self.reach.not_granted(self.need).into()),
                    }
                }
                Ok(Entry::Last(folder, found)) => return self.arrive(folder, name, found, last),
                Err(error) if self.reach.is_visible(&path) => {
                    return Err(self.dead_end(&path, error.into()));
                }
                // Outside the grants, a name that is missing must act like one that is there, or a
                // path such as `guess/../granted` would tell them apart.
                Err(_) => (self.at, self.folder) = (path, None),
            }
        }
        self.keep_existing(&self.at, true)?;
        self.reach.admit(&self.at, self.need)?;
        let folder = self.take_folder()?;
        let found = Some(folder.dir_metadata()?);
        Ok(Place { folder, name: ".".into(), path: self.at, found, must_be_folder: true })
    }

    fn look_up(&mut self, name: &OsStr, last: Last) -> io::Result<Entry> {
        let folder = self.take_folder()?;
        let text = if self.ahead.is_empty() {
            let follows = last == Last::Follow || (last == Last::Inspect && self.must_be_folder);
            match folder.symlink_metadata(name) {
                Ok(found) if follows && found.is_symlink() => folder.read_link_contents(name)?,
                Ok(found) => return Ok(Entry::Last(folder, Some(found))),
                Err(error) if error.kind() == io::ErrorKind::NotFound => {
                    return Ok(Entry::Last(folder, None));
                }
                Err(error) => return Err(error),
            }
        } else {
            match folder.open_dir_nofollow(name) {
                Ok(inner) => return Ok(Entry::Folder(inner)),
                Err(error) => folder.read_link_contents(name).map_err(|_| error)?,
            }
        };
        self.folder = Some(folder);
        Ok(Entry::Link(text))
    }

    fn take_folder(&mut self) -> io::Result<Dir> {
        self.folder.take().map_or_else(|| open_ambient_without_links(&self.at), Ok)
    }

    fn arrive(
        self,
        folder: Dir,
        name: OsString,
        found: Option<Metadata>,
        last: Last,
    ) -> FsResult<Place> {
        let path = self.at.join(&name);
        self.keep_existing(&path, found.is_some())?;
        self.reach.admit(&path, self.need)?;
        if let Some(found) = &found {
            self.reach.admit_inode(found)?;
            if self.must_be_folder && !found.is_dir() && last != Last::Keep {
                return Err(Errno::NOTDIR.into());
            }
        }
        Ok(Place { folder, name, path, found, must_be_folder: self.must_be_folder })
    }

    /// It comes before the grants are asked, so that a write which it refuses is not reported as
    /// used.
    fn keep_existing(&self, path: &Path, exists: bool) -> FsResult<()> {
        if !self.keeps_existing {
            return Ok(());
        }
        let new_paths = self.reach.step.state::<NewPaths>();
        let mut new_paths = new_paths.0.lock().unwrap_or_else(PoisonError::into_inner);
        if path.ancestors().any(|above| new_paths.contains(above)) {
            return Ok(());
        }
        if exists && self.need == Need::Write {
            return Err(self.reach.not_granted(self.need).into());
        }
        if !exists && new_paths.len() < MAX_NEW_PATHS {
            new_paths.insert(path.to_owned());
        }
        Ok(())
    }

    /// The walk cannot go past `path`. The script learns why only if it was granted what it was
    /// heading for.
    fn dead_end(&self, path: &Path, failure: Failure) -> Failure {
        let goal = join_lexically(path, &self.ahead.iter().rev().collect::<PathBuf>());
        let admitted =
            self.refuse_protected(&goal).and_then(|()| Ok(self.reach.admit(&goal, self.need)?));
        admitted.err().unwrap_or(failure)
    }

    fn refuse_protected(&self, path: &Path) -> FsResult<()> {
        match (self.reach.is_protected(path), self.followed_hidden_link) {
            (false, _) => Ok(()),
            (true, false) => Err(self.reach.protected().into()),
            (true, true) => Err(self.reach.not_granted(self.need).into()),
        }
    }
}

/// Opens a folder by a path that had no links in it, and fails if it has gained one.
fn open_ambient_without_links(path: &Path) -> io::Result<Dir> {
    let root = Dir::open_ambient_dir("/", ambient_authority())?;
    path.iter().skip(1).try_fold(root, |folder, name| folder.open_dir_nofollow(name))
}
