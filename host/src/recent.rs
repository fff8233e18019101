//! A map that keeps what was used last, up to a size in bytes.

use std::hash::Hash;
use std::sync::{Mutex, PoisonError};

use lru::LruCache;

/// What an entry costs beyond the size that it states.
const OVERHEAD: usize = 256;

pub(crate) struct Recent<K, V, const LIMIT: usize>(Mutex<Entries<K, V>>);

struct Entries<K, V> {
    by_use: LruCache<K, (V, usize)>,
    size: usize,
}

impl<K: Hash + Eq, V, const LIMIT: usize> Default for Recent<K, V, LIMIT> {
    fn default() -> Self {
        Self(Mutex::new(Entries { by_use: LruCache::unbounded(), size: 0 }))
    }
}

impl<K: Hash + Eq, V: Clone, const LIMIT: usize> Recent<K, V, LIMIT> {
    pub(crate) fn get(&self, key: &K) -> Option<V> {
        self.0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .by_use
            .get(key)
            .map(|(value, _)| value.clone())
    }

    pub(crate) fn keep(&self, key: K, value: V, size: usize) {
        let mut entries = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        entries.size += size + OVERHEAD;
        entries.size -=
            entries.by_use.put(key, (value, size + OVERHEAD)).map_or(0, |(_, replaced)| replaced);
        while entries.size > LIMIT
            && let Some((_, (_, oldest))) = entries.by_use.pop_lru()
        {
            entries.size -= oldest;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_was_used_longest_ago_makes_room() {
        let recent = Recent::<char, u8, { 2 * (100 + OVERHEAD) }>::default();
        recent.keep('a', 1, 100);
        recent.keep('b', 2, 100);
        recent.keep('b', 3, 100);
        assert_eq!(recent.get(&'a'), Some(1));
        recent.keep('c', 4, 100);
        assert_eq!(['a', 'b', 'c'].map(|key| recent.get(&key)), [Some(1), None, Some(4)]);
    }
}
