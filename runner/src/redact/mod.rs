//! Masks secrets. `forms` decides what to match, and `stream` matches it.

mod document;
mod forms;
mod patterns;
mod scrubber;
mod stream;

pub use scrubber::Scrubber;
pub(crate) use scrubber::mask_around;
pub use stream::ScrubStream;
