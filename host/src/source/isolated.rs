//! Runs the parser where hostile source cannot harm the host.
//!
//! oxc recurses without limit, backtracks without limit on some nested forms, and folds an enum's strings however
//! large they grow. In Rust a full stack or a failed allocation ends the process, so the work is done in a forked
//! copy that has limits of its own.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::{AsRawFd, FromRawFd, RawFd};
use std::panic::{AssertUnwindSafe, catch_unwind};

use serde::Serialize;
use serde::de::DeserializeOwned;

/// The largest source that is parsed.
pub const MAX_SOURCE: usize = 8 << 20;

const STACK: usize = 32 << 20;
const BASE_MEMORY: usize = 64 << 20;
const MEMORY_PER_SOURCE_BYTE: usize = 200;
const MAX_MEMORY: usize = 1 << 30;
const CPU_SECONDS: u32 = 5;
/// Only for a copy that blocks, which uses no CPU time.
const WALL_SECONDS: u32 = 60;
const RESULT_FD: RawFd = 3;

#[derive(Debug, thiserror::Error)]
pub enum ParserFailure {
    #[error("the file is larger than {} MiB; split it, or compile it to JavaScript first", MAX_SOURCE >> 20)]
    TooLarge,
    #[error("the file is too deeply nested or too complex to parse; simplify it")]
    TooComplex,
    #[error("the parser could not be started: {0}")]
    NotStarted(#[from] io::Error),
}

/// Blocks until `work`, which reads `source`, has finished. `work` must take no lock that another thread may hold.
pub fn run<T>(source: &str, work: impl FnOnce() -> T + Send) -> Result<T, ParserFailure>
where
    T: Serialize + DeserializeOwned,
{
    if source.len() > MAX_SOURCE {
        return Err(ParserFailure::TooLarge);
    }
    let memory = (BASE_MEMORY + source.len() * MEMORY_PER_SOURCE_BYTE).min(MAX_MEMORY);
    // The copy runs on the stack of the thread that forks.
    let answer = std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK).spawn_scoped(scope, || fork(memory, work))?;
        thread.join().unwrap_or_else(|_| Err(io::Error::other("its thread panicked")))
    })?;
    serde_json::from_slice(&answer).map_err(|_| ParserFailure::TooComplex)
}

/// The result as JSON, or less if the copy died.
fn fork<T: Serialize>(memory: usize, work: impl FnOnce() -> T) -> io::Result<Vec<u8>> {
    let (mut reader, writer) = io::pipe()?;
    // SAFETY: the copy uses only its own memory and the allocator, which locks itself around a fork, and it leaves by
    // `_exit` without returning into the host's code.
    let pid = unsafe { libc::fork() };
    if pid < 0 {
        return Err(io::Error::last_os_error());
    }
    if pid == 0 {
        let _ = catch_unwind(AssertUnwindSafe(|| {
            let mut result = confine(writer.as_raw_fd(), memory);
            result.write_all(&serde_json::to_vec(&work())?)
        }));
        // SAFETY: it only ends this process.
        unsafe { libc::_exit(0) }
    }
    drop(writer);
    let mut answer = Vec::new();
    let read = reader.read_to_end(&mut answer);
    drop(reader);
    // SAFETY: `pid` is a child that nothing else knows of, and a null status is allowed.
    while unsafe { libc::waitpid(pid, std::ptr::null_mut(), 0) } < 0
        && io::Error::last_os_error().kind() == io::ErrorKind::Interrupted
    {}
    read.map(|_| answer)
}

/// Lets go of the host's descriptors and signal handlers, and sets the limits.
fn confine(result: RawFd, memory: usize) -> File {
    // SAFETY: plain system calls on initialised values, in a copy where no other code will use what is closed.
    unsafe {
        // A blocked fault signal kills at once, where the host's handler would run.
        let mut blocked = std::mem::zeroed();
        libc::sigfillset(&mut blocked);
        libc::sigdelset(&mut blocked, libc::SIGALRM);
        libc::sigprocmask(libc::SIG_SETMASK, &blocked, std::ptr::null_mut());
        libc::signal(libc::SIGALRM, libc::SIG_DFL);
        libc::signal(libc::SIGABRT, libc::SIG_DFL);
        libc::alarm(WALL_SECONDS);

        libc::dup2(result, RESULT_FD);
        for standard in 0..RESULT_FD {
            libc::close(standard);
        }
        crate::platform::close_from(RESULT_FD + 1);

        let limit = |resource, most: u64| libc::setrlimit(resource, &libc::rlimit { rlim_cur: most, rlim_max: most });
        limit(libc::RLIMIT_CORE, 0);
        limit(libc::RLIMIT_CPU, CPU_SECONDS.into());
        if let Some(held) = crate::platform::own_data_size() {
            limit(libc::RLIMIT_DATA, held + memory as u64);
        }
        crate::platform::keep_private_and_die_with_parent();
        File::from_raw_fd(RESULT_FD)
    }
}
