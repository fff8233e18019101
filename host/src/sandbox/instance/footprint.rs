//! The memory that an instance takes without growing: its two stacks, and the room that its heap
//! started with.
//!
//! The engine's frames lie partly in the instance's own memory and partly on a native stack.
//! `c/memory.c` keeps track of the first part and of the heap, and the kernel knows which pages of
//! the native stack have been used. A guest that lies here can hide only its stacks.

use crate::sandbox::calls::{Held, Meter, OpResult};

/// Room for the engine's 4 MiB of JavaScript frames, which take more than that on the native stack.
pub(crate) const WASM_STACK: usize = 16 << 20;

/// Until the engine's own stack is this deep, the native one is too shallow to be worth a system
/// call.
const SHALLOW: usize = 32 << 10;
const PAGES_A_LOOK: usize = 64;

#[derive(Default)]
pub(super) struct Footprint {
    /// Where the guest keeps its figures.
    address: Option<usize>,
    native_top: usize,
    native_depth: usize,
    charged: usize,
}

impl Footprint {
    /// The guest calls this first in each task, so it runs near the top of the native stack.
    pub(super) fn begin(&mut self, address: u32) {
        let on_this_stack = 0_u8;
        self.address = Some(address as usize);
        self.native_top =
            (&raw const on_this_stack).addr().next_multiple_of(rustix::param::page_size());
    }

    /// Charges what the stacks have grown by. Their pages stay in use until the instance ends.
    pub(super) fn settle(&mut self, memory: &[u8], held: &mut Held, meter: &Meter) -> OpResult<()> {
        let Some(figures) = self.address.and_then(|at| memory.get(at..at + 12)) else {
            return Ok(());
        };
        let [most_heap, top, deepest] =
            [0, 1, 2].map(|index| u32::from_le_bytes(figures.as_chunks().0[index]) as usize);
        let depth = top.saturating_sub(deepest);
        if depth > SHALLOW {
            while let Some(further) = self.used_below() {
                self.native_depth += further;
            }
        }
        let stacks = depth + self.native_depth;
        if stacks > self.charged {
            held.grow(stacks - self.charged)?;
            self.charged = stacks;
        }
        meter.raise_peak((most_heap + self.charged) as u64);
        Ok(())
    }

    /// How far beyond its known depth the native stack is resident, within one look.
    fn used_below(&self) -> Option<usize> {
        let page = rustix::param::page_size();
        let pages = PAGES_A_LOOK.min(WASM_STACK.saturating_sub(self.native_depth) / page);
        let lowest = self.native_top.checked_sub(self.native_depth + pages * page)?;
        let mut resident = [0_u8; PAGES_A_LOOK];
        // SAFETY: the call touches none of the pages that it is asked about, and writes one byte
        // for each.
        unsafe {
            libc::mincore(
                std::ptr::without_provenance_mut(lowest),
                pages * page,
                resident.as_mut_ptr().cast(),
            )
        };
        Some((pages - resident[..pages].iter().position(|flags| flags & 1 == 1)?) * page)
    }
}
