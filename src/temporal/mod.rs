//! Runs on Temporal: a worker, and a client that sends it work.

mod absence;
mod activities;
mod client;
mod connection;
mod digest;
mod fit;
mod heartbeat;
mod lost;
mod payload;
mod worker;
mod workflows;

pub use client::Dispatcher;
pub use connection::connect;
pub use digest::digest;
pub use worker::Worker;
