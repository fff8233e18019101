//! Starting a helper, asking it one thing at a time, and ending it.

use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};
use std::sync::Mutex;
use std::time::Duration;

use serde::de::DeserializeOwned;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::UnixStream;
use tokio::time::{sleep, timeout};

use super::{ParserFailure, Request, framed, lock};
use crate::platform::{self, CpuClock};

/// Set in a helper's environment, and what makes the program a helper.
pub(in crate::source) const HELPER_VARIABLE: &str = "STEPWELL_PARSER_HELPER";
/// The byte that a helper sends once it has all that it needs.
pub(in crate::source) const READY: u8 = 1;

/// Only for a helper that blocks, which uses no CPU time.
const PATIENCE: Duration = Duration::from_secs(60);
/// Some kernels, gVisor's among them, do not hold a process to the memory limit that it sets
/// itself.
const MEMORY_CHECK_INTERVAL: Duration = Duration::from_millis(10);
/// A helper that has grown past this is ended, which gives its memory back.
const MAX_IDLE_MEMORY: u64 = 24 << 20;

/// Helpers that wait for a request. They belong to no runtime, and end when the host's end of their
/// socket closes.
static IDLE: Mutex<Vec<(Child, std::os::unix::net::UnixStream)>> = Mutex::new(Vec::new());

/// A helper that is someone's. Unless it has answered, dropping this kills it.
pub(super) struct Busy {
    pid: i32,
    parts: Option<(Child, UnixStream)>,
    /// What must not be given back while the helper works or dies.
    held: Option<Box<dyn Send>>,
}

impl Busy {
    pub(super) async fn take(held: Box<dyn Send>) -> io::Result<Self> {
        let idle = take_idle();
        let is_new = idle.is_none();
        let (mut child, socket) = idle.map_or_else(start, Ok)?;
        let socket = UnixStream::from_std(socket)
            .inspect_err(|_| _ = child.kill().and_then(|()| child.wait()))?;
        let mut helper =
            Self { pid: child.id() as i32, parts: Some((child, socket)), held: Some(held) };
        if is_new && !matches!(timeout(PATIENCE, helper.socket()?.read_u8()).await, Ok(Ok(READY))) {
            return Err(io::Error::other(
                "its process ended at once; check this process's limits on memory and threads",
            ));
        }
        Ok(helper)
    }

    fn socket(&mut self) -> io::Result<&mut UnixStream> {
        Ok(&mut self.parts.as_mut().ok_or(io::ErrorKind::NotConnected)?.1)
    }

    pub(super) fn clock(&self) -> Option<CpuClock> {
        CpuClock::of_process(self.pid)
    }

    pub(super) async fn ask<T: DeserializeOwned>(
        &mut self,
        request: &Request,
    ) -> Result<T, ParserFailure> {
        let (pid, question) = (self.pid, framed(request)?);
        let is_over =
            move |bytes| platform::resident(pid).is_some_and(|resident| resident.now > bytes);
        let overgrown = async {
            sleep(MEMORY_CHECK_INTERVAL).await;
            while !is_over(MAX_IDLE_MEMORY + request.memory) {
                sleep(MEMORY_CHECK_INTERVAL).await;
            }
        };
        let answer = tokio::select! {
            biased;
            answer = timeout(PATIENCE, exchange(self.socket()?, &question, request.memory)) => answer.ok().and_then(Result::ok),
            () = overgrown => None,
        };
        let answer = answer
            .and_then(|bytes| rmp_serde::from_slice(&bytes).ok())
            .ok_or(ParserFailure::TooComplex)?;
        if !is_over(MAX_IDLE_MEMORY)
            && let Some((mut child, socket)) = self.parts.take()
        {
            match socket.into_std() {
                Ok(socket) => lock(&IDLE).push((child, socket)),
                Err(_) => _ = child.wait(),
            }
        }
        Ok(answer)
    }
}

impl Drop for Busy {
    fn drop(&mut self) {
        let (Some((mut child, _)), held) = (self.parts.take(), self.held.take()) else { return };
        _ = child.kill();
        // A large process takes a while to go.
        _ = std::thread::Builder::new().stack_size(64 << 10).spawn(move || {
            _ = child.wait();
            drop(held);
        });
    }
}

async fn exchange(
    socket: &mut UnixStream,
    question: &[u8],
    longest_answer: u64,
) -> io::Result<Vec<u8>> {
    socket.write_all(question).await?;
    let length = u64::from(socket.read_u32().await?);
    let mut answer = Vec::new();
    socket.take(length.min(longest_answer)).read_to_end(&mut answer).await?;
    Ok(answer)
}

fn take_idle() -> Option<(Child, std::os::unix::net::UnixStream)> {
    loop {
        let (mut child, socket) = lock(&IDLE).pop()?;
        if matches!(child.try_wait(), Ok(None)) {
            return Some((child, socket));
        }
    }
}

fn start() -> io::Result<(Child, std::os::unix::net::UnixStream)> {
    if std::env::var_os(HELPER_VARIABLE).is_some() {
        return Err(io::Error::other("this program was linked without its start-up functions"));
    }
    let (socket, its_socket) = std::os::unix::net::UnixStream::pair()?;
    socket.set_nonblocking(true)?;
    let mut command = platform::this_program()?;
    // Its own group keeps the terminal's Ctrl-C for the host, which decides what to stop.
    command.arg0("stepwell-parser").env(HELPER_VARIABLE, "1").process_group(0);
    command.stdin(OwnedFd::from(its_socket)).stdout(Stdio::null()).stderr(Stdio::null());
    Ok((command.spawn()?, socket))
}
