//! The two implementations of [`stepwell_runner::Executor`].
//!
//! Neither decides anything that the runner can: a backend starts a script, passes on what it does,
//! and stops it when told.
//!
//! - [`sandbox`] gives each step a fresh copy-on-write instance of QuickJS-NG in wasmtime. The
//!   guest has no way out but a table of named host calls. Each call checks the step's grants, and
//!   counts its time and memory against the step's limits.
//! - [`node`] gives each step a fresh Node child, under a reaper that ends all that the child
//!   started. It is bounded, not confined.
//!
//! Both use `source` to read a script without running it: its shape, its TypeScript and its
//! imports. The parser can use time and memory without limit, so it runs in helper processes that
//! can be killed. Both also load the same JavaScript to judge `output`, from the crate
//! `stepwell-guest-shims`.

mod account;
mod cpu;
mod exhaustion;
pub mod node;
mod platform;
mod recent;
pub mod sandbox;
mod source;
mod trial;
mod trust;

pub use source::imports::own_files;
pub use trust::tls_client_config;
