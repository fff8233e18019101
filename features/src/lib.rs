//! No code, only dependencies, which cargo-hakari lists.
//!
//! The tests and the `temporal` feature turn on further features in crates that lie beneath
//! wasmtime. With this crate every command turns on the same ones, so one build of wasmtime serves
//! them all. Only the `cli` feature brings it, so it changes nothing for an embedder.
