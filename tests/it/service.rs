//! `stepwell serve`, driven over loopback.

mod access;
mod client;
mod lifecycle;
mod requests;
