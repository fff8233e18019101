//! What an embedder calls.

mod builder;
mod step;

#[cfg(feature = "cli")]
pub use builder::brief_builder;
pub use builder::builder;
pub use step::{Event, Step};
