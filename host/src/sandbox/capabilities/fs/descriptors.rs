//! Open files.

use std::io::{Read, Write};
use std::path::PathBuf;
use std::sync::Arc;

use cap_std::fs::{File, FileExt, Metadata};
use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;
use serde_bytes::ByteBuf;

use super::attributes::{describe, permissions, timestamps};
use super::failure::{FsResult, syscall};
use super::place::{Last, Place};
use super::quota::{Counted, spend_bytes, spend_entry};
use super::reach::{Need, Reach};
use crate::sandbox::calls::{Fault, Handles, OpResult, Resource, Step};

/// The most that one call reads or writes. The shims make as many calls as they need.
pub(super) const CHUNK: usize = 1 << 20;

/// `fs.constants` as the guest has them, which is the same on every host.
const FLAGS: &[(u32, OFlags)] = &[
    (0o1, OFlags::WRONLY),
    (0o2, OFlags::RDWR),
    (0o100, OFlags::CREATE),
    (0o200, OFlags::EXCL),
    (0o400, OFlags::NOCTTY),
    (0o1000, OFlags::TRUNC),
    (0o2000, OFlags::APPEND),
    (0o4000, OFlags::NONBLOCK),
    (0o10000, OFlags::SYNC),
    (0o200000, OFlags::DIRECTORY),
    (0o400000, OFlags::NOFOLLOW),
    (0o4000000, OFlags::SYNC),
];

pub(super) fn open_flags(bits: u32) -> OpResult<OFlags> {
    let unknown = FLAGS.iter().fold(bits, |rest, (bit, _)| rest & !bit);
    if unknown != 0 {
        return Err(Fault::unsupported(format_args!("the open flag {unknown}")));
    }
    Ok(FLAGS.iter().filter(|(bit, _)| bits & bit != 0).map(|(_, flag)| *flag).collect())
}

/// A regular file or a folder.
pub(super) struct OpenFile {
    pub(super) file: File,
    /// As it was when opened.
    pub(super) metadata: Metadata,
    path: PathBuf,
}

impl Resource for OpenFile {
    const LIMIT: usize = 256;
    const NAME: &'static str = "open files";
}

impl OpenFile {
    pub(super) fn open(step: &Step, given: &[u8], flags: OFlags, mode: u32) -> FsResult<Self> {
        let writes =
            flags.intersects(OFlags::WRONLY | OFlags::RDWR | OFlags::CREATE | OFlags::TRUNC);
        let keeps_link =
            flags.contains(OFlags::NOFOLLOW) || flags.contains(OFlags::CREATE | OFlags::EXCL);
        let need = if writes { Need::Write } else { Need::Read };
        if flags.contains(OFlags::CREATE) && given.ends_with(b"/") {
            return Place::find(step, given, need, Last::Keep).and(Err(Errno::ISDIR.into()));
        }
        let place =
            Place::find(step, given, need, if keeps_link { Last::Inspect } else { Last::Follow })?;
        match &place.found {
            // Merely opening a device can act on it.
            Some(found) => refuse_special(found)?,
            None if !flags.contains(OFlags::CREATE) => return Err(Errno::NOENT.into()),
            None if place.must_be_folder => return Err(Errno::ISDIR.into()),
            None => spend_entry(step)?,
        }
        let mode = if flags.contains(OFlags::CREATE) { permissions(mode)? } else { Mode::empty() };
        // Something else may have the name by now, so nothing waits and nothing is emptied until it
        // is checked again.
        let careful = (flags - OFlags::TRUNC)
            | OFlags::NOFOLLOW
            | OFlags::NONBLOCK
            | OFlags::NOCTTY
            | OFlags::CLOEXEC;
        let file =
            File::from_std(rustix::fs::openat(&place.folder, &place.name, careful, mode)?.into());
        let metadata = file.metadata()?;
        refuse_special(&metadata)?;
        Reach::new(step, given).admit_inode(&metadata)?;
        if flags.contains(OFlags::TRUNC) && place.found.is_some() {
            file.set_len(0)?;
        }
        Ok(Self { file, metadata, path: place.path })
    }

    /// The system lets a file's owner change its attributes through a descriptor that only reads.
    fn admit_change(&self, step: &Step) -> OpResult<()> {
        Reach::new(step, self.path.as_os_str().as_encoded_bytes()).admit(&self.path, Need::Write)
    }

    fn bytes_past_end(&self, offset: u64) -> FsResult<u64> {
        Ok(offset.saturating_sub(self.file.metadata()?.len()))
    }
}

fn refuse_special(found: &Metadata) -> OpResult<()> {
    if found.is_file() || found.is_dir() || found.is_symlink() {
        return Ok(());
    }
    Err(Fault::unsupported("opening a pipe, a socket or a device"))
}

fn opened(step: &Step, fd: u32) -> FsResult<Arc<OpenFile>> {
    Ok(step.state::<Handles<OpenFile>>().get(fd).map_err(|_| Errno::BADF)?)
}

pub(super) fn open(step: &Step, (path, flags, mode): (ByteBuf, u32, u32)) -> OpResult<u32> {
    let file = syscall("open", &[&path], || OpenFile::open(step, &path, open_flags(flags)?, mode))?;
    step.state::<Handles<OpenFile>>().insert(file)
}

pub(super) fn close(step: &Step, (fd,): (u32,)) -> OpResult<()> {
    syscall("close", &[], || {
        Ok(step.state::<Handles<OpenFile>>().remove(fd).map(drop).map_err(|_| Errno::BADF)?)
    })
}

/// Offsets are JavaScript numbers, which cross as floats once they are large.
pub(super) fn read(
    step: &Step,
    (fd, length, offset): (u32, u32, Option<f64>),
) -> OpResult<Counted<ByteBuf>> {
    syscall("read", &[], || {
        let file = &opened(step, fd)?.file;
        let length = CHUNK.min(length as usize);
        let held = step.hold(length)?;
        let mut bytes = vec![0; length];
        let count = match offset {
            Some(offset) => file.read_at(&mut bytes, offset as u64)?,
            None => (&mut &*file).read(&mut bytes)?,
        };
        bytes.truncate(count);
        Ok(Counted { value: bytes.into(), _held: held })
    })
}

pub(super) fn write(
    step: &Step,
    (fd, bytes, offset): (u32, ByteBuf, Option<f64>),
) -> OpResult<u32> {
    syscall("write", &[], || {
        let open = opened(step, fd)?;
        let bytes = &bytes[..bytes.len().min(CHUNK)];
        let hole = offset.map_or(Ok(0), |offset| open.bytes_past_end(offset as u64))?;
        spend_bytes(step, hole.saturating_add(bytes.len() as u64))?;
        let count = match offset {
            Some(offset) => open.file.write_at(bytes, offset as u64)?,
            None => (&open.file).write(bytes)?,
        };
        Ok(count as u32)
    })
}

pub(super) fn ftruncate(step: &Step, (fd, length): (u32, f64)) -> OpResult<()> {
    syscall("ftruncate", &[], || {
        let open = opened(step, fd)?;
        spend_bytes(step, open.bytes_past_end(length as u64)?)?;
        Ok(open.file.set_len(length as u64)?)
    })
}

pub(super) fn fstat(step: &Step, (fd,): (u32,)) -> OpResult<String> {
    syscall("fstat", &[], || Ok(describe(&opened(step, fd)?.file.metadata()?)))
}

pub(super) fn fsync(step: &Step, (fd, data_only): (u32, bool)) -> OpResult<()> {
    syscall(if data_only { "fdatasync" } else { "fsync" }, &[], || {
        let file = &opened(step, fd)?.file;
        Ok(if data_only { file.sync_data() } else { file.sync_all() }?)
    })
}

pub(super) fn fchmod(step: &Step, (fd, mode): (u32, u32)) -> OpResult<()> {
    syscall("fchmod", &[], || {
        let open = opened(step, fd)?;
        open.admit_change(step)?;
        Ok(rustix::fs::fchmod(&open.file, permissions(mode)?)?)
    })
}

pub(super) fn futimes(step: &Step, (fd, accessed, modified): (u32, f64, f64)) -> OpResult<()> {
    syscall("futime", &[], || {
        let open = opened(step, fd)?;
        open.admit_change(step)?;
        Ok(rustix::fs::futimens(&open.file, &timestamps(accessed, modified)?)?)
    })
}
