//! Starting a reaper with its Node, and making sure that both end.

use std::ffi::{CString, OsStr, OsString, c_char};
use std::io;
use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use rustix::net::{RecvFlags, Shutdown};
use rustix::process::{Pid, WaitOptions};
use serde::Deserialize;

use super::launch::Launch;
use crate::platform;

const REAPER: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/reaper"));
/// The reaper gets stdin, stdout, stderr, the channel, the replies and the lifeline, in that order.
const DESCRIPTORS: usize = 6;

/// The reaper's report, which it writes once nothing that it started is left.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Exit {
    Code(i32),
    Signal(i32),
    /// Node could not be started.
    Errno(i32),
}

impl std::fmt::Display for Exit {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match *self {
            Self::Code(code) => write!(formatter, "exited with code {code}"),
            Self::Signal(signal) => write!(formatter, "was ended by {}", signal_name(signal)),
            Self::Errno(errno) => {
                write!(formatter, "could not be started: {}", io::Error::from_raw_os_error(errno))
            }
        }
    }
}

/// The host's ends of a child that has had no job. It belongs to no tokio runtime yet.
pub struct Child {
    pub reaper: Reaper,
    pub stdout: OwnedFd,
    pub stderr: OwnedFd,
    pub channel: UnixStream,
    pub replies: UnixStream,
}

/// Dropping this kills Node and all that it started. So does the host's death, which closes the
/// lifeline too.
pub struct Reaper {
    pub pid: Pid,
    pub lifeline: UnixStream,
}

impl Child {
    pub fn start(launch: &Launch, ahead: bool) -> io::Result<Self> {
        let (stdout, its_stdout) = io::pipe()?;
        let (stderr, its_stderr) = io::pipe()?;
        let (channel, its_channel) = UnixStream::pair()?;
        let (replies, its_replies) = UnixStream::pair()?;
        let its_ends = [
            nothing()?,
            its_stdout.into(),
            its_stderr.into(),
            its_channel.into(),
            its_replies.into(),
        ];
        let reaper = Reaper::start(&launch.arguments(ahead), launch.environment(), its_ends)?;
        Ok(Self { reaper, stdout: stdout.into(), stderr: stderr.into(), channel, replies })
    }
}

pub fn nothing() -> io::Result<OwnedFd> {
    Ok(std::fs::File::open("/dev/null")?.into())
}

impl Reaper {
    /// `arguments` are a folder, a program and its arguments. The program gets `ends` as its first
    /// descriptors.
    pub fn start<'a>(
        arguments: &[OsString],
        environment: impl Iterator<Item = (&'a OsStr, &'a OsStr)>,
        ends: [OwnedFd; DESCRIPTORS - 1],
    ) -> io::Result<Self> {
        let (lifeline, its_lifeline) = UnixStream::pair()?;
        let ends: Vec<OwnedFd> = ends.into_iter().chain([its_lifeline.into()]).collect();
        let environment: Vec<_> =
            environment.map(|(name, value)| [name, value].join(OsStr::new("="))).collect();
        Ok(Self { pid: spawn(&reaper_path()?, arguments, &environment, &ends)?, lifeline })
    }

    pub fn is_running(&self) -> bool {
        let report =
            rustix::net::recv(&self.lifeline, &mut [0], RecvFlags::PEEK | RecvFlags::DONTWAIT);
        matches!(report, Err(rustix::io::Errno::AGAIN))
    }

    /// Has it kill everything and report.
    pub fn stop(&self) {
        let _ = rustix::net::shutdown(&self.lifeline, Shutdown::Write);
    }
}

impl Drop for Reaper {
    fn drop(&mut self) {
        self.stop();
        let pid = self.pid;
        if let Ok(None) = rustix::process::waitpid(Some(pid), WaitOptions::NOHANG) {
            let wait = move || {
                rustix::io::retry_on_intr(|| {
                    rustix::process::waitpid(Some(pid), WaitOptions::empty())
                })
            };
            let _ = std::thread::Builder::new().stack_size(64 << 10).spawn(wait);
        }
    }
}

/// Makes the reaper startable, the first time. A failure is not remembered.
pub fn reaper_path() -> io::Result<PathBuf> {
    static PATH: Mutex<Option<PathBuf>> = Mutex::new(None);
    let mut known = PATH.lock().unwrap_or_else(PoisonError::into_inner);
    match &*known {
        Some(path) if path.exists() => Ok(path.clone()),
        _ => Ok(known.insert(platform::executable(REAPER, DESCRIPTORS as RawFd)?).clone()),
    }
}

/// `std::process::Command` can pass more than three descriptors only by forking, which is slow for
/// a large host.
fn spawn(
    path: &Path,
    arguments: &[OsString],
    environment: &[OsString],
    ends: &[OwnedFd],
) -> io::Result<Pid> {
    let c_strings = |texts: &[OsString]| -> Result<Vec<_>, _> {
        texts.iter().map(|text| CString::new(text.as_bytes())).collect()
    };
    let path = CString::new(path.as_os_str().as_bytes())?;
    let arguments = [vec![c"stepwell-reaper".to_owned()], c_strings(arguments)?].concat();
    let environment = c_strings(environment)?;
    let pointers = |strings: &[CString]| -> Vec<*mut c_char> {
        strings
            .iter()
            .map(|string| string.as_ptr().cast_mut())
            .chain([std::ptr::null_mut()])
            .collect()
    };
    // An end with a low number could be overwritten before its own turn came.
    let raised = ends.iter().map(|end| rustix::io::fcntl_dupfd_cloexec(end, DESCRIPTORS as RawFd));
    let raised = raised.collect::<Result<Vec<_>, _>>()?;

    let mut pid = 0;
    // SAFETY: both structures are initialised before use and destroyed after it, and the strings,
    // the null-terminated lists of them and the descriptors all outlive the call.
    let errno = unsafe {
        let (mut actions, mut attributes, mut signals) =
            (std::mem::zeroed(), std::mem::zeroed(), std::mem::zeroed());
        libc::posix_spawn_file_actions_init(&mut actions);
        libc::posix_spawnattr_init(&mut attributes);
        let mut errno = 0;
        for (end, number) in raised.iter().zip(0..) {
            errno = errno.max(libc::posix_spawn_file_actions_adddup2(
                &mut actions,
                end.as_raw_fd(),
                number,
            ));
        }
        // Its own session keeps the terminal's Ctrl-C for the host, which decides what to stop.
        let flags =
            platform::SPAWN_SESSION | libc::POSIX_SPAWN_SETSIGMASK | libc::POSIX_SPAWN_SETSIGDEF;
        libc::posix_spawnattr_setflags(&mut attributes, flags as libc::c_short);
        libc::sigemptyset(&mut signals);
        libc::posix_spawnattr_setsigmask(&mut attributes, &signals);
        libc::sigfillset(&mut signals);
        libc::posix_spawnattr_setsigdefault(&mut attributes, &signals);
        if errno == 0 {
            let (arguments, environment) = (pointers(&arguments), pointers(&environment));
            errno = libc::posix_spawn(
                &mut pid,
                path.as_ptr(),
                &actions,
                &attributes,
                arguments.as_ptr(),
                environment.as_ptr(),
            );
        }
        libc::posix_spawnattr_destroy(&mut attributes);
        libc::posix_spawn_file_actions_destroy(&mut actions);
        errno
    };
    Pid::from_raw(pid).filter(|_| errno == 0).ok_or_else(|| io::Error::from_raw_os_error(errno))
}

pub fn signal_name(signal: i32) -> String {
    macro_rules! names {
        ($($name:ident)*) => { [$((libc::$name, stringify!($name))),*] };
    }
    let known = names!(SIGHUP SIGINT SIGQUIT SIGILL SIGTRAP SIGABRT SIGBUS SIGFPE SIGKILL SIGUSR1 SIGSEGV SIGUSR2
        SIGPIPE SIGALRM SIGTERM SIGXCPU SIGXFSZ SIGSYS);
    let name = known.iter().find(|(number, _)| *number == signal);
    name.map_or_else(|| format!("signal {signal}"), |(_, name)| (*name).to_owned())
}
