//! Warm starts: a script that runs again and again has its imports evaluated once.
//!
//! An instance is a function of its snapshot and of the host's replies. So when a step has loaded its modules and run
//! its leading imports, having asked only questions that can be asked again, its memory is kept with those questions.
//! A later step asks them afresh, under its own grants, and starts from that memory only if every answer is the same.

mod image;
mod plan;

pub(super) use plan::Images;
