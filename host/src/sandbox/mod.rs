//! The sandbox backend: QuickJS-NG in wasmtime, a fresh instance for each step.

mod backend;
mod cache;
mod capabilities;
mod engine;
mod epoch;
mod fault;
mod handles;
mod imports;
mod instance;
mod meter;
mod ops;
mod recent;
mod snapshot;
mod step;
mod warm;
mod zone;

pub use backend::{Sandbox, SandboxOptions};
