//! When to record a set of imports, and when a step may start from the recording.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Semaphore;

use super::record::Subject;
use super::store::{Delay, Image, Key, Store};
use crate::account::Pause;
use crate::sandbox::calls::{Reply, Step};
use crate::sandbox::capabilities::{self, Import};
use crate::sandbox::engine::cache::Cache;
use crate::sandbox::engine::machine_code::MachineCode;
use crate::sandbox::engine::pool::Pool;
use crate::sandbox::instance::{Allocator, Instance, Stop, Task};

/// The most steps that start from nothing between two attempts to record.
const LONGEST_DELAY: u32 = 32;
/// Recording is not charged to the step, so it has a bound of its own.
const LONGEST_RECORDING: Duration = Duration::from_secs(5);

/// A warm step writes pages all over its image, so its slot keeps far more than others do. There
/// are few such slots, and further steps map their memory afresh.
const MAX_SLOTS: usize = 16;
const KEEP_RESIDENT: usize = 4 << 20;

/// No arguments, as MessagePack.
const EMPTY_LIST: u8 = 0x90;

pub(in crate::sandbox::engine) struct WarmStarts {
    code: Arc<MachineCode>,
    store: Arc<Store>,
    on_demand: Arc<Allocator>,
    pool: Pool,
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
        code: Arc<MachineCode>,
        cache: Cache,
        on_demand: Arc<Allocator>,
        slots: usize,
    ) -> Self {
        Self {
            code,
            store: Arc::new(Store::new(cache, on_demand.clone())),
            on_demand,
            pool: Pool::new(slots.min(MAX_SLOTS), KEEP_RESIDENT),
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
                self.run_from(&image, step).await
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

    async fn run_from(&self, image: &Image, step: &Arc<Step>) -> Result<i32, Stop> {
        let ops = capabilities::for_scripts();
        if let Some(pool) = self.pool.allocator(&self.code).and_then(|pool| image.in_pool(pool))
            && let Ok(mut warm) = Instance::new(pool, step, ops).await
        {
            let result = warm.run(Task::RunStep, 0).await;
            warm.end_in_background();
            return result;
        }
        Instance::new(&image.on_demand, step, ops).await?.run(Task::RunStep, 0).await
    }

    /// The first image is made with no variables. If its imports looked for any that this step has,
    /// the step needs one that was made with those, and so on.
    async fn choose(&self, step: &Arc<Step>, imports: &[Import]) -> Start {
        let begun = capabilities::for_scripts().dispatch(step, "step.begin", &[EMPTY_LIST]);
        let Ok(begun) = Reply::resolve(begun).await else { return Start::Cold };
        let mut subject = Subject { step, imports, variables: Vec::new() };
        loop {
            let key = Key {
                digest: subject.key(&self.code, &begun),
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
        let recording = step.cpu.excused(Box::pin(subject.record(&self.on_demand)));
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
