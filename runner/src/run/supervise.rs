//! Holds the deadline over a backend.

use std::future::poll_fn;
use std::panic::AssertUnwindSafe;
use std::pin::pin;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use futures::FutureExt;
use tokio::time::{Instant, sleep_until, timeout};
use tokio_util::sync::CancellationToken;

use super::link::StepLink;
use crate::{Ending, Executor, Job};

/// How long a backend may take to start a script. The sandbox's first use compiles it, on a machine
/// that may be busy.
pub(super) const START_UP: Duration = Duration::from_secs(120);
/// How long a backend that was told to stop may take, before its future is dropped.
const GRACE: Duration = Duration::from_secs(2);

/// How a job ended, as the runner saw it.
pub(super) enum End {
    ByItself(Ending),
    TimedOut,
    NeverStarted,
    Cancelled,
    Panicked,
    /// It asked for more masks than a run may have.
    Unmasked,
}

/// Tells the backend's other tasks to stop, even if the caller drops the step's future.
struct StopOnDrop<'a>(&'a StepLink);

impl Drop for StopOnDrop<'_> {
    fn drop(&mut self) {
        self.0.stop();
    }
}

/// The backend is polled first, so a script that never waits sets no timer.
pub(super) async fn supervise(
    executor: &dyn Executor,
    job: Job,
    link: &Arc<StepLink>,
    cancel: &CancellationToken,
) -> End {
    let _stop = StopOnDrop(link);
    let allowed = job.timeout;
    let mut work = AssertUnwindSafe(executor.execute(Arc::new(job), link.clone())).catch_unwind();
    let end = tokio::select! {
        biased;
        ending = &mut work => return ending.map_or(End::Panicked, End::ByItself),
        () = cancel.cancelled() => End::Cancelled,
        end = overdue(link, allowed) => end,
    };
    link.stop();
    // Whatever it answers now, the verdict is fixed. The wait is for the last of its log, and for
    // its clean-up.
    _ = timeout(GRACE, work).await;
    end
}

async fn overdue(link: &StepLink, allowed: Duration) -> End {
    let latest_start = Instant::now() + START_UP;
    let mut timer = pin!(sleep_until(latest_start));
    poll_fn(|context| {
        let (due, end) = match link.clock.deadline(allowed, context.waker()) {
            Some(deadline) => (deadline, End::TimedOut),
            None => (latest_start, End::NeverStarted),
        };
        if timer.deadline() != due {
            timer.as_mut().reset(due);
        }
        // The clock is read as well, since a busy runtime fires its timers late.
        if Instant::now() >= due || timer.poll_unpin(context).is_ready() {
            Poll::Ready(end)
        } else {
            Poll::Pending
        }
    })
    .await
}
