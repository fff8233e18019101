//! Ctrl-C and SIGTERM, which mean the same.

use std::time::{Duration, Instant};

use stepwell_flows::Interrupt;
use stepwell_runner::{Rejection, codes};
use tokio::signal::unix::{Signal, SignalKind, signal};

use super::exit::Exit;

/// Signals this close together are one. A terminal signals the whole process group, and a wrapper such as `npm run` or
/// `timeout` then passes on its own copy.
const SAME_SIGNAL: Duration = Duration::from_millis(500);

/// From when it is made, these signals no longer end the process.
pub struct Signals {
    streams: [Signal; 2],
    last_counted: Option<Instant>,
}

impl Signals {
    pub fn listen() -> Result<Self, Rejection> {
        let listen = |kind| {
            signal(kind)
                .map_err(|error| Rejection::new(codes::INTERNAL_ERROR, format!("cannot catch signals: {error}")))
        };
        Ok(Self { streams: [listen(SignalKind::interrupt())?, listen(SignalKind::terminate())?], last_counted: None })
    }

    pub async fn next(&mut self) {
        let [interrupt, terminate] = &mut self.streams;
        loop {
            tokio::select! {
                _ = interrupt.recv() => {}
                _ = terminate.recv() => {}
            }
            if self.last_counted.is_none_or(|last| last.elapsed() >= SAME_SIGNAL) {
                self.last_counted = Some(Instant::now());
                return;
            }
        }
    }
}

/// The first signal cancels the running step, the second cancels cleanup, and the third ends the process with no report.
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
