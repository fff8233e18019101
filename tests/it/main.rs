//! The integration tests are one binary, since linking wasmtime is slow.

mod cli;
mod compare;
mod compatibility;
mod examples;
mod host_calls;
mod library;
mod manual;
mod mcp;
mod modules;
mod network;
mod node_backend;
mod phases;
mod record;
mod sandbox;
mod script_values;
mod service;
mod support;
mod tapes;
#[cfg(feature = "temporal")]
mod temporal;
mod tools;
