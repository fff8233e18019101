//! The HTTP service.

mod answer;
mod body;
mod connections;
mod events;
mod guard;
mod idempotency;
mod job;
mod listener;
mod machine;
mod metrics;
mod openapi;
mod readiness;
mod routes;
mod service;

pub use listener::{Options, Server, Shutdown};
#[cfg(feature = "temporal")]
pub use machine::claim_descriptors;
pub use machine::default_total_memory_mb;
