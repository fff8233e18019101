//! What is known of each set of imports, in memory and in the cache folder.

use std::fs::File;
use std::io::Write;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use serde::{Deserialize, Serialize};

use super::image::Layout;
use super::record::Recording;
use super::used_pages::UsedPages;
use crate::recent::Recent;
use crate::sandbox::calls::Premises;
use crate::sandbox::engine::cache::Cache;

/// The most that a process keeps.
const MAX_IN_MEMORY: usize = 128 << 20;
/// Each image also holds a descriptor, so none counts for less than this.
const LEAST_IMAGE: usize = 2 << 20;
/// How many steps' used pages are kept, for all images together.
const MAX_USED: usize = 8;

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
    pub(super) file: File,
    /// Whether a step of this process has started from it.
    pub(super) was_used: AtomicBool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Facts {
    pub(super) premises: Premises,
    pub(super) layout: Layout,
    /// The cache's entry for the bytes, named by their digest.
    entry: String,
}

pub(super) struct Store {
    in_memory: Recent<blake3::Hash, Known, MAX_IN_MEMORY>,
    on_disk: Cache,
    /// The oldest come first.
    used: Mutex<Vec<(Weak<Image>, UsedPages)>>,
    is_brief: bool,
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
    pub(super) fn new(on_disk: Cache, is_brief: bool) -> Self {
        Self { in_memory: Recent::default(), on_disk, used: Mutex::default(), is_brief }
    }

    pub(super) fn get(&self, key: Key) -> Option<Known> {
        if let Some(known) = self.in_memory.get(&key.digest) {
            return Some(known);
        }
        let (delay, facts): (Delay, Option<Facts>) =
            rmp_serde::from_slice(&self.on_disk.read(&key.entry()?)?).ok()?;
        let image = facts.and_then(|facts| {
            let file = self.on_disk.open_to_map(&facts.entry, self.is_brief)?.file;
            (file.metadata().ok()?.len() == facts.layout.bytes() as u64)
                .then(|| Arc::new(Image { facts, file, was_used: false.into() }))
        });
        let known = Known { image, delay };
        self.remember(key, &known);
        Some(known)
    }

    /// A brief process must leave this for the next, or none would ever see the same imports twice.
    pub(super) fn put_off(&self, key: Key, delay: Delay) {
        self.remember(key, &Known { image: None, delay });
        if self.is_brief {
            self.write(key, delay, None);
        }
    }

    /// It blocks.
    pub(super) fn keep(&self, key: Key, recording: Recording, delay: Delay) -> Option<Arc<Image>> {
        let Recording { premises, layout, bytes } = recording;
        let facts =
            Facts { premises, layout, entry: format!("image-{}", blake3::hash(&bytes).to_hex()) };
        if key.may_be_stored {
            self.on_disk.store_verified(&facts.entry, &bytes);
            self.write(key, delay, Some(&facts));
        }
        let mut file = crate::platform::nameless_file().ok()?;
        file.write_all(&bytes).ok()?;
        let known =
            Known { image: Some(Arc::new(Image { facts, file, was_used: false.into() })), delay };
        self.remember(key, &known);
        known.image
    }

    pub(super) fn keep_used(&self, image: &Arc<Image>, pages: UsedPages) {
        let mut used = self.used.lock().unwrap_or_else(PoisonError::into_inner);
        if used.len() == MAX_USED {
            used.remove(0);
        }
        used.push((Arc::downgrade(image), pages));
    }

    pub(super) fn take_used(&self, image: &Arc<Image>) -> Option<UsedPages> {
        let mut used = self.used.lock().unwrap_or_else(PoisonError::into_inner);
        let at = used.iter().rposition(|(of, _)| of.as_ptr() == Arc::as_ptr(image))?;
        Some(used.remove(at).1)
    }

    fn remember(&self, key: Key, known: &Known) {
        let size_of = |image: &Arc<Image>| {
            (image.facts.premises.size + image.facts.layout.bytes()).max(LEAST_IMAGE)
        };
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
