//! The two implementations of [`stepwell_runner::Executor`].

mod account;
mod cpu;
pub mod node;
mod platform;
pub mod sandbox;
mod source;

pub use source::imports::own_files;
