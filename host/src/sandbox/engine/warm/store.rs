//! What is known of each set of imports, in memory and in the cache folder.

use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use super::record::Recording;
use crate::recent::Recent;
use crate::sandbox::calls::Premises;
use crate::sandbox::engine::cache::Cache;
use crate::sandbox::engine::mapped::Mapped;
use crate::sandbox::instance::Allocator;

/// The most that a process keeps.
const MAX_IN_MEMORY: usize = 192 << 20;

#[derive(Clone, Default)]
pub(super) struct Known {
    pub(super) image: Option<Arc<Image>>,
    pub(super) delay: Delay,
}

/// Imports that keep changing, or cannot be recorded, are tried less and less often.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Delay {
    /// How many steps are to start from nothing before the next recording.
    pub(super) steps_left: u32,
    /// What that becomes after the next failure.
    pub(super) next: u32,
}

pub(super) struct Image {
    pub(super) facts: Facts,
    mapped: Mapped,
    pub(super) on_demand: Allocator,
    pooled: OnceLock<Option<Allocator>>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Facts {
    pub(super) premises: Premises,
    /// The cache's entry for the image, named by its digest.
    entry: String,
}

impl Image {
    /// `pool` must be the same each time.
    pub(super) fn in_pool(&self, pool: &Allocator) -> Option<&Allocator> {
        let load = || Some(pool.with_image(self.mapped.load_into(pool.engine()).ok()?));
        self.pooled.get_or_init(load).as_ref()
    }
}

pub(super) struct Store {
    in_memory: Recent<blake3::Hash, Known, MAX_IN_MEMORY>,
    on_disk: Cache,
    on_demand: Arc<Allocator>,
}

/// An image that has seen a step's variables stays in memory, since they may be secrets.
#[derive(Clone, Copy)]
pub(super) struct Key {
    pub(super) digest: blake3::Hash,
    pub(super) may_be_stored: bool,
}

impl Key {
    fn entry(&self) -> Option<String> {
        self.may_be_stored.then(|| format!("imports-{}.facts", self.digest.to_hex()))
    }
}

impl Store {
    pub(super) fn new(on_disk: Cache, on_demand: Arc<Allocator>) -> Self {
        Self { in_memory: Recent::default(), on_disk, on_demand }
    }

    pub(super) fn get(&self, key: Key) -> Option<Known> {
        if let Some(known) = self.in_memory.get(&key.digest) {
            return Some(known);
        }
        let (delay, facts): (Delay, Option<Facts>) =
            rmp_serde::from_slice(&self.on_disk.read(&key.entry()?)?).ok()?;
        let image = facts.and_then(|facts| {
            let mapped = Mapped::find(self.on_demand.engine(), &self.on_disk, &facts.entry)?;
            Some(self.image(facts, mapped))
        });
        let known = Known { image, delay };
        self.remember(key, &known);
        Some(known)
    }

    /// A brief process must leave this for the next, or none would ever see the same imports twice.
    pub(super) fn put_off(&self, key: Key, delay: Delay) {
        self.remember(key, &Known { image: None, delay });
        if self.on_disk.is_brief {
            self.write(key, delay, None);
        }
    }

    /// It blocks.
    pub(super) fn keep(&self, key: Key, recording: Recording, delay: Delay) -> Option<Arc<Image>> {
        let Recording { premises, image } = recording;
        let facts = Facts { premises, entry: format!("image-{}", blake3::hash(&image).to_hex()) };
        let store = |bytes: &[u8]| {
            if key.may_be_stored {
                self.on_disk.store_verified(&facts.entry, bytes);
                self.write(key, delay, Some(&facts));
            }
        };
        let mapped = Mapped::compile(self.on_demand.engine(), &image, store).ok()?;
        let known = Known { image: Some(self.image(facts, mapped)), delay };
        self.remember(key, &known);
        known.image
    }

    fn image(&self, facts: Facts, mapped: Mapped) -> Arc<Image> {
        let on_demand = self.on_demand.with_image(mapped.module.clone());
        Arc::new(Image { facts, mapped, on_demand, pooled: OnceLock::new() })
    }

    fn remember(&self, key: Key, known: &Known) {
        let size_of = |image: &Arc<Image>| image.facts.premises.size + image.mapped.size();
        self.in_memory.keep(key.digest, known.clone(), known.image.as_ref().map_or(0, size_of));
    }

    fn write(&self, key: Key, delay: Delay, facts: Option<&Facts>) {
        if let Some(entry) = key.entry()
            && let Ok(bytes) = rmp_serde::to_vec(&(delay, facts))
        {
            self.on_disk.store(&entry, &bytes);
        }
    }
}
