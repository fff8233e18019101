//! Masks secrets. `forms` decides what to match, and `stream` matches it.

mod document;
mod forms;
mod patterns;
mod scrubber;
mod stream;

pub(crate) use scrubber::mask_around;
pub use scrubber::Scrubber;
pub use stream::ScrubStream;
