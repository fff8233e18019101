//! Ctrl-C, SIGTERM and SIGHUP, which mean the same.

use std::time::{Duration, Instant};

use futures::future::select_all;
use stepwell_flows::Interrupt;
use stepwell_runner::{Rejection, codes};
use tokio::signal::unix::{Signal, SignalKind, signal};

use super::exit::Exit;

/// Signals this close together are one. A terminal signals the whole process group, and a wrapper
/// such as `npm run` or `timeout` then passes on its own copy.
const SAME_SIGNAL: Duration = Duration::from_millis(500);

/// From when it is made, these signals no longer end the process.
pub struct Signals {
    streams: Vec<Signal>,
    last_counted: Option<Instant>,
}

impl Signals {
    pub fn listen() -> Result<Self, Rejection> {
        let hangup = (!is_ignored(libc::SIGHUP)).then(SignalKind::hangup);
        let streams = [SignalKind::interrupt(), SignalKind::terminate()]
            .into_iter()
            .chain(hangup)
            .map(signal);
        match streams.collect() {
            Ok(streams) => Ok(Self { streams, last_counted: None }),
            Err(error) => {
                Err(Rejection::new(codes::INTERNAL_ERROR, format!("cannot catch signals: {error}")))
            }
        }
    }

    pub async fn next(&mut self) {
        loop {
            select_all(self.streams.iter_mut().map(|stream| Box::pin(stream.recv()))).await;
            if self.last_counted.is_none_or(|last| last.elapsed() >= SAME_SIGNAL) {
                self.last_counted = Some(Instant::now());
                return;
            }
        }
    }
}

/// As SIGHUP is under `nohup`.
fn is_ignored(signal: libc::c_int) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only writes the
    // present one into it.
    unsafe {
        let mut present: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut present) == 0
            && present.sa_sigaction == libc::SIG_IGN
    }
}

/// The first signal cancels the running step, the second cancels cleanup, and the third ends the
/// process with no report.
pub fn interrupt() -> Result<Interrupt, Rejection> {
    let (mut signals, interrupt) = (Signals::listen()?, Interrupt::new());
    let raised = interrupt.clone();
    tokio::spawn(async move {
        for _ in 0..2 {
            signals.next().await;
            raised.raise();
        }
        signals.next().await;
        std::process::exit(Exit::Interrupted.code());
    });
    Ok(interrupt)
}
