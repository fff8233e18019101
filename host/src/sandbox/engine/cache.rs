//! The cache folder: the compiled guest, and compiled modules. Any fault here costs time and
//! nothing else.

use std::fs::{self, DirBuilder, File, Metadata};
use std::io::{self, Seek, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The most that the folder holds. Past it, the files that were least recently read go first.
const MAX_SIZE: u64 = 256 << 20;
/// Listing the folder is slow, so it is pruned only once this much has been written to it, by any
/// process.
const PRUNE_EVERY: u64 = 16 << 20;
/// What a file costs on disk, at the least.
const BLOCK: u64 = 4096;
const LOCK: &str = "lock";
/// A file with one byte for each block written since the last pruning.
const TALLY: &str = "tally";
/// The folder beside the program in which a release has the compiled guest, as the cache would have
/// it.
const SHIPPED: &str = "stepwell-guest";

#[derive(Clone)]
pub(super) struct Cache {
    folder: Option<Arc<Path>>,
    /// Whether the process runs one command and ends.
    pub(super) is_brief: bool,
}

impl Cache {
    /// The folder holds machine code, so one that another user could write to is not used.
    pub(super) fn open(folder: Option<PathBuf>, is_brief: bool) -> Self {
        let folder = folder.map(|folder| folder.join("sandbox")).filter(|folder| {
            let found = fs::metadata(folder).or_else(|_| {
                DirBuilder::new()
                    .recursive(true)
                    .mode(0o700)
                    .create(folder)
                    .and_then(|()| fs::metadata(folder))
            });
            found.is_ok_and(|found| found.is_dir() && is_private(&found))
        });
        if let Some(folder) = &folder
            && fs::metadata(folder.join(TALLY))
                .is_ok_and(|tally| tally.len() * BLOCK >= PRUNE_EVERY)
        {
            prune(folder, MAX_SIZE - 2 * PRUNE_EVERY)
                .and_then(|()| fs::remove_file(folder.join(TALLY)))
                .ok();
        }
        Self { folder: folder.map(Arc::from), is_brief }
    }

    pub(super) fn folder(&self) -> Option<&Path> {
        self.folder.as_deref()
    }

    /// Waits for other processes' turns, and holds this one's until the file is dropped.
    pub(super) fn lock(&self) -> Option<File> {
        let file = File::create(self.folder()?.join(LOCK)).ok()?;
        file.lock().ok().map(|()| file)
    }

    /// A small entry, if it is whole.
    pub(super) fn read(&self, name: &str) -> Option<Vec<u8>> {
        read_whole(self.folder()?, name)
    }

    /// Its digest is stored after it.
    pub(super) fn store(&self, name: &str, bytes: &[u8]) {
        self.write(name, &[bytes, digest_of(name, bytes).as_bytes()]);
    }

    /// A large entry, if it is whole, from the cache or else from the folder that a release has
    /// beside the program. Hashing it would take longer than a step, so that is skipped while the
    /// file is the very one that was last hashed.
    fn open_verified(&self, name: &str) -> Option<(File, String)> {
        let own = self.folder().and_then(|folder| File::open(folder.join(name)).ok());
        let own = own.filter(|file| file.metadata().is_ok_and(|found| is_private(&found)));
        let file = own.or_else(|| open_shipped(name))?;
        let identity = identify(&file.metadata().ok()?);
        let stamp = self
            .read(&stamp_name(name))
            .or_else(|| read_whole(&shipped_folder()?.0, &stamp_name(name)))?;
        let (digest, stamped) = stamp.split_first_chunk::<{ blake3::OUT_LEN }>()?;
        if stamped != identity.as_bytes() {
            if digest_of_file(&file).ok()? != *digest {
                return None;
            }
            self.store(&stamp_name(name), &[&digest[..], identity.as_bytes()].concat());
        }
        Some((file, identity))
    }

    /// The same, to be mapped. A process dies if a file that it has mapped is cut short, so it gets
    /// a nameless copy, unless it is a brief one, to which the time matters more.
    pub(super) fn open_to_map(&self, name: &str) -> Option<File> {
        let (mut entry, identity) = self.open_verified(name)?;
        if self.is_brief {
            return Some(entry);
        }
        let mut copy = crate::platform::nameless_file().ok()?;
        entry.rewind().and_then(|()| io::copy(&mut entry, &mut copy)).ok()?;
        (identify(&entry.metadata().ok()?) == identity).then_some(copy)
    }

    pub(super) fn store_verified(&self, name: &str, bytes: &[u8]) {
        // The stamp vouches for the bytes, so they must be on the disk before it is.
        let stored = self
            .write(name, &[bytes])
            .and_then(|file| file.sync_all().and_then(|()| file.metadata()).ok());
        if let Some(stored) = stored {
            self.store(
                &stamp_name(name),
                &[blake3::hash(bytes).as_bytes(), identify(&stored).as_bytes()].concat(),
            );
        }
    }

    fn write(&self, name: &str, parts: &[&[u8]]) -> Option<File> {
        let folder = self.folder()?;
        let size = parts.iter().map(|part| part.len() as u64).sum::<u64>() + BLOCK;
        let attempt = || -> io::Result<File> {
            let mut tally = File::options().append(true).create(true).open(folder.join(TALLY))?;
            tally.write_all(&vec![0; (size / BLOCK) as usize])?;
            // A short process leaves the pruning to the next one's start-up, which no step is
            // charged for.
            if tally.metadata()?.len() * BLOCK >= 2 * PRUNE_EVERY {
                tally.set_len(0)?;
                let folder = folder.to_owned();
                std::thread::Builder::new()
                    .spawn(move || prune(&folder, MAX_SIZE - 2 * PRUNE_EVERY))?;
            }
            let mut file = tempfile::NamedTempFile::new_in(folder)?;
            parts.iter().try_for_each(|part| file.write_all(part))?;
            Ok(file.persist(folder.join(name))?)
        };
        attempt()
            .inspect_err(|error| tracing::debug!("cannot write to {}: {error}", folder.display()))
            .ok()
    }
}

fn read_whole(folder: &Path, name: &str) -> Option<Vec<u8>> {
    let mut bytes = fs::read(folder.join(name)).ok()?;
    let digest = bytes.split_off(bytes.len().checked_sub(blake3::OUT_LEN)?);
    (digest_of(name, &bytes).as_bytes() == digest.as_slice()).then_some(bytes)
}

/// With what is known of the program's own file.
fn shipped_folder() -> Option<(PathBuf, Metadata)> {
    let program = std::env::current_exe().ok()?;
    Some((program.with_file_name(SHIPPED), program.metadata().ok()?))
}

/// It is trusted only if whoever could have written it could have written the program too.
fn open_shipped(name: &str) -> Option<File> {
    let (folder, program) = shipped_folder()?;
    let file = File::open(folder.join(name)).ok()?;
    let found = file.metadata().ok()?;
    let more_writers = found.mode() & !program.mode() & 0o022;
    ((found.uid(), found.gid(), more_writers) == (program.uid(), program.gid(), 0)).then_some(file)
}

fn is_private(found: &Metadata) -> bool {
    found.uid() == rustix::process::geteuid().as_raw() && found.mode() & 0o022 == 0
}

fn digest_of(name: &str, bytes: &[u8]) -> blake3::Hash {
    blake3::Hasher::new().update(name.as_bytes()).update(bytes).finalize()
}

/// Inlined, its buffer would cost every caller 64 KiB of fresh stack.
#[inline(never)]
fn digest_of_file(file: &File) -> io::Result<blake3::Hash> {
    Ok(blake3::Hasher::new().update_reader(file)?.finalize())
}

fn stamp_name(name: &str) -> String {
    format!("{name}.stamp")
}

/// No write leaves a file's change time as it was.
fn identify(file: &Metadata) -> String {
    format!("{} {} {} {}.{}", file.dev(), file.ino(), file.size(), file.ctime(), file.ctime_nsec())
}

fn prune(folder: &Path, keep: u64) -> io::Result<()> {
    let entries = fs::read_dir(folder)?.filter_map(|entry| {
        let entry =
            entry.ok().filter(|entry| entry.file_name() != LOCK && entry.file_name() != TALLY)?;
        let file = entry.metadata().ok()?;
        Some((file.atime().max(file.mtime()), file.size().next_multiple_of(BLOCK), entry.path()))
    });
    let mut entries: Vec<_> = entries.collect();
    entries.sort_unstable_by_key(|(used, ..)| std::cmp::Reverse(*used));
    let mut total = 0;
    for (_, size, path) in entries {
        total += size;
        if total > keep {
            // Another process may have removed it first.
            fs::remove_file(path).ok();
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;
    use std::time::{Duration, SystemTime};

    use super::*;

    #[test]
    fn an_entry_is_read_only_while_it_is_whole_and_under_its_own_name() {
        let scratch = tempfile::tempdir().unwrap();
        let cache = Cache::open(Some(scratch.path().to_owned()), false);
        let folder = cache.folder().unwrap();
        cache.store("a", b"bytecode");
        assert_eq!(cache.read("a").unwrap(), b"bytecode");
        fs::copy(folder.join("a"), folder.join("b")).unwrap();
        assert_eq!(cache.read("b"), None);
        for length in [20, 0] {
            File::options().write(true).open(folder.join("a")).unwrap().set_len(length).unwrap();
            assert_eq!(cache.read("a"), None);
        }
    }

    #[test]
    fn a_large_entry_survives_being_copied_but_not_being_changed() {
        let scratch = tempfile::tempdir().unwrap();
        let cache = Cache::open(Some(scratch.path().to_owned()), false);
        cache.store_verified("guest", b"machine code");
        assert!(cache.write("guest", &[b"machine code"]).is_some());
        assert!(cache.open_verified("guest").is_some());
        assert!(cache.write("guest", &[b"machine c0de"]).is_some());
        assert!(cache.open_verified("guest").is_none());
    }

    #[test]
    fn a_folder_that_others_can_write_to_is_not_used() {
        let scratch = tempfile::tempdir().unwrap();
        let folder =
            Cache::open(Some(scratch.path().to_owned()), false).folder().unwrap().to_owned();
        fs::set_permissions(folder, fs::Permissions::from_mode(0o777)).unwrap();
        assert_eq!(Cache::open(Some(scratch.path().to_owned()), false).folder(), None);
    }

    #[test]
    fn a_full_folder_is_pruned_when_it_is_next_opened() {
        let scratch = tempfile::tempdir().unwrap();
        let cache = Cache::open(Some(scratch.path().to_owned()), false);
        let old = File::create(cache.folder().unwrap().join("old")).unwrap();
        old.set_len(MAX_SIZE).unwrap();
        old.set_times(
            fs::FileTimes::new()
                .set_accessed(SystemTime::UNIX_EPOCH)
                .set_modified(SystemTime::UNIX_EPOCH),
        )
        .unwrap();
        cache.store("new", &vec![1; PRUNE_EVERY as usize]);
        let cache = Cache::open(Some(scratch.path().to_owned()), false);
        assert!(!cache.folder().unwrap().join("old").exists());
        assert!(cache.read("new").is_some());
    }

    #[test]
    fn pruning_keeps_what_was_used_last() {
        let scratch = tempfile::tempdir().unwrap();
        for (name, age) in [("old", 300), ("new", 100), ("middle", 200)] {
            let mut file = File::create(scratch.path().join(name)).unwrap();
            file.write_all(b"x").unwrap();
            let when = SystemTime::now() - Duration::from_secs(age);
            file.set_times(fs::FileTimes::new().set_accessed(when).set_modified(when)).unwrap();
        }
        prune(scratch.path(), 2 * BLOCK).unwrap();
        assert_eq!(
            ["old", "middle", "new"].map(|name| scratch.path().join(name).exists()),
            [false, true, true]
        );
    }
}
