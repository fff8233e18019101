//! What an embedder calls.

mod builder;
mod step;

pub use builder::builder;
pub use step::{Event, Step};
