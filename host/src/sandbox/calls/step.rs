//! What the host knows of one running sandbox step.

use std::any::Any;
use std::borrow::Cow;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use stepwell_runner::{ByteSize, Job, Link, Script};
use tokio::sync::Semaphore;

use super::fault::{Fault, OpResult};
use super::journal::Journal;
use super::meter::{Held, Meter};
use crate::account::Account;
use crate::cpu::Cpu;

/// How many threads one step may keep busy with blocking calls.
const BLOCKING_CALLS: usize = 2;

type Work = Box<dyn FnOnce(&Step) -> OpResult<Vec<u8>> + Send>;

pub(crate) struct Step {
    pub(crate) job: Arc<Job>,
    pub(crate) link: Arc<dyn Link>,
    pub(crate) meter: Arc<Meter>,
    pub(crate) cpu: Arc<Cpu>,
    /// Set if this is no real step, but a recording of one's imports.
    pub(crate) journal: Option<Arc<Journal>>,
    threads: Semaphore,
    states: Mutex<Vec<Arc<dyn Any + Send + Sync>>>,
}

impl Step {
    pub(crate) fn new(job: Arc<Job>, link: Arc<dyn Link>, memory: ByteSize) -> Self {
        Self {
            meter: Arc::new(Meter::new(memory)),
            cpu: Arc::default(),
            job,
            link,
            journal: None,
            threads: Semaphore::new(BLOCKING_CALLS),
            states: Mutex::default(),
        }
    }

    /// A step with the same job, and with state and a memory limit of its own, for a second
    /// instance.
    pub(crate) fn beside(&self, memory: ByteSize) -> Arc<Self> {
        Arc::new(Self::new(self.job.clone(), self.link.clone(), memory))
    }

    /// A step in which to record imports, with a job that holds nothing of this one's but where it
    /// imports from.
    pub(crate) fn for_recording(&self, job: Job) -> (Arc<Self>, Arc<Journal>) {
        let journal = Arc::new(Journal::new(self.script_path().into_owned()));
        let step = Self::new(Arc::new(job), self.link.clone(), self.job.memory);
        (Arc::new(Self { journal: Some(journal.clone()), ..step }), journal)
    }

    /// One of the step's own variables.
    pub(crate) fn variable(&self, name: &str) -> Option<&str> {
        if let Some(journal) = &self.journal {
            journal.note_variable(Some(name));
        }
        self.job.env.iter().rfind(|(own, _)| own == name).map(|(_, value)| value.as_str())
    }

    pub(crate) fn variables(&self) -> &[(String, String)] {
        if let Some(journal) = &self.journal {
            journal.note_variable(None);
        }
        &self.job.env
    }

    pub(crate) fn script_path(&self) -> Cow<'_, Path> {
        match &self.job.script {
            Script::File(path) => path.into(),
            Script::Inline(..) => self.job.project.join(Script::INLINE_NAME).into(),
        }
    }

    pub(crate) fn account(&self) -> Account {
        Account { link: self.link.clone(), cpu: self.cpu.clone(), memory: self.job.memory }
    }

    /// A capability's own state for this step: made on first use, dropped with the step.
    pub(crate) fn state<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        let mut states = self.states.lock().unwrap_or_else(PoisonError::into_inner);
        states.iter().find_map(|state| state.clone().downcast().ok()).unwrap_or_else(|| {
            let state = Arc::<T>::default();
            states.push(state.clone());
            state
        })
    }

    /// Counts bytes that the host is about to hold for the script against its memory limit.
    pub(crate) fn hold(&self, bytes: usize) -> OpResult<Held> {
        self.meter.hold(bytes)
    }

    /// Fails once the step has ended. Long host work calls it every few milliseconds.
    pub(crate) fn check_stop(&self) -> OpResult<()> {
        self.meter.check_stop()
    }

    /// Hands `work` long data a piece at a time, for as long as the step lasts.
    pub(crate) fn in_pieces(&self, data: &[u8], mut work: impl FnMut(&[u8])) -> OpResult<()> {
        const PIECE: usize = 1 << 20;
        for piece in data.chunks(PIECE) {
            self.check_stop()?;
            work(piece);
        }
        Ok(())
    }

    /// Dropping the result ends the step's host work.
    pub(crate) fn until_dropped(&self) -> impl Drop {
        struct EndOnDrop<'a>(&'a Meter);
        impl Drop for EndOnDrop<'_> {
            fn drop(&mut self) {
                self.0.end();
            }
        }
        EndOnDrop(&self.meter)
    }

    /// Runs work that blocks. Its CPU time is the step's, and the step keeps its slot until the
    /// work has ended.
    pub(crate) async fn off_thread<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> OpResult<T> {
        let account = self.account();
        let counted = move || {
            let account = account;
            let _counting = account.cpu.count_this_thread();
            work()
        };
        let done = tokio::task::spawn_blocking(counted).await;
        done.map_err(|_| Fault::error("ERR_INTERNAL_ASSERTION", "a host call failed"))
    }

    pub(super) async fn run_blocking(self: Arc<Self>, work: Work) -> OpResult<Vec<u8>> {
        let _thread = self.threads.acquire().await.map_err(|_| Fault::Stopped)?;
        let step = self.clone();
        self.off_thread(move || step.check_stop().and_then(|()| work(&step))).await?
    }
}
