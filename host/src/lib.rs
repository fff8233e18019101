//! The two implementations of [`stepwell_runner::Executor`].

pub mod node;
pub mod sandbox;
mod source;

pub use source::imports::own_files;
