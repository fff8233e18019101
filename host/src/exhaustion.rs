//! Names the limit of the machine that an error comes from, since trying again does not cure it.

use std::io;

use rustix::io::Errno;
use rustix::process::{Resource, getrlimit};

/// Enough to load the sandbox, or for one step's connection, modules and helper.
const SPARE_DESCRIPTORS: usize = 8;

/// Fails unless the process can open a few more files.
pub(crate) fn check_descriptors() -> io::Result<()> {
    let pipes: io::Result<Vec<_>> = (0..SPARE_DESCRIPTORS / 2).map(|_| io::pipe()).collect();
    pipes.map(drop)
}

/// What ran out and the next move, if that is why `error` came.
pub(crate) fn explain(error: &io::Error) -> Option<String> {
    explain_errno(Errno::from_io_error(error)?)
}

pub(crate) fn explain_errno(errno: Errno) -> Option<String> {
    let limit = |resource| getrlimit(resource).current;
    Some(match errno {
        Errno::MFILE => format!(
            "too few file descriptors: this process may have {} open, and needs more; raise `ulimit -n`",
            limit(Resource::Nofile)?
        ),
        Errno::NFILE => {
            "too few file descriptors: the system has none left; raise `fs.file-max`".to_owned()
        }
        Errno::NOMEM => limited_address_space().unwrap_or_else(|| {
            "too little memory or address space: the system refused more; check `ulimit -d`, \
             `vm.overcommit_memory` and `vm.max_map_count`"
                .to_owned()
        }),
        _ => return None,
    })
}

/// The likely reason why a runtime did not start, if the process has such a limit.
pub(crate) fn limited_address_space() -> Option<String> {
    let mib = getrlimit(Resource::As).current? >> 20;
    Some(format!(
        "too little address space: this process may reserve {mib} MiB, and each step reserves gigabytes that it \
         mostly leaves unused; lift `ulimit -v`"
    ))
}
