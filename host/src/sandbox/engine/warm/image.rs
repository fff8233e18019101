//! An instance's memory, as its differences from a fresh one. Between tasks that is all the state
//! it has.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::fd::AsRawFd;

use serde::{Deserialize, Serialize};

use super::used_pages::UsedPages;
use crate::sandbox::instance::{Ended, Instance, Stop};

/// A page of WebAssembly, which is a whole number of any system's.
const BLOCK: usize = 64 << 10;
/// Changes this close together are kept as one run, since each run takes system calls.
const MAX_GAP: usize = 8 * BLOCK;

/// Where in memory an image's bytes belong.
#[derive(Serialize, Deserialize)]
pub(super) struct Layout {
    memory_size: usize,
    runs: Vec<Range<usize>>,
}

impl Layout {
    /// With the bytes of its runs, end to end.
    pub(super) fn of_changes(used: &[u8], fresh: &[u8]) -> (Self, Vec<u8>) {
        static ZEROS: [u8; BLOCK] = [0; BLOCK];
        let mut runs: Vec<Range<usize>> = Vec::new();
        for start in (0..used.len()).step_by(BLOCK) {
            let block = start..start + BLOCK;
            if used[block.clone()] != *fresh.get(block.clone()).unwrap_or(&ZEROS) {
                match runs.last_mut() {
                    Some(last) if block.start - last.end <= MAX_GAP => last.end = block.end,
                    _ => runs.push(block),
                }
            }
        }
        let bytes = runs.iter().map(|run| &used[run.clone()]).collect::<Vec<_>>().concat();
        (Self { memory_size: used.len(), runs }, bytes)
    }

    pub(super) fn bytes(&self) -> usize {
        self.runs.iter().map(Range::len).sum()
    }

    /// Maps the image over a fresh instance's memory, copy-on-write, or moves in its used pages.
    ///
    /// # Safety
    /// The instance must not come from a pool, which would hand the mapping on to another step. The
    /// file must hold [`Self::bytes`] bytes, and never change. `used` must be of this image.
    pub(super) unsafe fn map(
        &self,
        file: &File,
        used: Option<UsedPages>,
        fresh: &mut Instance<'_>,
    ) -> Result<(), Stop> {
        let memory = fresh.grow_memory(self.memory_size)?;
        if let Some(used) = used {
            // SAFETY: the caller's promise, and each run is whole pages.
            let moved = unsafe { used.put(memory, &self.runs) };
            return moved.map_err(|error| Stop::not_started(error.into()));
        }
        let mut offset = 0;
        for run in &self.runs {
            let place = &mut memory[run.clone()];
            let (access, flags) =
                (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_FIXED);
            // SAFETY: these are whole pages that the instance owns, and they stay as readable and
            // writable as they were. Wasmtime unmaps them with the rest of its memory.
            let mapped = unsafe {
                libc::mmap(
                    place.as_mut_ptr().cast(),
                    run.len(),
                    access,
                    flags,
                    file.as_raw_fd(),
                    offset,
                )
            };
            if mapped == libc::MAP_FAILED {
                return Err(Stop::not_started(io::Error::last_os_error().into()));
            }
            offset += run.len() as libc::off_t;
        }
        Ok(())
    }

    /// # Safety
    /// [`Self::map`] must have put this file into the instance.
    pub(super) unsafe fn take_pages(&self, file: &File, ended: &mut Ended) -> Option<UsedPages> {
        // SAFETY: the caller's promise.
        unsafe { UsedPages::take(ended.memory(), &self.runs, file) }
    }
}
