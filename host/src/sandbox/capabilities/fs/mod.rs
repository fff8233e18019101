//! Files, under `allow.read` and `allow.write`.
//!
//! Every call that takes a path first turns it into a [`place::Place`]: a handle on a folder and
//! one name in it, admitted by [`reach`]. It then acts on that name alone and never lets the system
//! follow a link, so nothing that changes between the check and the act can lead it elsewhere.

mod aliases;
mod attributes;
mod contents;
mod descriptors;
mod entries;
mod failure;
mod moves;
mod packages;
mod place;
mod quota;
mod reach;
mod tree;
mod working_folder;

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

pub(super) use self::packages::{admit_linked, is_in_package};
use crate::sandbox::calls::Effect::{Acts, Reads};
use crate::sandbox::calls::{OpResult, Ops, Step};

pub(super) fn register(ops: &mut Ops) {
    ops.blocking("fs.access", Reads, attributes::access);
    ops.blocking("fs.chmod", Acts, attributes::chmod);
    ops.blocking("fs.readlink", Reads, attributes::readlink);
    ops.blocking("fs.realpath", Reads, attributes::realpath);
    ops.blocking("fs.stat", Reads, attributes::stat);
    ops.blocking("fs.utimes", Acts, attributes::utimes);

    ops.blocking("fs.copyFile", Acts, contents::copy_file);
    ops.blocking("fs.readFile", Acts, contents::read_small_file);
    ops.blocking("fs.writeFile", Acts, contents::write_file);

    ops.blocking("fs.close", Acts, descriptors::close);
    ops.blocking("fs.fchmod", Acts, descriptors::fchmod);
    ops.blocking("fs.fstat", Acts, descriptors::fstat);
    ops.blocking("fs.fsync", Acts, descriptors::fsync);
    ops.blocking("fs.ftruncate", Acts, descriptors::ftruncate);
    ops.blocking("fs.futimes", Acts, descriptors::futimes);
    ops.blocking("fs.open", Acts, descriptors::open);
    ops.blocking("fs.read", Acts, descriptors::read);
    ops.blocking("fs.write", Acts, descriptors::write);

    ops.blocking("fs.mkdir", Acts, entries::mkdir);
    ops.blocking("fs.mkdirAll", Acts, entries::mkdir_all);
    ops.blocking("fs.mkdtemp", Acts, entries::mkdtemp);
    ops.blocking("fs.readdir", Reads, entries::readdir);
    ops.blocking("fs.rmdir", Acts, entries::rmdir);
    ops.blocking("fs.unlink", Acts, entries::unlink);

    ops.blocking("fs.link", Acts, moves::link);
    ops.blocking("fs.removeTree", Acts, moves::remove_tree);
    ops.blocking("fs.rename", Acts, moves::rename);
    ops.blocking("fs.symlink", Acts, moves::symlink);

    ops.quick("fs.setWorkingFolder", Acts, working_folder::set);
}

/// Reads a whole file as `fs.readFileSync` would. It blocks, and the caller counts the bytes that
/// it keeps.
pub(super) fn read_granted(step: &Step, absolute: &Path) -> OpResult<Vec<u8>> {
    contents::read_whole(step, absolute.as_os_str().as_bytes())
}
