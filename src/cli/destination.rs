//! A file that a command writes when it ends.

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use stepwell_runner::{Rejection, codes};

use super::source;

/// A file that was found to be writable before anything ran.
pub struct Destination(PathBuf);

impl Destination {
    /// Makes the file and its folders. What it already holds stays until [`Self::write`].
    pub fn reserve(flag: &str, path: &Path) -> Result<Self, Rejection> {
        // `--junit a.yaml b.yaml` is a forgotten value, and obeying it would destroy a flow.
        if source::is_source(path) {
            return Err(Rejection::new(
                codes::FLAG_INVALID,
                format!("`{flag}` would write over a flow or a script"),
            )
            .field(flag)
            .given(path.to_string_lossy())
            .constraint("not the name of a flow or a script"));
        }
        (path.parent().map_or(Ok(()), fs::create_dir_all))
            .and_then(|()| File::options().append(true).create(true).open(path))
            .map_err(|error| Rejection::io("write", path, &error).field(flag))?;
        Ok(Self(path.to_owned()))
    }

    /// The same, for a file that only its owner may read.
    pub fn reserve_private(flag: &str, path: &Path) -> Result<Self, Rejection> {
        let reserved = Self::reserve(flag, path)?;
        if path.is_file() {
            let private = fs::set_permissions(path, fs::Permissions::from_mode(0o600));
            private.map_err(|error| Rejection::io("write", path, &error).field(flag))?;
        }
        Ok(reserved)
    }

    /// Returns whether it worked, having said why on stderr if not.
    pub fn write(
        &self,
        content: Result<String, impl std::error::Error + Send + Sync + 'static>,
    ) -> bool {
        let written =
            content.map_err(std::io::Error::other).and_then(|content| fs::write(&self.0, content));
        written
            .inspect_err(|error| super::diagnostic::print(&Rejection::io("write", &self.0, error)))
            .is_ok()
    }
}
