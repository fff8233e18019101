//! `stepwell serve`, driven over loopback.

mod access;
pub mod client;
mod host_work;
mod lifecycle;
mod requests;
mod tenants;
mod warm_starts;
