//! Files, under `allow.read` and `allow.write`.
//!
//! Every call that takes a path first turns it into a [`place::Place`]: a handle on a folder and one name in it,
//! admitted by [`reach`]. It then acts on that name alone and never lets the system follow a link, so nothing that
//! changes between the check and the act can lead it elsewhere.

mod aliases;
mod attributes;
mod contents;
mod descriptors;
mod entries;
mod failure;
mod moves;
mod place;
mod quota;
mod reach;
mod tree;

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use crate::sandbox::fault::OpResult;
use crate::sandbox::ops::Ops;
use crate::sandbox::step::Step;

pub(super) fn register(ops: &mut Ops) {
    ops.blocking("fs.access", attributes::access);
    ops.blocking("fs.chmod", attributes::chmod);
    ops.blocking("fs.readlink", attributes::readlink);
    ops.blocking("fs.realpath", attributes::realpath);
    ops.blocking("fs.stat", attributes::stat);
    ops.blocking("fs.utimes", attributes::utimes);

    ops.blocking("fs.copyFile", contents::copy_file);
    ops.blocking("fs.readFile", contents::read_small_file);
    ops.blocking("fs.writeFile", contents::write_file);

    ops.blocking("fs.close", descriptors::close);
    ops.blocking("fs.fchmod", descriptors::fchmod);
    ops.blocking("fs.fstat", descriptors::fstat);
    ops.blocking("fs.fsync", descriptors::fsync);
    ops.blocking("fs.ftruncate", descriptors::ftruncate);
    ops.blocking("fs.futimes", descriptors::futimes);
    ops.blocking("fs.open", descriptors::open);
    ops.blocking("fs.read", descriptors::read);
    ops.blocking("fs.write", descriptors::write);

    ops.blocking("fs.mkdir", entries::mkdir);
    ops.blocking("fs.mkdirAll", entries::mkdir_all);
    ops.blocking("fs.mkdtemp", entries::mkdtemp);
    ops.blocking("fs.readdir", entries::readdir);
    ops.blocking("fs.rmdir", entries::rmdir);
    ops.blocking("fs.unlink", entries::unlink);

    ops.blocking("fs.link", moves::link);
    ops.blocking("fs.removeTree", moves::remove_tree);
    ops.blocking("fs.rename", moves::rename);
    ops.blocking("fs.symlink", moves::symlink);
}

/// Reads a whole file as `fs.readFileSync` would. It blocks, and the caller counts the bytes that it keeps.
pub(super) fn read_granted(step: &Step, absolute: &Path) -> OpResult<Vec<u8>> {
    contents::read_whole(step, absolute.as_os_str().as_bytes())
}
