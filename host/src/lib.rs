//! The two implementations of [`stepwell_runner::Executor`].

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
