//! System errors, worded as Node words them.

use std::fmt::Write;
use std::io;

use rustix::io::Errno;

use crate::sandbox::calls::{Fault, OpResult};

pub(super) type FsResult<T> = Result<T, Failure>;

pub(super) enum Failure {
    /// Still lacks the call and the paths that Node puts in its message.
    System(Errno),
    Fault(Fault),
}

impl From<Errno> for Failure {
    fn from(errno: Errno) -> Self {
        Self::System(errno)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::System(Errno::from_io_error(&error).unwrap_or(Errno::INVAL))
    }
}

impl From<Fault> for Failure {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

/// The most of a path that an error repeats. The copies are not counted as the step's memory.
const MAX_SHOWN: usize = 64 << 10;

const NAMES: &[(Errno, &str, &str)] = &[
    (Errno::ACCESS, "EACCES", "permission denied"),
    (Errno::AGAIN, "EAGAIN", "resource temporarily unavailable"),
    (Errno::BADF, "EBADF", "bad file descriptor"),
    (Errno::BUSY, "EBUSY", "resource busy or locked"),
    (Errno::EXIST, "EEXIST", "file already exists"),
    (Errno::FBIG, "EFBIG", "file too large"),
    (Errno::INVAL, "EINVAL", "invalid argument"),
    (Errno::IO, "EIO", "i/o error"),
    (Errno::ISDIR, "EISDIR", "illegal operation on a directory"),
    (Errno::LOOP, "ELOOP", "too many symbolic links encountered"),
    (Errno::MFILE, "EMFILE", "too many open files"),
    (Errno::MLINK, "EMLINK", "too many links"),
    (Errno::NAMETOOLONG, "ENAMETOOLONG", "name too long"),
    (Errno::NFILE, "ENFILE", "file table overflow"),
    (Errno::NOENT, "ENOENT", "no such file or directory"),
    (Errno::NOMEM, "ENOMEM", "not enough memory"),
    (Errno::NOSPC, "ENOSPC", "no space left on device"),
    (Errno::NOSYS, "ENOSYS", "function not implemented"),
    (Errno::NOTDIR, "ENOTDIR", "not a directory"),
    (Errno::NOTEMPTY, "ENOTEMPTY", "directory not empty"),
    (Errno::NOTSUP, "ENOTSUP", "operation not supported on socket"),
    (Errno::NXIO, "ENXIO", "no such device or address"),
    (Errno::OVERFLOW, "EOVERFLOW", "value too large for defined data type"),
    (Errno::PERM, "EPERM", "operation not permitted"),
    (Errno::ROFS, "EROFS", "read-only file system"),
    (Errno::SPIPE, "ESPIPE", "invalid seek"),
    (Errno::TXTBSY, "ETXTBSY", "text file is busy"),
    (Errno::XDEV, "EXDEV", "cross-device link not permitted"),
];

/// Does the work of one of Node's system calls. `paths` are its path and its destination, as the
/// script gave them.
pub(super) fn syscall<T>(
    name: &str,
    paths: &[&[u8]],
    work: impl FnOnce() -> FsResult<T>,
) -> OpResult<T> {
    work().map_err(|failure| match failure {
        Failure::Fault(fault) => fault,
        Failure::System(errno) => describe(errno, name, paths),
    })
}

fn describe(errno: Errno, syscall: &str, paths: &[&[u8]]) -> Fault {
    let number = -errno.raw_os_error();
    let unknown = format!("Unknown system error {number}");
    let known = NAMES.iter().find(|(known, ..)| *known == errno);
    let (code, meaning) =
        known.map_or((&*unknown, &*unknown), |(_, code, meaning)| (*code, *meaning));
    let paths: Vec<_> = paths
        .iter()
        .map(|path| String::from_utf8_lossy(&path[..path.len().min(MAX_SHOWN)]))
        .collect();

    let mut message = format!("{code}: {meaning}, {syscall}");
    for (joint, path) in [" ", " -> "].iter().zip(&paths) {
        let _ = write!(message, "{joint}'{path}'");
    }
    let fault =
        Fault::error("", message).with("errno", number).with("code", code).with("syscall", syscall);
    ["path", "dest"].iter().zip(paths).fold(fault, |fault, (key, path)| fault.with(key, path))
}
