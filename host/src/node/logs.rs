//! Carries a child's stdout and stderr to the runner.

use std::io;
use std::os::fd::OwnedFd;

use stepwell_runner::{Link, Stream};
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe::Receiver;

const CHUNK: usize = 64 << 10;
/// Enough chunks to empty the largest pipe, and a bound when another process keeps filling it.
const DRAIN_ROUNDS: usize = 16;
/// V8's last words are a few lines and a native stack.
const TAIL: usize = 16 << 10;
const OUT_OF_MEMORY: [&str; 4] =
    ["out of memory", "Fatal JavaScript invalid", "Fatal javascript OOM", "process OOM"];

struct Pipe {
    receiver: Receiver,
    buffer: Vec<u8>,
    open: bool,
}

pub struct Logs<'a> {
    link: &'a dyn Link,
    stdout: Pipe,
    stderr: Pipe,
    stderr_tail: Vec<u8>,
}

impl<'a> Logs<'a> {
    pub fn new(stdout: OwnedFd, stderr: OwnedFd, link: &'a dyn Link) -> io::Result<Self> {
        let pipe = |fd| {
            Receiver::from_owned_fd(fd).map(|receiver| Pipe {
                receiver,
                buffer: vec![0; CHUNK],
                open: true,
            })
        };
        Ok(Self { link, stdout: pipe(stdout)?, stderr: pipe(stderr)?, stderr_tail: Vec::new() })
    }

    /// Waits for one chunk and passes it on. Dropping the future loses nothing.
    pub async fn forward(&mut self) {
        let Self { stdout, stderr, .. } = self;
        let (stream, read) = tokio::select! {
            read = stdout.receiver.read(&mut stdout.buffer), if stdout.open => (Stream::Stdout, read),
            read = stderr.receiver.read(&mut stderr.buffer), if stderr.open => (Stream::Stderr, read),
            else => std::future::pending().await,
        };
        self.pass_on(stream, read.unwrap_or(0));
    }

    /// Passes on all that has been written so far, whether or not tokio has noticed it.
    pub fn drain(&mut self) {
        for stream in [Stream::Stdout, Stream::Stderr] {
            for _ in 0..DRAIN_ROUNDS {
                let pipe = self.pipe(stream);
                let Ok(count) = rustix::io::read(&pipe.receiver, &mut pipe.buffer[..]) else {
                    break;
                };
                self.pass_on(stream, count);
                if count < CHUNK {
                    break;
                }
            }
        }
    }

    /// Whether stderr ends in V8's report of a full heap. It tells an abort's cause, and means
    /// nothing without one.
    pub fn reports_out_of_memory(&self) -> bool {
        let tail = String::from_utf8_lossy(&self.stderr_tail);
        let mut fatal =
            tail.lines().filter(|line| line.contains("FATAL ERROR") || line.starts_with("# Fatal"));
        fatal.any(|line| OUT_OF_MEMORY.iter().any(|words| line.contains(words)))
    }

    fn pipe(&mut self, stream: Stream) -> &mut Pipe {
        if stream == Stream::Stdout { &mut self.stdout } else { &mut self.stderr }
    }

    fn pass_on(&mut self, stream: Stream, count: usize) {
        if count == 0 {
            self.pipe(stream).open = false;
        } else if stream == Stream::Stdout {
            self.link.log(stream, &self.stdout.buffer[..count]);
        } else {
            let bytes = &self.stderr.buffer[..count];
            self.link.log(stream, bytes);
            self.stderr_tail.extend_from_slice(bytes);
            if self.stderr_tail.len() > 2 * TAIL {
                self.stderr_tail.drain(..self.stderr_tail.len() - TAIL);
            }
        }
    }
}
