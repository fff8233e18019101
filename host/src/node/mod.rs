//! The Node backend: a fresh child for each step. It is bounded, not confined.
//!
//! The host starts a reaper, the reaper starts Node, and Node runs `guest-shims/js/child/` and then
//! the script.

mod backend;
mod channel;
mod child;
#[cfg(feature = "fuzzing")]
mod fuzzing;
mod launch;
mod logs;
mod memory;
#[cfg(test)]
#[allow(dead_code, reason = "a program of its own, named here so that rustfmt and clippy see it")]
mod reaper;
mod runtime;
mod session;
mod spares;
mod supervised;
mod traffic;

pub use backend::NodeBackend;
#[cfg(feature = "fuzzing")]
pub use fuzzing::RawChannel;
pub use supervised::Supervised;
