//! The sandbox backend: QuickJS-NG in wasmtime, a fresh instance for each step.
//!
//! It has five layers, and each uses only those before it: `calls`, `capabilities`, `instance`,
//! `engine`, `backend`.

mod backend;
mod calls;
mod capabilities;
mod engine;
#[cfg(feature = "fuzzing")]
mod fuzzing;
mod instance;

pub use backend::{Sandbox, SandboxOptions};
pub use calls::{Cost, Declaration, Effect};
pub use engine::host_calls;
#[cfg(feature = "fuzzing")]
pub use fuzzing::RawCalls;
