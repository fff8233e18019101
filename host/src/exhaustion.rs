//! Names the limit of the machine that an error comes from, since trying again does not cure it.

use std::io;

use rustix::io::Errno;
use rustix::process::{Resource, getrlimit};

/// What ran out and the next move, if that is why `error` came.
pub(crate) fn explain(error: &io::Error) -> Option<String> {
    explain_errno(Errno::from_io_error(error)?)
}

pub(crate) fn explain_errno(errno: Errno) -> Option<String> {
    let limit = |resource| getrlimit(resource).current;
    Some(match errno {
        Errno::MFILE => format!(
            "too few file descriptors: all {} of this process's are in use; raise `ulimit -n`",
            limit(Resource::Nofile)?
        ),
        Errno::NFILE => "too few file descriptors: the system has none left; raise `fs.file-max`".to_owned(),
        Errno::NOMEM => match limit(Resource::As) {
            Some(bytes) => format!(
                "too little address space: this process may reserve {} MiB, and each sandbox step reserves over 4 GiB \
                 that it mostly leaves unused; lift `ulimit -v`",
                bytes >> 20
            ),
            None => "too little memory or address space: the system refused more; check `ulimit -d`, \
                     `vm.overcommit_memory` and `vm.max_map_count`"
                .to_owned(),
        },
        _ => return None,
    })
}
