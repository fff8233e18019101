//! Whole files in one call, which holds none of the step's descriptors.

use std::io::{self, Read, Write};

use cap_std::fs::MetadataExt;
use rustix::fs::OFlags;
use rustix::io::Errno;
use serde_bytes::ByteBuf;

use super::attributes::permissions;
use super::descriptors::{CHUNK, OpenFile, open_flags};
use super::failure::{FsResult, syscall};
use super::place::{Last, Place};
use super::quota::{Counted, spend_bytes};
use super::reach::Need;
use crate::sandbox::calls::{OpResult, Step};

/// Past this the shims read in pieces, so that the host does not hold a second copy of a large
/// file.
const SMALL_FILE: u64 = 4 << 20;

/// The file's contents, or nothing if it is large.
pub(super) fn read_small_file(
    step: &Step,
    (path, flags): (ByteBuf, u32),
) -> OpResult<Option<Counted<ByteBuf>>> {
    let open =
        syscall("open", &[&path], || OpenFile::open(step, &path, open_flags(flags)?, 0o666))?;
    (open.metadata.len() <= SMALL_FILE)
        .then(|| syscall("read", &[], || read_to_end(step, &open)))
        .transpose()
}

pub(super) fn read_whole(step: &Step, path: &[u8]) -> OpResult<Vec<u8>> {
    let open = syscall("open", &[path], || OpenFile::open(step, path, OFlags::RDONLY, 0))?;
    Ok(syscall("read", &[], || read_to_end(step, &open))?.value.into_vec())
}

fn read_to_end(step: &Step, open: &OpenFile) -> FsResult<Counted<ByteBuf>> {
    let mut counted = usize::try_from(open.metadata.len()).map_err(|_| Errno::FBIG)?;
    let mut held = step.hold(counted)?;
    let mut bytes = Vec::with_capacity(counted);
    while (&open.file).take(CHUNK as u64).read_to_end(&mut bytes)? > 0 {
        step.check_stop()?;
        // The file may have grown since it was opened.
        held.grow(bytes.capacity().saturating_sub(counted))?;
        counted = bytes.capacity();
    }
    Ok(Counted { value: bytes.into(), _held: held })
}

pub(super) fn write_file(
    step: &Step,
    (path, bytes, flags, mode): (ByteBuf, ByteBuf, u32, u32),
) -> OpResult<()> {
    // Counted first, so that a step that is over its quota does not empty the file.
    spend_bytes(step, bytes.len() as u64)?;
    let open = syscall("open", &[&path], || OpenFile::open(step, &path, open_flags(flags)?, mode))?;
    syscall("write", &[], || {
        bytes.chunks(CHUNK).try_for_each(|chunk| {
            step.check_stop()?;
            Ok((&open.file).write_all(chunk)?)
        })
    })
}

pub(super) fn copy_file(
    step: &Step,
    (from, to, exclusive): (ByteBuf, ByteBuf, bool),
) -> OpResult<()> {
    syscall("copyfile", &[&from, &to], || {
        let source = OpenFile::open(step, &from, OFlags::RDONLY, 0)?;
        if source.metadata.is_dir() {
            // Node deletes the destination before it fails. That is left undone here.
            return Place::find(step, &to, Need::Write, Last::Follow).and(Err(Errno::ISDIR.into()));
        }
        let mode = source.metadata.mode() & 0o777;
        let mut left = source.metadata.len();
        spend_bytes(step, left)?;
        let flags = OFlags::WRONLY
            | OFlags::CREATE
            | if exclusive { OFlags::EXCL } else { OFlags::empty() };
        let copy = OpenFile::open(step, &to, flags, mode)?;
        if (copy.metadata.dev(), copy.metadata.ino())
            == (source.metadata.dev(), source.metadata.ino())
        {
            return Ok(());
        }
        copy.file.set_len(0)?;
        rustix::fs::fchmod(&copy.file, permissions(mode)?)?;
        let (source, mut copy) = (source.file.into_std(), copy.file.into_std());
        loop {
            step.check_stop()?;
            match io::copy(&mut (&source).take(left.min(CHUNK as u64)), &mut copy)? {
                0 => return Ok(()),
                copied => left -= copied,
            }
        }
    })
}
