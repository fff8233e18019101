//! When to record a set of imports, and when a step may start from the recording.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use tokio::sync::Semaphore;

use super::record::Subject;
use super::store::{Delay, Image, Key, Store};
use crate::account::Pause;
use crate::sandbox::calls::{Reply, Step};
use crate::sandbox::capabilities::{self, Import};
use crate::sandbox::engine::cache::Cache;
use crate::sandbox::instance::{Allocator, Instance, Stop, Task};

/// The most steps that start from nothing between two attempts to record.
const LONGEST_DELAY: u32 = 32;
/// Recording is not charged to the step, so it has a bound of its own.
const LONGEST_RECORDING: Duration = Duration::from_secs(5);

/// No arguments, as MessagePack.
const EMPTY_LIST: u8 = 0x90;

pub(in crate::sandbox::engine) struct WarmStarts {
    guest_digest: blake3::Hash,
    store: Arc<Store>,
    /// Not the pool, since an image is mapped over an instance's memory.
    allocator: Arc<Allocator>,
    /// One recording at a time. Meanwhile, other steps start from nothing.
    recording: Semaphore,
}

enum Start {
    Warm(Arc<Image>),
    Cold,
    /// These imports have not come before.
    First(Key),
}

impl WarmStarts {
    pub(in crate::sandbox::engine) fn new(
        guest_digest: blake3::Hash,
        cache: Cache,
        is_brief: bool,
        allocator: Arc<Allocator>,
    ) -> Self {
        Self {
            guest_digest,
            store: Arc::new(Store::new(cache, is_brief)),
            allocator,
            recording: Semaphore::new(1),
        }
    }

    /// Runs a step whose instance has compiled its script and stopped before these imports.
    pub(in crate::sandbox::engine) async fn run(
        &self,
        step: &Arc<Step>,
        imports: &[Import],
        mut cold: Instance<'_>,
    ) -> Result<i32, Stop> {
        match self.choose(step, imports).await {
            Start::Warm(image) => {
                drop(cold);
                self.run_from(image, step).await
            }
            Start::Cold => cold.run(Task::RunStep, 0).await,
            Start::First(key) => {
                let ended = cold.run(Task::RunStep, 0).await;
                // A step that was stopped never gets here, so imports that do not end are never
                // recorded.
                if self.store.get(key).is_none() {
                    self.store.put_off(key, Delay::default());
                }
                ended
            }
        }
    }

    async fn run_from(&self, image: Arc<Image>, step: &Arc<Step>) -> Result<i32, Stop> {
        let mut warm = Instance::new(&self.allocator, step, capabilities::for_scripts()).await?;
        // SAFETY: this allocator has no pool. The store has checked the file's size, and it is
        // either the store's own or the cache's, which replaces files only by renaming.
        unsafe { image.facts.layout.map(&image.file, self.store.take_used(&image), &mut warm)? };
        let result = warm.run(Task::RunStep, 0).await;
        // A command that runs one step has no use for its pages.
        if image.was_used.swap(true, Relaxed) {
            let (store, mut ended) = (self.store.clone(), warm.end());
            tokio::task::spawn_blocking(move || {
                // SAFETY: it was mapped above.
                let pages = unsafe { image.facts.layout.take_pages(&image.file, &mut ended) };
                if let Some(pages) = pages {
                    store.keep_used(&image, pages);
                }
            });
        }
        result
    }

    /// The first image is made with no variables. If its imports looked for any that this step has,
    /// the step needs one that was made with those, and so on.
    async fn choose(&self, step: &Arc<Step>, imports: &[Import]) -> Start {
        let begun = capabilities::for_scripts().dispatch(step, "step.begin", &[EMPTY_LIST]);
        let Ok(begun) = Reply::resolve(begun).await else { return Start::Cold };
        let mut subject = Subject { step, imports, variables: Vec::new() };
        loop {
            let key = Key {
                digest: subject.key(self.guest_digest, &begun),
                may_be_stored: subject.variables.is_empty(),
            };
            let Some(known) = self.store.get(key) else { return Start::First(key) };
            let image = match known.image {
                Some(image) => Some(image),
                None => self.record_if_due(&subject, key, known.delay).await,
            };
            let Some(image) = image else { return Start::Cold };
            let premises = &image.facts.premises;
            let is_needed = |variable: &&(String, String)| {
                premises.depend_on_variable(&variable.0) || subject.variables.contains(variable)
            };
            let needed: Vec<_> = step.job.env.iter().filter(is_needed).cloned().collect();
            if needed != subject.variables {
                subject.variables = needed;
            } else if premises.files_are_unchanged().await
                && premises.replies_are_the_same(capabilities::for_scripts(), step).await
            {
                return Start::Warm(image);
            } else {
                self.store.put_off(key, longer(known.delay));
                return Start::Cold;
            }
        }
    }

    async fn record_if_due(
        &self,
        subject: &Subject<'_>,
        key: Key,
        delay: Delay,
    ) -> Option<Arc<Image>> {
        if delay.steps_left > 0 {
            self.store.put_off(key, Delay { steps_left: delay.steps_left - 1, ..delay });
            return None;
        }
        let _turn = self.recording.try_acquire().ok()?;
        // This stands if the recording fails.
        self.store.put_off(key, longer(delay));
        let step = subject.step;
        let _pause = Pause::new(&*step.link);
        let recording = step.cpu.excused(Box::pin(subject.record(&self.allocator)));
        let recording = tokio::time::timeout(LONGEST_RECORDING.min(step.job.timeout), recording)
            .await
            .ok()??;
        let store = self.store.clone();
        tokio::task::spawn_blocking(move || store.keep(key, recording, delay)).await.ok()?
    }
}

fn longer(delay: Delay) -> Delay {
    Delay { steps_left: delay.next, next: (delay.next * 2).clamp(1, LONGEST_DELAY) }
}
