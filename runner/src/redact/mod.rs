//! Masks secrets. `parts` and `forms` decide what to match, and `patterns` and `stream` match it.

mod document;
mod forms;
mod overlap;
mod parts;
mod patterns;
mod scrubber;
mod stream;

pub(crate) use parts::count as count_parts;
pub use scrubber::Scrubber;
pub(crate) use scrubber::mask_around;
pub use stream::ScrubStream;
