//! The sandbox backend: QuickJS-NG in wasmtime, a fresh instance for each step.

mod capabilities;
mod fault;
mod handles;
mod meter;
mod ops;
mod step;
mod zone;
