//! Listing a folder, and adding or removing one of its entries.

use std::os::unix::ffi::OsStringExt;

use cap_fs_ext::DirExt;
use cap_std::fs::{FileType, FileTypeExt};
use rustix::fs::AtFlags;
use rustix::io::Errno;
use serde_bytes::ByteBuf;

use super::attributes::permissions;
use super::failure::{Failure, FsResult, syscall};
use super::place::{Last, Place};
use super::quota::{Counted, spend_entry};
use super::reach::Need;
use crate::sandbox::calls::{OpResult, Step};

/// What the host holds for one listed entry, beside its name.
pub(super) const ENTRY_BYTES: usize = 64;

/// Names with their `UV_DIRENT_` kinds. `readdir` sorts them and `opendir` does not. A protected
/// name is listed like any other, since leaving it out would be a different answer from Node's;
/// using it is denied.
pub(super) fn readdir(
    step: &Step,
    (path, sorted): (ByteBuf, bool),
) -> OpResult<Counted<Vec<(ByteBuf, u8)>>> {
    let (name, shown): (_, &[&[u8]]) =
        if sorted { ("scandir", &[&path]) } else { ("opendir", &[]) };
    syscall(name, shown, || {
        let place = Place::find(step, &path, Need::Read, Last::Follow)?;
        let mut held = step.hold(0)?;
        let mut entries = Vec::new();
        for entry in place.folder.open_dir_nofollow(&place.name)?.entries()? {
            step.check_stop()?;
            let entry = entry?;
            let name = entry.file_name().into_vec();
            held.grow(name.len() + ENTRY_BYTES)?;
            entries.push((ByteBuf::from(name), dirent_kind(super::tree::kind_of(&entry)?)));
        }
        if sorted {
            entries.sort_unstable();
        }
        Ok(Counted { value: entries, _held: held })
    })
}

fn dirent_kind(it: FileType) -> u8 {
    let kinds = [
        it.is_file(),
        it.is_dir(),
        it.is_symlink(),
        it.is_fifo(),
        it.is_socket(),
        it.is_char_device(),
        it.is_block_device(),
    ];
    (1..).zip(kinds).find_map(|(kind, matches)| matches.then_some(kind)).unwrap_or(0)
}

fn make_folder(step: &Step, path: &[u8], mode: u32) -> FsResult<()> {
    make_folder_at(step, &Place::find(step, path, Need::Folder, Last::Keep)?, mode)
}

fn make_folder_at(step: &Step, place: &Place, mode: u32) -> FsResult<()> {
    if place.found.is_some() {
        return Err(Errno::EXIST.into());
    }
    spend_entry(step)?;
    Ok(rustix::fs::mkdirat(&place.folder, &place.name, permissions(mode & 0o1777)?)?)
}

pub(super) fn mkdir(step: &Step, (path, mode): (ByteBuf, u32)) -> OpResult<()> {
    syscall("mkdir", &[&path], || make_folder(step, &path, mode))
}

/// The part of a path before its last name.
fn parent(path: &[u8]) -> Option<&[u8]> {
    let end = path.iter().rposition(|byte| *byte != b'/')?;
    Some(&path[..path[..end].iter().rposition(|byte| *byte == b'/')?.max(1)])
}

/// Makes a folder and those above it. Returns the first that it made.
pub(super) fn mkdir_all(step: &Step, (path, mode): (ByteBuf, u32)) -> OpResult<Option<ByteBuf>> {
    syscall("mkdir", &[&path], || {
        let find = |path| Place::find(step, path, Need::Folder, Last::Keep);
        // It gives the place if it made a folder there, and nothing if one was there.
        let make = |path, place: Place| match make_folder_at(step, &place, mode) {
            Err(Failure::System(Errno::EXIST)) => {
                let is_folder =
                    Place::find(step, path, Need::Presence, Last::Follow)?.existing()?.is_dir();
                if is_folder { Ok(None) } else { Err(Errno::EXIST.into()) }
            }
            made => made.map(|()| Some(place)),
        };
        let (mut next, mut below) = (&path[..], Vec::new());
        let mut made = loop {
            match (find(next).and_then(|place| make(next, place)), parent(next)) {
                (Err(Failure::System(Errno::NOENT)), Some(above)) => {
                    below.push(std::mem::replace(&mut next, above))
                }
                (made, _) => break made?,
            }
        };
        let mut first = made.is_some().then_some(next);
        for path in below.into_iter().rev() {
            let place = match made {
                Some(above) => above.further(step, path, &path[next.len()..])?,
                None => find(path)?,
            };
            (made, next) = (make(path, place)?, path);
            first = first.or(made.is_some().then_some(path));
        }
        Ok(first.map(ByteBuf::from))
    })
}

pub(super) fn mkdtemp(step: &Step, (prefix,): (ByteBuf,)) -> OpResult<ByteBuf> {
    const LETTERS: &[u8] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
    let template = [&prefix[..], b"XXXXXX"].concat();
    syscall("mkdtemp", &[&template], || {
        // The name differs on every run, so only a grant of the folder around it can admit it.
        Place::find_parent(step, parent(&template).unwrap_or(b"."))?;
        loop {
            let mut random = [0; 6];
            getrandom::fill(&mut random).map_err(|_| Errno::IO)?;
            let path =
                [&prefix[..], &random.map(|byte| LETTERS[usize::from(byte) % LETTERS.len()])]
                    .concat();
            match make_folder(step, &path, 0o700) {
                Err(Failure::System(Errno::EXIST)) => {}
                made => return made.map(|()| path.into()),
            }
        }
    })
}

fn remove(step: &Step, path: &[u8], flags: AtFlags) -> FsResult<()> {
    let place = Place::find(step, path, Need::Write, Last::Keep)?;
    if place.must_be_folder && !place.existing()?.is_dir() {
        return Err(Errno::NOTDIR.into());
    }
    Ok(rustix::fs::unlinkat(&place.folder, &place.name, flags)?)
}

pub(super) fn unlink(step: &Step, (path,): (ByteBuf,)) -> OpResult<()> {
    syscall("unlink", &[&path], || remove(step, &path, AtFlags::empty()))
}

pub(super) fn rmdir(step: &Step, (path,): (ByteBuf,)) -> OpResult<()> {
    syscall("rmdir", &[&path], || remove(step, &path, AtFlags::REMOVEDIR))
}
