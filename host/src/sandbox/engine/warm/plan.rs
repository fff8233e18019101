//! When to record a script's start, and when to restore it.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use stepwell_runner::Script;

use super::image::Image;
use crate::recent::Recent;
use crate::sandbox::calls::{Journal, Questions, Step};
use crate::sandbox::capabilities::{self, Loader};
use crate::sandbox::instance::{Allocator, Instance, Stop, Task};

/// The most that a process keeps, and the largest instance that it takes an image of.
const MAX_KEPT: usize = 128 << 20;
const MAX_MEMORY: usize = 48 << 20;
const ALL_IMPORTS: u32 = i32::MAX as u32;
/// A script whose start keeps changing is recorded less and less often, down to once in this many runs.
const LONGEST_PAUSE: u32 = 256;

#[derive(Default)]
pub(in crate::sandbox) struct Images(Recent<blake3::Hash, Plan, MAX_KEPT>);

#[derive(Clone)]
struct Plan {
    kept: Option<Arc<(Questions, Image)>>,
    /// How many of the script's imports to evaluate when it is next recorded.
    imports: u32,
    /// How many runs to let pass before that, and how many after the next disappointment.
    wait: u32,
    pause: u32,
}

impl Plan {
    const FIRST: Self = Self { kept: None, imports: ALL_IMPORTS, wait: 0, pause: 0 };

    fn paused(&self, imports: u32) -> Self {
        Self { kept: None, imports, wait: self.pause, pause: (self.pause * 2).clamp(1, LONGEST_PAUSE) }
    }
}

fn key(step: &Step) -> blake3::Hash {
    match &step.job.script {
        Script::File(path) => blake3::hash(path.as_os_str().as_encoded_bytes()),
        Script::Inline(source, _) => blake3::hash(source.as_bytes()),
    }
}

impl Images {
    /// After a run: a script that loaded other files is worth recording if it comes again.
    pub(in crate::sandbox) fn consider(&self, step: &Step) {
        let images = &self.0;
        if step.state::<Loader>().loaded_a_file.load(Relaxed) && images.get(&key(step)).is_none() {
            images.keep(key(step), Plan::FIRST, 0);
        }
    }

    /// Takes a fresh instance as far as is known of this script's start, which may be nowhere.
    pub(in crate::sandbox) async fn start(
        &self,
        step: &Arc<Step>,
        instance: &mut Instance<'_>,
        blanks: &Allocator,
    ) -> Result<(), Stop> {
        let (images, key) = (&self.0, key(step));
        let Some(plan) = images.get(&key) else { return Ok(()) };
        let next = match &plan.kept {
            Some(kept) if kept.0.get_the_same_replies(capabilities::for_scripts(), step).await => {
                return kept.1.restore(instance);
            }
            Some(_) => plan.paused(ALL_IMPORTS),
            None if plan.wait > 0 => Plan { wait: plan.wait - 1, ..plan },
            None => {
                // This stands if the step ends while it is being recorded, and keeps its neighbours from recording too.
                images.keep(key, plan.paused(0), 0);
                Box::pin(record(step, instance, blanks, plan)).await?
            }
        };
        let size = next.kept.as_ref().map_or(0, |kept| kept.0.size + kept.1.bytes.len());
        images.keep(key, next, size);
        Ok(())
    }
}

async fn record(step: &Arc<Step>, instance: &mut Instance<'_>, blanks: &Allocator, plan: Plan) -> Result<Plan, Stop> {
    let journal = step.state::<Journal>();
    instance.note_calls_in(Some(journal.clone()));
    let evaluated = instance.run(Task::Preload, plan.imports).await?;
    instance.note_calls_in(None);
    let evaluated = u32::try_from(evaluated).map_err(|_| Stop::Trap("a fault in the shims".to_owned()))?;
    let Some(calls) = journal.close() else { return Ok(plan.paused(evaluated)) };
    if instance.memory().len() > MAX_MEMORY {
        return Ok(plan.paused(0));
    }
    let blank = step.beside(step.job.memory);
    let Ok(fresh) = Instance::new(blanks, &blank, capabilities::for_scripts()).await else {
        return Ok(plan.paused(evaluated));
    };
    Ok(Plan { kept: Some(Arc::new((calls, Image::take(instance.memory(), fresh.memory())))), ..plan })
}
