//! The process between the host and Node. It is a program of its own, which `build.rs` compiles
//! with no dependencies.
//!
//! Usage: `reaper FOLDER PROGRAM ARGUMENT...`. It runs the program in a new process group and adopts its orphans. When
//! the program ends, or the lifeline closes because the host is done or dead, it kills them all.
//! Its last act is to write how the program ended to the lifeline, as the JSON of `Exit` in
//! `child.rs`.

use std::ffi::c_int;
use std::io::{self, Write};
use std::os::fd::FromRawFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

const LIFELINE: c_int = 5;
/// How long to keep at a process that will not die, such as one that has become another user's.
const PATIENCE: Duration = Duration::from_secs(2);

const F_SETFD: c_int = 2;
const FD_CLOEXEC: c_int = 1;
const RLIMIT_CORE: c_int = 4;
const SIGKILL: c_int = 9;
/// Hang-up, interrupt, quit and terminate.
const POLITE_SIGNALS: [c_int; 4] = [1, 2, 3, 15];
const SIG_IGN: usize = 1;
const WNOHANG: c_int = 1;

unsafe extern "C" {
    safe fn kill(pid: c_int, signal: c_int) -> c_int;
    safe fn waitpid(pid: c_int, status: &mut c_int, options: c_int) -> c_int;
    safe fn setrlimit(resource: c_int, limits: &[u64; 2]) -> c_int;
    fn fcntl(fd: c_int, command: c_int, ...) -> c_int;
    fn signal(signal: c_int, handler: usize) -> usize;
}

fn main() {
    // SAFETY: the host opened this descriptor for the reaper alone.
    let mut lifeline = unsafe {
        fcntl(LIFELINE, F_SETFD, FD_CLOEXEC);
        UnixStream::from_raw_fd(LIFELINE)
    };
    let report = match run(&lifeline) {
        Ok(status) => match status.signal() {
            Some(signal) => format!(r#"{{"signal":{signal}}}"#),
            None => format!(r#"{{"code":{}}}"#, status.code().unwrap_or(1)),
        },
        Err(error) => format!(r#"{{"errno":{}}}"#, error.raw_os_error().unwrap_or(0)),
    };
    let _ = lifeline.write_all(format!("{report}\n").as_bytes());
}

fn run(lifeline: &UnixStream) -> io::Result<ExitStatus> {
    static ENDED: AtomicBool = AtomicBool::new(false);

    let mut arguments = std::env::args_os().skip(1);
    let (Some(folder), Some(program)) = (arguments.next(), arguments.next()) else {
        return Err(io::ErrorKind::InvalidInput.into());
    };
    // Running out of heap aborts Node, and a core file would be slow to write and hold the step's
    // secrets.
    setrlimit(RLIMIT_CORE, &[0, 0]);
    let mut command = Command::new(program);
    command.args(arguments).current_dir(folder).process_group(0);
    system::adopt_orphans_of(&mut command);
    let mut lifeline = lifeline.try_clone()?;
    let pid = command.spawn()?.id() as c_int;

    for polite in POLITE_SIGNALS {
        // SAFETY: ignoring a signal installs no code.
        unsafe { signal(polite, SIG_IGN) };
    }
    let watcher = std::thread::Builder::new().spawn(move || {
        let _ = io::copy(&mut lifeline, &mut io::sink());
        if !ENDED.load(Ordering::SeqCst) {
            kill(pid, SIGKILL);
        }
    });
    if watcher.is_err() {
        kill(pid, SIGKILL);
    }

    let mut status = 0;
    loop {
        let ended = waitpid(-1, &mut status, 0);
        if ended == pid
            || (ended < 0 && io::Error::last_os_error().kind() != io::ErrorKind::Interrupted)
        {
            break;
        }
    }
    ENDED.store(true, Ordering::SeqCst);
    kill(-pid, SIGKILL);
    sweep();
    watcher.map(|_| ExitStatus::from_raw(status))
}

/// Kills children until there are none. Each death hands the reaper the next generation.
fn sweep() {
    let start = Instant::now();
    loop {
        match waitpid(-1, &mut 0, WNOHANG) {
            ..0 => return,
            0 if start.elapsed() > PATIENCE => return,
            0 => {
                for child in system::children() {
                    kill(-child, SIGKILL);
                    kill(child, SIGKILL);
                }
                std::thread::sleep(Duration::from_millis(1));
            }
            _ => {}
        }
    }
}

#[cfg(target_os = "linux")]
mod system {
    use std::ffi::{c_int, c_ulong};
    use std::os::unix::process::CommandExt;
    use std::process::Command;

    const PR_SET_PDEATHSIG: c_int = 1;
    const PR_SET_NAME: c_int = 15;
    const PR_SET_CHILD_SUBREAPER: c_int = 36;

    unsafe extern "C" {
        fn prctl(option: c_int, ...) -> c_int;
    }

    pub fn adopt_orphans_of(command: &mut Command) {
        // SAFETY: each option is given the argument that it takes, and `prctl` may be called
        // between fork and exec.
        unsafe {
            prctl(PR_SET_NAME, c"stepwell-reaper".as_ptr());
            prctl(PR_SET_CHILD_SUBREAPER, 1 as c_ulong);
            // For when the reaper itself is killed.
            command.pre_exec(|| {
                prctl(PR_SET_PDEATHSIG, super::SIGKILL as c_ulong);
                Ok(())
            });
        }
    }

    pub fn children() -> Vec<c_int> {
        let own = std::process::id().to_string();
        let processes = std::fs::read_dir("/proc").into_iter().flatten().flatten();
        let child = |process: std::fs::DirEntry| {
            let pid = process.file_name().to_str()?.parse().ok()?;
            let stat = std::fs::read(process.path().join("stat")).ok()?;
            // The name before these fields may hold any bytes.
            let parent =
                stat.rsplit(|&byte| byte == b')').next()?.split(|&byte| byte == b' ').nth(2)?;
            (parent == own.as_bytes()).then_some(pid)
        };
        processes.filter_map(child).collect()
    }
}

/// With no subreapers, only the process group is killed.
#[cfg(not(target_os = "linux"))]
mod system {
    pub fn adopt_orphans_of(_: &mut std::process::Command) {}

    pub fn children() -> Vec<std::ffi::c_int> {
        Vec::new()
    }
}
