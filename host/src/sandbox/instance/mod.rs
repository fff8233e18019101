//! One instance of the guest, and the functions by which it reaches the table of host calls.

mod allocator;
mod epoch;
mod footprint;
mod fresh;
mod guest;
pub(super) mod image;
mod imports;
pub(super) mod snapshot;
mod wasi;

pub(super) use allocator::Allocator;
pub(super) use footprint::WASM_STACK;
pub(super) use fresh::{Instance, Stop, Task};
