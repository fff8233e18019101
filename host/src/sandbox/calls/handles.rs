//! Host objects that a guest names by number.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::fault::{Fault, OpResult};

/// A kind of host object that a guest may hold.
pub(crate) trait Resource: Send + Sync + 'static {
    /// How many one step may hold at once.
    const LIMIT: usize;
    /// The plural, for messages: `open files`.
    const NAME: &'static str;
}

/// One step's objects of one kind; get it with `step.state::<Handles<T>>()`. A number is never
/// reused.
pub(crate) struct Handles<T>(Mutex<Table<T>>);

struct Table<T> {
    last: u32,
    open: HashMap<u32, Arc<T>>,
}

impl<T> Default for Handles<T> {
    fn default() -> Self {
        // Numbers start above the standard streams, so that they can serve as file descriptors.
        Self(Mutex::new(Table { last: 16, open: HashMap::new() }))
    }
}

impl<T: Resource> Handles<T> {
    fn table(&self) -> MutexGuard<'_, Table<T>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn insert(&self, resource: T) -> OpResult<u32> {
        let mut table = self.table();
        let next = table.last.checked_add(1).filter(|_| table.open.len() < T::LIMIT);
        let id = next.ok_or_else(|| {
            Fault::error(
                "EMFILE",
                format!("EMFILE: a sandbox step may have {} {} at once", T::LIMIT, T::NAME),
            )
        })?;
        table.last = id;
        table.open.insert(id, Arc::new(resource));
        Ok(id)
    }

    pub(crate) fn get(&self, id: u32) -> OpResult<Arc<T>> {
        self.table().open.get(&id).cloned().ok_or_else(Self::unknown)
    }

    pub(crate) fn remove(&self, id: u32) -> OpResult<Arc<T>> {
        self.table().open.remove(&id).ok_or_else(Self::unknown)
    }

    fn unknown() -> Fault {
        Fault::error("EBADF", format!("EBADF: not one of this step's {}", T::NAME))
    }
}
