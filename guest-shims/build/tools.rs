//! Running outside tools, and keeping what they make.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use etcetera::BaseStrategy;

use crate::Result;

/// The folder of installed tools and built engines. One build holds it at a time.
pub struct Cache {
    folder: PathBuf,
    _lock: File,
}

impl Cache {
    /// Opens the user's cache, or one in `fallback` where that cannot be written.
    pub fn open(fallback: &Path) -> Result<Self> {
        let lock = |folder: PathBuf| -> Result<Self> {
            fs::create_dir_all(&folder)?;
            let lock = File::create(folder.join("lock"))?;
            lock.lock()?;
            Ok(Self { folder, _lock: lock })
        };
        let user = etcetera::choose_base_strategy().map_err(Into::into);
        user.and_then(|user| lock(user.cache_dir().join("stepwell-build")))
            .or_else(|_| lock(fallback.join("cache")))
    }

    /// The folder `name`, which `make` fills if no earlier build has finished doing so.
    pub fn entry(&self, name: &str, make: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
        let folder = self.folder.join(name);
        let finished = folder.join("finished");
        if !finished.exists() {
            if folder.exists() {
                fs::remove_dir_all(&folder)?;
            }
            fs::create_dir_all(&folder)?;
            make(&folder)?;
            File::create(finished)?;
        }
        Ok(folder)
    }
}

/// Runs a command and gives its stdout. `advice` says what to do if the program is missing.
pub fn run(command: &mut Command, advice: &str) -> Result<Vec<u8>> {
    let program = command.get_program().display().to_string();
    let done =
        command.output().map_err(|error| format!("cannot run {program}: {error}. {advice}"))?;
    if !done.status.success() {
        return Err(format!(
            "{command:?} failed:\n{}{advice}",
            String::from_utf8_lossy(&done.stderr)
        )
        .into());
    }
    Ok(done.stdout)
}

/// A short digest of these files' contents.
pub fn digest(files: &[PathBuf]) -> Result<String> {
    let mut hasher = blake3::Hasher::new();
    for file in files {
        hasher.update(blake3::hash(&fs::read(file)?).as_bytes());
    }
    Ok(hasher.finalize().to_hex()[..32].to_owned())
}

/// The files directly in a folder, in order of name.
pub fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files =
        fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    files.retain(|path| path.is_file());
    files.sort();
    Ok(files)
}
