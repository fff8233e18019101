//! The private folder in which a script runs when its request brings files.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Once};
use std::time::Duration;

use super::Files;

const PREFIX: &str = "stepwell-files-";
/// The protected name puts it outside every other step's grants, even one that covers the temporary
/// folder.
const WITHIN_HOLDER: &str = ".stepwell/work";
/// A folder is locked just after it is made, so a younger one is not yet known to be abandoned.
const SETTLED: Duration = Duration::from_secs(10);

/// Dropping it removes the folder, and blocks while it does.
pub(crate) struct Scratch {
    holder: PathBuf,
    folder: Arc<Path>,
    /// Tells the next process that the folder is in use.
    _lock: File,
}

impl Scratch {
    pub(crate) fn new(files: &Files, project: &Path) -> io::Result<Self> {
        static SWEEP: Once = Once::new();
        let temporary = std::env::temp_dir().canonicalize()?;
        SWEEP.call_once(|| remove_abandoned(&temporary));

        let private = Permissions::from_mode(0o700);
        let made =
            tempfile::Builder::new().prefix(PREFIX).permissions(private).tempdir_in(temporary)?;
        let lock = File::open(made.path())?;
        lock.lock()?;
        let holder = made.keep();
        let scratch = Self { folder: holder.join(WITHIN_HOLDER).into(), holder, _lock: lock };
        fs::create_dir_all(&scratch.folder)?;
        if let Some(packages) =
            project.ancestors().map(|above| above.join("node_modules")).find(|it| it.is_dir())
        {
            symlink(packages, scratch.holder.join("node_modules"))?;
        }
        for (path, content) in &files.contents {
            let path = scratch.folder.join(path);
            fs::create_dir_all(path.parent().unwrap_or(&scratch.folder))?;
            fs::write(path, content)?;
        }
        Ok(scratch)
    }

    /// Absolute, with its links resolved.
    pub(crate) fn folder(&self) -> &Arc<Path> {
        &self.folder
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if let Err(error) = remove(&self.holder) {
            tracing::warn!(folder = %self.holder.display(), %error, "cannot remove a request's folder");
        }
    }
}

/// Removes the folders of processes that were killed.
fn remove_abandoned(temporary: &Path) {
    let is_abandoned = |about: fs::Metadata| {
        let age = about.modified().ok().and_then(|changed| changed.elapsed().ok());
        about.is_dir()
            && about.uid() == rustix::process::geteuid().as_raw()
            && age.is_some_and(|age| age > SETTLED)
    };
    for entry in temporary.read_dir().into_iter().flatten().flatten() {
        if entry.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes())
            && entry.metadata().is_ok_and(is_abandoned)
            && entry.path().join(WITHIN_HOLDER).is_dir()
            && let Ok(lock) = File::open(entry.path())
            && lock.try_lock().is_ok()
        {
            _ = remove(&entry.path());
        }
    }
}

/// A script can nest folders deeper than any stack or path, and take away their permissions. So
/// each folder is opened up and moved to the top before it is emptied.
fn remove(holder: &Path) -> io::Result<()> {
    let (mut pending, mut moved) = (vec![holder.to_owned()], 0_u64);
    while let Some(folder) = pending.pop() {
        for entry in folder.read_dir()?.collect::<io::Result<Vec<_>>>()? {
            if !entry.file_type()?.is_dir() {
                fs::remove_file(entry.path())?;
                continue;
            }
            fs::set_permissions(entry.path(), Permissions::from_mode(0o700))?;
            if folder == holder {
                pending.push(entry.path());
                continue;
            }
            moved += 1;
            let top = holder.join(moved.to_string());
            fs::rename(entry.path(), &top)?;
            pending.push(top);
        }
        // A write that was under way when the step ended may have landed since the listing.
        if folder != holder && fs::remove_dir(&folder).is_err() {
            fs::remove_dir_all(&folder)?;
        }
    }
    fs::remove_dir(holder)
}
