//! What is known of a path, apart from its contents.

use std::ffi::CString;
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStringExt;
use std::time::UNIX_EPOCH;

use cap_std::fs::{Metadata, MetadataExt};
use rustix::fs::{Access, AtFlags, Mode, Timespec, Timestamps};
use rustix::io::Errno;
use serde_bytes::ByteBuf;

use super::failure::{FsResult, syscall};
use super::place::{Last, Place};
use super::reach::Need;
use crate::sandbox::calls::{Fault, OpResult, Step};

/// The fields of Node's `Stats` in its own order, as decimal text, since some do not fit a
/// JavaScript number.
pub(super) fn describe(it: &Metadata) -> String {
    let born = it
        .created()
        .ok()
        .and_then(|time| time.into_std().duration_since(UNIX_EPOCH).ok())
        .unwrap_or_default();
    let identity =
        [it.dev(), it.mode().into(), it.nlink(), it.uid().into(), it.gid().into(), it.rdev()];
    let size = [it.blksize(), it.ino(), it.size(), it.blocks()];
    let times =
        [it.atime(), it.atime_nsec(), it.mtime(), it.mtime_nsec(), it.ctime(), it.ctime_nsec()];
    let birth = [born.as_secs(), born.subsec_nanos().into()];
    let fields = identity.into_iter().chain(size).map(i128::from);
    let fields = fields.chain(times.map(i128::from)).chain(birth.map(i128::from));
    fields.map(|field| field.to_string()).collect::<Vec<_>>().join(" ")
}

/// A script's mode. A program that it wrote must never run with the rights of Stepwell's user.
pub(super) fn permissions(mode: u32) -> OpResult<Mode> {
    let mode = Mode::from_bits_truncate((mode & 0o7777) as _);
    if mode.intersects(Mode::SUID | Mode::SGID) {
        return Err(Fault::unsupported("a set-user-ID or set-group-ID mode"));
    }
    Ok(mode)
}

/// Seconds, kept to the microsecond as Node keeps them.
pub(super) fn timestamps(accessed: f64, modified: f64) -> FsResult<Timestamps> {
    let convert = |seconds: f64| {
        let micros = (seconds.fract() * 1e9) as i64 / 1000;
        let tv_sec = (seconds as i64).saturating_add(micros.div_euclid(1_000_000));
        let time = Timespec { tv_sec, tv_nsec: (micros.rem_euclid(1_000_000) * 1000) as _ };
        seconds.is_finite().then_some(time).ok_or(Errno::INVAL)
    };
    Ok(Timestamps { last_access: convert(accessed)?, last_modification: convert(modified)? })
}

fn last(follows: bool) -> Last {
    if follows { Last::Follow } else { Last::Inspect }
}

/// `to_write` marks a look at what is about to be removed or replaced, which needs that grant even
/// if nothing is there.
pub(super) fn stat(
    step: &Step,
    (path, follows, to_write): (ByteBuf, bool, bool),
) -> OpResult<String> {
    let need = if to_write { Need::Write } else { Need::Metadata };
    syscall(if follows { "stat" } else { "lstat" }, &[&path], || {
        Ok(describe(Place::find(step, &path, need, last(follows))?.existing()?))
    })
}

pub(super) fn access(step: &Step, (path, mode): (ByteBuf, u32)) -> OpResult<()> {
    syscall("access", &[&path], || {
        let mode = Access::from_bits_truncate((mode & 0o7) as _);
        let need = match mode {
            _ if mode.is_empty() => Need::Presence,
            _ if mode.contains(Access::WRITE_OK) => Need::Write,
            _ => Need::Read,
        };
        let place = Place::find(step, &path, need, Last::Follow)?;
        place.existing()?;
        if mode.is_empty() {
            return Ok(());
        }
        Ok(rustix::fs::accessat(&place.folder, &place.name, mode, AtFlags::SYMLINK_NOFOLLOW)?)
    })
}

pub(super) fn realpath(step: &Step, (path,): (ByteBuf,)) -> OpResult<ByteBuf> {
    syscall("realpath", &[&path], || {
        let place = Place::find(step, &path, Need::Presence, Last::Follow)?;
        place.existing()?;
        Ok(place.path.into_os_string().into_vec().into())
    })
}

pub(super) fn readlink(step: &Step, (path,): (ByteBuf,)) -> OpResult<ByteBuf> {
    syscall("readlink", &[&path], || {
        let place = Place::find(step, &path, Need::Metadata, Last::Inspect)?;
        Ok(rustix::fs::readlinkat(&place.folder, &place.name, Vec::new())?.into_bytes().into())
    })
}

pub(super) fn chmod(step: &Step, (path, mode): (ByteBuf, u32)) -> OpResult<()> {
    syscall("chmod", &[&path], || {
        let place = Place::find(step, &path, Need::Write, Last::Follow)?;
        let (name, mode) =
            (CString::new(place.name.into_vec()).map_err(|_| Errno::INVAL)?, permissions(mode)?);
        // Neither cap-std nor rustix can change a mode without following a link; the C library can.
        // SAFETY: the folder is open and the name is terminated, and both outlive the call.
        let status = unsafe {
            libc::fchmodat(
                place.folder.as_raw_fd(),
                name.as_ptr(),
                mode.bits(),
                libc::AT_SYMLINK_NOFOLLOW,
            )
        };
        if status == 0 { Ok(()) } else { Err(io::Error::last_os_error().into()) }
    })
}

pub(super) fn utimes(
    step: &Step,
    (path, accessed, modified, follows): (ByteBuf, f64, f64, bool),
) -> OpResult<()> {
    syscall(if follows { "utime" } else { "lutime" }, &[&path], || {
        let place = Place::find(step, &path, Need::Write, last(follows))?;
        let times = timestamps(accessed, modified)?;
        Ok(rustix::fs::utimensat(&place.folder, &place.name, &times, AtFlags::SYMLINK_NOFOLLOW)?)
    })
}
