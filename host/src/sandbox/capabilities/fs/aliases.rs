//! Other names for protected files, which their owner made before the step began: `.env` may be a
//! link to `config/dev`, or share its contents with a hard link. A script cannot make such a name
//! itself.
//!
//! The host looks at these on its own behalf, so this is the one place here that uses ambient
//! paths.

use std::collections::{HashSet, VecDeque};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::sandbox::calls::Step;

/// How many entries are searched for hard links, shallowest first. Only a repository's objects lie
/// beyond.
const MAX_SEARCHED: usize = 4096;

#[derive(Default)]
pub(super) struct Aliases {
    targets: OnceLock<Vec<PathBuf>>,
    inodes: OnceLock<HashSet<(u64, u64)>>,
}

impl Aliases {
    /// Where the protected names at the top of the project really lead.
    pub(super) fn targets(&self, step: &Step) -> &[PathBuf] {
        self.targets.get_or_init(|| {
            let project = &step.job.project;
            let names = ambient_children(project)
                .filter(|path| step.job.confinement.protected.covers(path));
            let secrets = project.join(".stepwell/secrets.env");
            names.chain([secrets]).filter_map(|path| path.canonicalize().ok()).collect()
        })
    }

    /// Whether a file that has several names is a protected one.
    pub(super) fn shares_inode(&self, step: &Step, device: u64, inode: u64) -> bool {
        let search = || {
            let roots = step.job.confinement.protected.paths.iter().chain(self.targets(step));
            let mut queue: VecDeque<_> = roots.cloned().collect();
            let mut room = MAX_SEARCHED;
            let mut found = HashSet::new();
            while let Some(path) = queue.pop_front() {
                match path.symlink_metadata() {
                    Ok(entry) if entry.is_dir() => {
                        queue.extend(ambient_children(&path).take(room).inspect(|_| room -= 1))
                    }
                    Ok(entry) if entry.nlink() > 1 => found.extend([(entry.dev(), entry.ino())]),
                    _ => {}
                }
            }
            found
        };
        self.inodes.get_or_init(search).contains(&(device, inode))
    }
}

fn ambient_children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path())
}
