//! Tells whether a worker has the caller's files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use stepwell_host::own_files;
use stepwell_runner::Rejection;

/// The BLAKE3 hash of a line `HASH  PATH` for each file, sorted by its path from the project: what `b3sum` prints.
/// What the scripts among `files` import from the project counts too. It blocks.
pub fn digest(project: &Path, files: &[PathBuf]) -> Result<String, Rejection> {
    let name =
        |file: &PathBuf| file.strip_prefix(project).unwrap_or(file).to_string_lossy().into_owned();
    let files: BTreeMap<_, _> = files
        .iter()
        .flat_map(|file| own_files(file, project))
        .map(|file| (name(&file), file))
        .collect();
    let mut listing = blake3::Hasher::new();
    for (name, file) in files {
        let content = std::fs::read(&file).map_err(|error| Rejection::io("read", &file, &error))?;
        listing.update(format!("{}  {name}\n", blake3::hash(&content)).as_bytes());
    }
    Ok(listing.finalize().to_string())
}
