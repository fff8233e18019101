//! What one sandbox step may reach: its own grants, already checked against the policy.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

/// What one sandbox step may reach. The default reaches nothing. Paths are absolute, with links resolved.
#[derive(Clone, Default)]
pub struct Confinement {
    /// Folders or single files that it may read.
    pub read: Vec<PathBuf>,
    /// Folders or single files that it may write. They need not exist yet.
    pub write: Vec<PathBuf>,
    /// Folders whose code files it may import. Empty for inline code.
    pub import_roots: Vec<PathBuf>,
    pub protected: Protected,
}

/// The files that lie outside every grant.
#[derive(Clone, Debug, Default)]
pub struct Protected {
    /// The policy file, and Stepwell's config and cache folders.
    pub paths: Arc<[PathBuf]>,
}

impl Protected {
    /// Whether a path, with its links resolved, is protected or lies under something that is.
    pub fn covers(&self, path: &Path) -> bool {
        self.paths.iter().any(|protected| path.starts_with(protected))
            || path
                .components()
                .any(|part| matches!(part, Component::Normal(name) if is_protected_name(name.as_encoded_bytes())))
    }
}

/// Letter case is ignored, since some file systems ignore it.
fn is_protected_name(name: &[u8]) -> bool {
    name.get(..4).is_some_and(|start| start.eq_ignore_ascii_case(b".env"))
        || [".stepwell", ".git", ".mcp.json"].iter().any(|known| name.eq_ignore_ascii_case(known.as_bytes()))
}
