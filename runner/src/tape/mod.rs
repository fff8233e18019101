//! Tapes: a run's outside world, recorded once and replayed on either backend.
//!
//! A backend hands a [`Track`] what its script sends and receives, or asks it for the answer.
//! Matching, masking and the file are all here.

mod coding;
mod conceal;
mod har;
mod matching;
mod model;
mod play;
mod record;
mod track;

pub use model::{Answer, Chance, Ending, Fields, NetError, Note, Reply, Request, Tape};
pub use play::{Playback, Player};
pub use record::{Har, MAX_TAPE_BYTES, Recorder, Recording};
pub use track::{Deck, Track};
