//! A bounded YAML tree that remembers where each value stood and how each scalar was typed.
//!
//! Flow files, policy files and the user's config are all read through it, so they share one set of
//! limits and one wording for a misspelt key or a value of the wrong type.

mod faults;
mod field;
mod read;
#[cfg(test)]
mod tests;
mod tree;

pub use field::{Field, Fields};
pub use read::{MAX_BYTES, MAX_DEPTH, MAX_EXPANDED_BYTES, MAX_VALUES, parse, read_text};
pub use tree::{Node, Position};
