//! An instance's memory, as its differences from a fresh one. Between tasks that is all the state it has.

use std::ops::Range;

use crate::sandbox::instance::{Instance, Stop};

const PAGE: usize = 4096;

pub(super) struct Image {
    memory_size: usize,
    changed: Vec<Range<usize>>,
    pub(super) bytes: Vec<u8>,
}

impl Image {
    pub(super) fn take(used: &[u8], fresh: &[u8]) -> Self {
        let mut image = Self { memory_size: used.len(), changed: Vec::new(), bytes: Vec::new() };
        let before = fresh.chunks(PAGE).chain(std::iter::repeat(&[0; PAGE][..]));
        for (number, (page, _)) in used.chunks(PAGE).zip(before).enumerate().filter(|(_, (now, before))| now != before)
        {
            let place = number * PAGE..number * PAGE + page.len();
            match image.changed.last_mut() {
                Some(last) if last.end == place.start => last.end = place.end,
                _ => image.changed.push(place),
            }
            image.bytes.extend(page);
        }
        image.bytes.shrink_to_fit();
        image
    }

    pub(super) fn restore(&self, fresh: &mut Instance<'_>) -> Result<(), Stop> {
        let memory = fresh.grow_memory(self.memory_size)?;
        let mut rest = self.bytes.as_slice();
        for place in &self.changed {
            let (bytes, later) = rest.split_at(place.len());
            memory[place.clone()].copy_from_slice(bytes);
            rest = later;
        }
        Ok(())
    }
}
