//! The queue in front of each backend: first in, first out, and bounded in length and in time.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use tokio::sync::{Semaphore, SemaphorePermit};
use tokio_util::sync::CancellationToken;

use crate::{Backend, ByteSize, Failure, Limits, codes};

/// How busy a backend is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Load {
    /// Steps that have a slot and their memory.
    pub running: usize,
    /// Steps that are waiting for either.
    pub queued: usize,
    /// How many steps may run at once.
    pub slots: usize,
}

pub(crate) struct Slots {
    lines: [Line; 2],
    /// One permit a MiB, shared by the backends.
    memory: Option<Semaphore>,
    max_queued: usize,
    max_wait: Duration,
}

struct Line {
    size: usize,
    free: Semaphore,
    running: AtomicUsize,
    queued: AtomicUsize,
}

/// The right to run one step, given back on drop.
pub(crate) struct Slot<'a> {
    _running: Counted<'a>,
    _permits: Permits<'a>,
}

type Permits<'a> = (SemaphorePermit<'a>, Option<SemaphorePermit<'a>>);

struct Counted<'a>(&'a AtomicUsize);

impl Drop for Counted<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Relaxed);
    }
}

impl Slots {
    pub(crate) fn new(limits: &Limits) -> Self {
        let line = |size| Line { size, free: Semaphore::new(size), running: 0.into(), queued: 0.into() };
        Self {
            lines: Backend::ALL.map(|backend| line(limits.slots(backend))),
            memory: limits.total_memory().map(|total| Semaphore::new(total.mib() as usize)),
            max_queued: limits.queue_length(),
            max_wait: limits.queue_timeout(),
        }
    }

    pub(crate) fn load(&self, backend: Backend) -> Load {
        let line = &self.lines[backend as usize];
        Load { running: line.running.load(Relaxed), queued: line.queued.load(Relaxed), slots: line.size }
    }

    /// Waits for a slot and for `memory`. The error is a step's reason and failure.
    pub(crate) async fn acquire(
        &self,
        backend: Backend,
        memory: ByteSize,
        cancel: &CancellationToken,
    ) -> Result<Slot<'_>, (String, Failure)> {
        let line = &self.lines[backend as usize];
        let mib = u32::try_from(memory.mib()).unwrap_or(u32::MAX);
        let permits = match self.at_once(line, mib) {
            _ if cancel.is_cancelled() => return Err(cancelled_before_start()),
            Some(permits) => permits,
            None => Box::pin(self.wait(backend, mib, cancel)).await?,
        };
        line.running.fetch_add(1, Relaxed);
        Ok(Slot { _running: Counted(&line.running), _permits: permits })
    }

    /// This cannot jump the queue: a semaphore hands freed permits straight to those that wait.
    fn at_once<'a>(&'a self, line: &'a Line, mib: u32) -> Option<Permits<'a>> {
        let slot = line.free.try_acquire().ok()?;
        Some((slot, self.memory.as_ref().map(|memory| memory.try_acquire_many(mib)).transpose().ok()?))
    }

    async fn wait(
        &self,
        backend: Backend,
        mib: u32,
        cancel: &CancellationToken,
    ) -> Result<Permits<'_>, (String, Failure)> {
        let line = &self.lines[backend as usize];
        if line
            .queued
            .fetch_update(Relaxed, Relaxed, |queued| (queued < self.max_queued).then_some(queued + 1))
            .is_err()
        {
            let Load { running, queued, .. } = self.load(backend);
            let reason = format!("the {backend} queue is full: {running} running, {queued} waiting");
            return Err((reason, Failure::new(codes::QUEUE_FULL).max(self.max_queued as u64)));
        }
        let _queued = Counted(&line.queued);
        let turn = async {
            let slot = line.free.acquire().await.ok()?;
            match &self.memory {
                Some(memory) => Some((slot, Some(memory.acquire_many(mib).await.ok()?))),
                None => Some((slot, None)),
            }
        };
        tokio::select! {
            biased;
            () = cancel.cancelled() => Err(cancelled_before_start()),
            Some(permits) = turn => Ok(permits),
            () = tokio::time::sleep(self.max_wait) => {
                let waited = self.max_wait.as_millis() as u64;
                Err((format!("no {backend} slot came free in {waited} ms"), Failure::new(codes::QUEUE_TIMEOUT).max(waited)))
            }
        }
    }
}

pub(crate) fn cancelled_before_start() -> (String, Failure) {
    ("cancelled before the script started".to_owned(), Failure::new(codes::CANCELLED_BEFORE_START))
}
