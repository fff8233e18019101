//! Reading source files and package manifests, which a script may have made, and may be changing.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use oxc_resolver::{FileMetadata, FileSystem, FileSystemOs, ResolveError};
use rustix::fs::{Mode, OFlags};
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::exhaustion;

const MAX_SOURCE: u64 = 32 << 20;
const MAX_MANIFEST: u64 = 1 << 20;
/// The resolver walks a manifest by recursion.
const MAX_MANIFEST_DEPTH: usize = 64;

/// Opening a pipe must not wait for a writer.
const FLAGS: OFlags =
    OFlags::RDONLY.union(OFlags::CLOEXEC).union(OFlags::NONBLOCK).union(OFlags::NOCTTY);

type Watcher = Box<dyn Fn(&Path) + Send + Sync>;

tokio::task_local! {
    static WATCHER: Watcher;
}

/// Tells `watcher` of each path that `work` is about to look at through this module.
pub(crate) async fn watched<F: Future>(watcher: Watcher, work: F) -> F::Output {
    WATCHER.scope(watcher, work).await
}

fn announce(path: &Path) -> &Path {
    _ = WATCHER.try_with(|watcher| watcher(path));
    path
}

/// Reads a path that has been checked with its links resolved. A link that has since appeared in it
/// is refused.
pub(crate) fn read_source_ambient(path: &Path) -> io::Result<Vec<u8>> {
    announce(path);
    #[cfg(target_os = "linux")]
    match rustix::fs::openat2(
        rustix::fs::CWD,
        path,
        FLAGS,
        Mode::empty(),
        rustix::fs::ResolveFlags::NO_SYMLINKS,
    ) {
        Err(rustix::io::Errno::NOSYS | rustix::io::Errno::PERM) => {}
        opened => return read_bounded(opened?.into(), MAX_SOURCE),
    }
    let file = rustix::fs::open(path, FLAGS | OFlags::NOFOLLOW, Mode::empty())?;
    if path.canonicalize()? != path {
        return Err(rustix::io::Errno::LOOP.into());
    }
    read_bounded(file.into(), MAX_SOURCE)
}

/// The path with its links resolved, if it is a file.
pub(super) fn find_file_ambient(path: &Path) -> Option<PathBuf> {
    announce(path).is_file().then(|| path.canonicalize().ok())?
}

pub(super) fn read_manifest_ambient(path: &Path) -> io::Result<Vec<u8>> {
    read_manifest(rustix::fs::open(announce(path), FLAGS, Mode::empty())?.into())
}

fn read_manifest(file: File) -> io::Result<Vec<u8>> {
    let bytes = read_bounded(file, MAX_MANIFEST)?;
    if nesting(&bytes) > MAX_MANIFEST_DEPTH {
        Err(io::Error::other("it is nested too deeply"))
    } else {
        Ok(bytes)
    }
}

/// What is needed of a `package.json` outside the resolver.
#[derive(Default, Deserialize)]
pub(super) struct Package {
    #[serde(rename = "type")]
    pub kind: Option<String>,
    pub exports: Option<IgnoredAny>,
}

/// The manifest in a folder, if it has one. One that is not valid says nothing.
pub(super) fn read_package_ambient(folder: &Path) -> Option<Package> {
    let bytes = read_manifest_ambient(&folder.join("package.json")).ok()?;
    Some(serde_json::from_str(&encoding_rs::UTF_8.decode(&bytes).0).unwrap_or_default())
}

fn read_bounded(file: File, limit: u64) -> io::Result<Vec<u8>> {
    let found = file.metadata()?;
    if !found.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if found.len() > limit {
        return Err(io::Error::other(format!("it is larger than {} MiB", limit >> 20)));
    }
    let mut bytes = Vec::with_capacity(found.len() as usize);
    file.take(found.len()).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The resolver's view of the disk. It learns which files exist, and reads only `package.json`.
#[derive(Clone)]
pub(crate) struct AmbientFiles(FileSystemOs, Lack);

/// What the host lacked to open a manifest. The resolver would go on as if there were no such file.
pub(crate) type Lack = Arc<OnceLock<String>>;

impl AmbientFiles {
    pub(crate) fn reporting_to(lack: Lack) -> Self {
        Self(FileSystemOs::new(), lack)
    }
}

impl FileSystem for AmbientFiles {
    fn new() -> Self {
        Self::reporting_to(Lack::default())
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let opened = rustix::fs::open(announce(path), FLAGS, Mode::empty());
        if let Some(lack) =
            opened.as_ref().err().and_then(|errno| exhaustion::explain_errno(*errno))
        {
            self.1.get_or_init(|| lack);
        }
        read_manifest(opened?.into())
    }

    fn read_to_string(&self, path: &Path) -> io::Result<String> {
        String::from_utf8(self.read(path)?).map_err(io::Error::other)
    }

    fn metadata(&self, path: &Path) -> io::Result<FileMetadata> {
        self.0.metadata(announce(path))
    }

    fn symlink_metadata(&self, path: &Path) -> io::Result<FileMetadata> {
        self.0.symlink_metadata(announce(path))
    }

    fn read_link(&self, path: &Path) -> Result<PathBuf, ResolveError> {
        self.0.read_link(announce(path))
    }

    fn canonicalize(&self, path: &Path) -> io::Result<PathBuf> {
        self.0.canonicalize(announce(path))
    }
}

/// How deep a JSON text's brackets go, outside its strings.
fn nesting(json: &[u8]) -> usize {
    let (mut depth, mut deepest, mut in_string) = (0_usize, 0, false);
    let mut bytes = json.iter();
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => in_string = !in_string,
            b'\\' => _ = bytes.next(),
            b'{' | b'[' if !in_string => depth += 1,
            b'}' | b']' if !in_string => depth = depth.saturating_sub(1),
            _ => {}
        }
        deepest = deepest.max(depth);
    }
    deepest
}
