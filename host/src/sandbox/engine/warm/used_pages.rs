//! An image's pages, taken out of an instance that has ended and put back as the image has them.
//!
//! Half of a warm step is otherwise page faults, since each page that it writes must first be
//! mapped and copied. The next step writes much the same pages, so it starts with these.

use std::ffi::c_void;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;

use rustix::param::page_size;

use crate::platform::{move_pages_away, move_pages_to};

/// With more private pages than this, they are let go.
const MAX_WRITTEN: usize = 6 << 20;

/// One private mapping for each run of an image, with exactly the image's bytes.
pub(super) struct UsedPages(Vec<Mapping>);

/// Whole pages that nothing else points into.
struct Mapping {
    start: *mut c_void,
    length: usize,
}

// SAFETY: it owns its pages, as a `Box` does.
unsafe impl Send for Mapping {}

impl UsedPages {
    /// # Safety
    /// Each run of `memory` must be whole pages, and a private mapping of the next bytes of
    /// `image`. The instance must never run again.
    pub(super) unsafe fn take(
        memory: &mut [u8],
        runs: &[Range<usize>],
        image: &File,
    ) -> Option<Self> {
        let page_map = File::open("/proc/self/pagemap").ok()?;
        let (mut mappings, mut offset, mut room) = (Vec::new(), 0, MAX_WRITTEN);
        for run in runs {
            let bytes = &mut memory[run.clone()];
            for span in written_spans(&page_map, bytes).ok()? {
                room = room.checked_sub(span.len())?;
                image.read_exact_at(&mut bytes[span.clone()], (offset + span.start) as u64).ok()?;
            }
            // SAFETY: the caller's promise.
            let start = unsafe { move_pages_away(bytes.as_mut_ptr().cast(), run.len()) };
            mappings.push(Mapping { start: start.ok()?, length: run.len() });
            offset += run.len();
        }
        Some(Self(mappings))
    }

    /// # Safety
    /// `runs` must be those that the pages were taken from, and whole pages that the instance owns.
    pub(super) unsafe fn put(self, memory: &mut [u8], runs: &[Range<usize>]) -> io::Result<()> {
        for (mapping, run) in self.0.into_iter().zip(runs) {
            let place = memory[run.clone()].as_mut_ptr().cast();
            // SAFETY: the caller's promise. The instance unmaps them with the rest of its memory.
            unsafe { move_pages_to(mapping.start, mapping.length, place)? };
            std::mem::forget(mapping);
        }
        Ok(())
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: nothing else points into them.
        _ = unsafe { rustix::mm::munmap(self.start, self.length) };
    }
}

/// The parts of a private mapping that are no longer the file's own pages.
fn written_spans(page_map: &File, bytes: &mut [u8]) -> io::Result<Vec<Range<usize>>> {
    const PRESENT: u64 = 1 << 63;
    const SWAPPED: u64 = 1 << 62;
    const OF_A_FILE: u64 = 1 << 61;
    const ENTRY: usize = size_of::<u64>();

    // A kernel that only pretends to keep this map fails to see this write.
    // SAFETY: the pointer comes from a reference.
    unsafe { std::ptr::write_volatile(&raw mut bytes[0], 0) };
    let page = page_size();
    let mut entries = vec![0; bytes.len() / page * ENTRY];
    page_map.read_exact_at(&mut entries, (bytes.as_ptr().addr() / page * ENTRY) as u64)?;

    let mut spans: Vec<Range<usize>> = Vec::new();
    for (entry, start) in entries.as_chunks().0.iter().zip((0..).step_by(page)) {
        let flags = u64::from_ne_bytes(*entry);
        if flags & SWAPPED != 0 || flags & (PRESENT | OF_A_FILE) == PRESENT {
            match spans.last_mut() {
                Some(last) if last.end == start => last.end += page,
                _ => spans.push(start..start + page),
            }
        }
    }
    match spans.first() {
        Some(first) if first.start == 0 => Ok(spans),
        _ => Err(io::ErrorKind::Unsupported.into()),
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::io::Write;

    use rustix::mm::{MapFlags, ProtFlags, mmap};

    use super::*;

    fn map(file: &File, length: usize) -> Mapping {
        let access = ProtFlags::READ | ProtFlags::WRITE;
        // SAFETY: the kernel chooses the place.
        let start =
            unsafe { mmap(std::ptr::null_mut(), length, access, MapFlags::PRIVATE, file, 0) };
        Mapping { start: start.unwrap(), length }
    }

    #[test]
    fn nothing_that_was_written_reaches_the_next_instance() {
        let page = page_size();
        let image: Vec<u8> = (0..64 * page).map(|at| (at % 251 + 1) as u8).collect();
        let mut file = crate::platform::nameless_file().unwrap();
        file.write_all(&image).unwrap();
        let runs = [0..16 * page, 16 * page..64 * page];
        let mut kept: Option<UsedPages> = None;
        for stride in [page * 3 + 1, page * 7, 1, page * 63] {
            let instance = map(&file, image.len());
            // SAFETY: the slice is all of a private mapping of the file, and goes before it does.
            unsafe {
                let memory = std::slice::from_raw_parts_mut(instance.start.cast(), image.len());
                if let Some(pages) = kept.take() {
                    pages.put(memory, &runs).unwrap();
                }
                assert!(*memory == *image);
                for byte in memory.iter_mut().step_by(stride) {
                    *byte = 0;
                }
                kept = UsedPages::take(memory, &runs, &file);
            }
            assert!(kept.is_some());
        }
    }
}
