//! The table of host calls, and all that a call may know: its step, that step's meter, and how to
//! fail.

mod fault;
mod handles;
mod journal;
mod meter;
mod premises;
mod step;
mod table;
mod wire;

pub(super) use fault::{Blame, Fault, OpResult};
pub(super) use handles::{Handles, Resource};
pub(super) use meter::{Held, Meter};
pub(super) use premises::Premises;
pub(super) use step::Step;
pub use table::{Cost, Declaration, Effect};
pub(super) use table::{NoArgs, Ops, Reply, encode};
pub(super) use wire::{Way, Wire, field_of, wire_as, wire_object, wire_words, words_of};
