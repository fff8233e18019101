//! Warm starts: a set of imports is evaluated once, for all the scripts that have it.
//!
//! An instance is a function of its snapshot and of the host's replies. So the imports are loaded
//! in an instance that is given no script, input, secret or grant, and its memory is kept with all
//! that the host told it. A step starts from that memory only if all of that still holds.

mod record;
mod starts;
mod store;

pub(super) use starts::WarmStarts;
