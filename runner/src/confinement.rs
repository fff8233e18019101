//! What one sandbox step may reach: its own grants, already checked against the policy.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use crate::{BoundSecret, ByteSize, NetGrants, Scrubber};

/// What one sandbox step may reach. The default reaches nothing. Paths are absolute, with links
/// resolved.
#[derive(Clone, Default)]
pub struct Confinement {
    /// Folders or single files that it may read.
    pub read: Vec<PathBuf>,
    /// Folders or single files that it may write. They need not exist yet.
    pub write: Vec<PathBuf>,
    /// Whether it may write only what it has made itself.
    pub keeps_existing_files: bool,
    /// The most that it may write, where that is less than any step may.
    pub max_written: Option<ByteSize>,
    /// Folders whose code files it may import. Empty for inline code.
    pub import_roots: Vec<PathBuf>,
    /// The files that lie outside every grant.
    pub protected: Protected,
    /// The hosts that it may send HTTP requests to.
    pub net: NetGrants,
    /// The hosts that it may look up and open raw sockets to.
    pub connect: NetGrants,
    /// The URL of the policy's proxy. The sandbox uses no other.
    pub proxy: Option<Arc<str>>,
    /// Whether it may learn the machine's name, its kernel and the user's home. A policy that
    /// admits Node hides none.
    pub sees_machine: bool,
    /// The secrets whose stand-ins the run was given.
    pub bound_secrets: Vec<BoundSecret>,
    /// Masks the real values of `bound_secrets`, in every form. Replies pass through it on their
    /// way to the script.
    pub reply_scrubber: Scrubber,
}

/// The files that lie outside every grant.
#[derive(Clone, Debug, Default)]
pub struct Protected {
    /// The policy file, and Stepwell's config and cache folders.
    pub paths: Arc<[PathBuf]>,
    /// The names of the project and of the folders above it do not count, so a project may lie in
    /// `~/.envs/`.
    pub project: Option<Arc<Path>>,
    /// The same, for the step's private folder.
    pub scratch: Option<Arc<Path>>,
}

impl Protected {
    /// Whether a path, with its links resolved, is protected or lies under something that is.
    pub fn covers(&self, path: &Path) -> bool {
        let mut bases = self.scratch.iter().chain(&self.project);
        let below = bases.find_map(|base| path.strip_prefix(base).ok()).unwrap_or(path);
        self.paths.iter().any(|protected| path.starts_with(protected))
            || below
                .components()
                .any(|part| matches!(part, Component::Normal(name) if is_protected_name(name.as_encoded_bytes())))
    }
}

/// Letter case is ignored, since some file systems ignore it.
fn is_protected_name(name: &[u8]) -> bool {
    name.get(..4).is_some_and(|start| start.eq_ignore_ascii_case(b".env"))
        || [".stepwell", ".git", ".mcp.json"]
            .iter()
            .any(|known| name.eq_ignore_ascii_case(known.as_bytes()))
}
