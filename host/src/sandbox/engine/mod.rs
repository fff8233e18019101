//! What steps share: the compiled guest, compiled modules, and warm starts.

mod cache;
mod compiler;
mod loaded;
mod machine_code;
mod mapped;
mod pool;
mod warm;

pub use compiler::host_calls;
pub(super) use loaded::Engine;
