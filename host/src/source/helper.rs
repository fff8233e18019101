//! The parser's helper process. `isolated/` is the host's side.
//!
//! A helper is the host's own program, started afresh, so an embedder installs nothing more. A
//! start-up function takes it over before `main`: none of the embedder's `main` runs, and it has
//! none of the host's memory or variables.

use std::io::{self, Read, Write};
use std::os::fd::{FromRawFd, RawFd};
use std::os::unix::net::UnixStream;
use std::panic::catch_unwind;
use std::path::Path;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use super::isolated::{HELPER_VARIABLE, READY, Request, Task, framed};
use super::{idle, imports, inline, translate};
use crate::platform;

const SOCKET: RawFd = 0;
const STACK: usize = 32 << 20;
/// For each request.
const CPU_SECONDS: libc::time_t = 5;

fn answer(task: Task, source: &str) -> io::Result<Vec<u8>> {
    match task {
        Task::Strip { dialect } => framed(&translate::module(source, dialect)),
        Task::Reshape { language } => framed(&inline::reshape(source, language)),
        Task::IsOnlyTypeScript => framed(&inline::is_only_typescript(source)),
        Task::FindSlip { language, is_inline } => {
            framed(&idle::diagnose(source, language, is_inline))
        }
        Task::Imports { path } => framed(&imports::parse(Path::new(&path), source)),
    }
}

// SAFETY: the loader calls each entry of this section as a C function. This one reads one variable
// and returns, unless the process is a helper.
#[used]
#[cfg_attr(target_os = "linux", unsafe(link_section = ".init_array"))]
#[cfg_attr(target_os = "macos", unsafe(link_section = "__DATA,__mod_init_func"))]
static BEFORE_MAIN: extern "C" fn() = take_over_if_helper;

extern "C" fn take_over_if_helper() {
    if std::env::var_os(HELPER_VARIABLE).is_none() {
        return;
    }
    confine();
    let worker = std::thread::Builder::new().stack_size(STACK).spawn(|| {
        _ = catch_unwind(serve);
        exit()
    });
    if worker.is_ok() {
        wait_until_the_host_is_gone();
    }
    exit()
}

fn exit() -> ! {
    // SAFETY: it only ends this process, and runs none of the embedder's exit handlers.
    unsafe { libc::_exit(0) }
}

/// Lets go of what the host left open, and undoes what it may have done to the signal that ends a
/// slow request.
fn confine() {
    _ = setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
    platform::name_and_keep_private(c"stepwell-parser");
    // SAFETY: plain system calls on initialised values, in a process where no other code will use
    // what is closed.
    unsafe {
        let mut none = std::mem::zeroed();
        libc::sigemptyset(&mut none);
        libc::sigprocmask(libc::SIG_SETMASK, &none, std::ptr::null_mut());
        libc::signal(libc::SIGPROF, libc::SIG_DFL);
        platform::close_from(libc::STDERR_FILENO + 1);
    }
}

fn wait_until_the_host_is_gone() {
    let mut socket = libc::pollfd { fd: SOCKET, events: libc::POLLHUP, revents: 0 };
    // SAFETY: the call is given one initialised entry.
    while unsafe { libc::poll(&mut socket, 1, -1) } < 0
        && io::Error::last_os_error().kind() == io::ErrorKind::Interrupted
    {}
}

fn serve() -> io::Result<()> {
    // SAFETY: the host opened this descriptor for the helper alone, and the process ends when this
    // function does.
    let mut socket = unsafe { UnixStream::from_raw_fd(SOCKET) };
    let (idle_data, inherited) = (platform::own_data_size(), getrlimit(Resource::Data));
    socket.write_all(&[READY])?;
    loop {
        let Request { task, source, memory } = read_request(&mut socket)?;
        if let Some(idle_data) = idle_data {
            let most = (idle_data + memory).min(inherited.maximum.unwrap_or(u64::MAX));
            setrlimit(Resource::Data, Rlimit { current: Some(most), ..inherited })?;
        }
        limit_cpu();
        socket.write_all(&answer(task, &source)?)?;
    }
}

fn read_request(socket: &mut UnixStream) -> io::Result<Request> {
    let mut length = [0; size_of::<u32>()];
    socket.read_exact(&mut length)?;
    let mut request = vec![0; u32::from_be_bytes(length) as usize];
    socket.read_exact(&mut request)?;
    rmp_serde::from_slice(&request).map_err(io::Error::other)
}

/// Has `SIGPROF` end the process once it has used this much more.
fn limit_cpu() {
    let seconds = |tv_sec| libc::timeval { tv_sec, tv_usec: 0 };
    let once = libc::itimerval { it_interval: seconds(0), it_value: seconds(CPU_SECONDS) };
    // SAFETY: the call reads an initialised value, and may be given no place for the old one.
    unsafe { libc::setitimer(libc::ITIMER_PROF, &once, std::ptr::null_mut()) };
}
