//! Notices that nobody takes work from the task queue.
//!
//! Temporal lists a worker for five minutes after its last poll, so being listed does not show that
//! it is alive.

use std::time::{Duration, SystemTime};

use super::Dispatcher;

const FIRST_LOOK: Duration = Duration::from_secs(3);
const LATER_LOOKS: Duration = Duration::from_secs(5);
/// A worker with nothing to do begins a poll each minute.
const IDLE_POLL: Duration = Duration::from_secs(75);

impl Dispatcher {
    /// Calls `tell` each time that the queue is found to have no worker. It never returns.
    pub async fn watch_workers(self, tell: impl Fn()) {
        let began = SystemTime::now();
        let mut was_absent = false;
        tokio::time::sleep(FIRST_LOOK).await;
        loop {
            // A server that does not answer says nothing about its workers.
            if let Some(polls) = self.last_polls().await {
                let is_absent = match polls.into_iter().max() {
                    None => true,
                    Some(last) if last.elapsed().is_ok_and(|silence| silence > IDLE_POLL) => true,
                    // A live worker would have taken what was sent, and polled again.
                    Some(last) => last < began && self.last_sent_is_untouched().await,
                };
                if is_absent && !was_absent {
                    tell();
                }
                was_absent = is_absent;
            }
            tokio::time::sleep(LATER_LOOKS).await;
        }
    }
}
