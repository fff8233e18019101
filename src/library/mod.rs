//! What an embedder calls.

mod builder;
mod step;

#[cfg(feature = "cli")]
pub(crate) use builder::brief_builder;
pub use builder::builder;
pub use step::{Event, Step};
