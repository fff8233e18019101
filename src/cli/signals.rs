//! Ctrl-C and SIGTERM, which mean the same.

use stepwell_flows::Interrupt;
use stepwell_runner::{Rejection, codes};
use tokio::signal::unix::{Signal, SignalKind, signal};

use super::exit::Exit;

/// From when it is made, these signals no longer end the process.
pub struct Signals([Signal; 2]);

impl Signals {
    pub fn listen() -> Result<Self, Rejection> {
        let listen = |kind| {
            signal(kind)
                .map_err(|error| Rejection::new(codes::INTERNAL_ERROR, format!("cannot catch signals: {error}")))
        };
        Ok(Self([listen(SignalKind::interrupt())?, listen(SignalKind::terminate())?]))
    }

    pub async fn next(&mut self) {
        let [interrupt, terminate] = &mut self.0;
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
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
