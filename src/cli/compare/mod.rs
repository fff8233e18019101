//! `stepwell compare`: a flow on both backends, side by side.

mod cold_node;
mod command;
mod comparison;
mod document;
mod log;
mod page;
mod tally;
mod terminal;

pub use command::{Args, run};
