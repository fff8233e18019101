//! Which paths a step may use, and for what. Every path here is absolute, with its links resolved.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use cap_std::fs::{Metadata, MetadataExt};
use stepwell_runner::Access;

use super::aliases::Aliases;
use super::packages::is_package_data;
use crate::sandbox::calls::{Fault, OpResult, Step};

/// Its files describe Stepwell's own process, secrets included, where Node would show a script its
/// own.
const PROCESS_FILES: &str = "/proc";

/// What a call wants of a path.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Need {
    /// To know that it is there. The project and the folders above it need no grant for that.
    Presence,
    /// Its metadata. The folders above a grant have it too, since libraries look at each on their
    /// way down.
    Metadata,
    Read,
    Write,
    /// To make it as a folder. The folders above a write grant may be made, or the grant could
    /// never be used.
    Folder,
}

/// One call's view of the step's grants.
pub(super) struct Reach<'a> {
    pub(super) step: &'a Step,
    /// The path as the script gave it. A denial names only this, so it tells nothing of what is on
    /// the disk.
    given: &'a Path,
    aliases: Arc<Aliases>,
}

impl<'a> Reach<'a> {
    pub(super) fn new(step: &'a Step, given: &'a [u8]) -> Self {
        Self { step, given: Path::new(OsStr::from_bytes(given)), aliases: step.state() }
    }

    fn grants(&self) -> impl Iterator<Item = &PathBuf> {
        self.step.job.confinement.read.iter().chain(&self.step.job.confinement.write)
    }

    pub(super) fn is_readable(&self, path: &Path) -> bool {
        self.grants().any(|grant| path.starts_with(grant))
    }

    fn is_writable(&self, path: &Path) -> bool {
        self.step.job.confinement.write.iter().any(|grant| path.starts_with(grant))
    }

    /// Whether a path is a grant, or a folder above one.
    pub(super) fn leads_to_grant(&self, path: &Path) -> bool {
        self.grants().any(|grant| grant.starts_with(path))
    }

    /// Whether the script may learn that a path is missing, or what kind of thing it is.
    pub(super) fn is_visible(&self, path: &Path) -> bool {
        self.is_readable(path)
            || self.leads_to_grant(path)
            || self.step.job.project.starts_with(path)
            || is_package_data(self.step, path)
    }

    pub(super) fn is_protected(&self, path: &Path) -> bool {
        let job = &self.step.job;
        // The way down to the project is open whatever its folders are called.
        (job.confinement.protected.covers(path) && !job.project.starts_with(path))
            || path.starts_with(PROCESS_FILES)
            || (self.is_readable(path)
                && self.aliases.targets(self.step).iter().any(|real| path.starts_with(real)))
    }

    /// Whether a path lies above one that is protected for where it is. Moving it would leave that
    /// one bare.
    pub(super) fn leads_to_protected(&self, path: &Path) -> bool {
        let fixed = self.step.job.confinement.protected.paths.iter();
        fixed.chain(self.aliases.targets(self.step)).any(|protected| protected.starts_with(path))
    }

    /// Admits a path that is not protected, and reports the access if it took a grant.
    pub(super) fn admit(&self, path: &Path, need: Need) -> OpResult<()> {
        let job = &self.step.job;
        if matches!(need, Need::Presence | Need::Folder) && job.project.starts_with(path) {
            return Ok(());
        }
        let writes = matches!(need, Need::Write | Need::Folder);
        if !writes && is_package_data(self.step, path) {
            return Ok(());
        }
        let access = if writes { Access::Write } else { Access::Read };
        if if writes { self.is_writable(path) } else { self.is_readable(path) } {
            self.step.link.used(access(path.to_owned()));
            return Ok(());
        }
        let on_the_way = match need {
            Need::Presence | Need::Metadata => self.leads_to_grant(path),
            Need::Folder => job.confinement.write.iter().any(|grant| grant.starts_with(path)),
            Need::Read | Need::Write => false,
        };
        if on_the_way { Ok(()) } else { Err(self.not_granted(need)) }
    }

    /// Refuses a hard link to a protected file.
    pub(super) fn admit_inode(&self, found: &Metadata) -> OpResult<()> {
        let shared = found.is_file() && found.nlink() > 1;
        if shared && self.aliases.shares_inode(self.step, found.dev(), found.ino()) {
            return Err(self.protected());
        }
        Ok(())
    }

    pub(super) fn not_granted(&self, need: Need) -> Fault {
        let asked = join_lexically(&self.step.job.project, self.given);
        if self.step.job.confinement.protected.covers(&asked) || asked.starts_with(PROCESS_FILES) {
            return self.protected();
        }
        let (verb, grant) = match need {
            Need::Write | Need::Folder => ("write", Access::Write(asked)),
            Need::Presence | Need::Metadata | Need::Read => ("read", Access::Read(asked)),
        };
        let given = self.given.to_string_lossy();
        Fault::denied(Some(grant), format!("This step may not {verb} '{given}'"))
            .with("path", given)
    }

    pub(super) fn protected(&self) -> Fault {
        self.never("it is protected, so it lies outside every grant")
    }

    /// A denial that no `allow` line would lift.
    pub(super) fn never(&self, reason: &str) -> Fault {
        let given = self.given.to_string_lossy();
        Fault::denied(None, format!("Access to '{given}' is denied: {reason}")).with("path", given)
    }
}

/// Joins paths and folds each `..`, without looking at the disk.
pub(super) fn join_lexically(base: &Path, more: &Path) -> PathBuf {
    let mut joined = base.to_owned();
    for part in more.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => drop(joined.pop()),
            _ => joined.push(part),
        }
    }
    joined
}
