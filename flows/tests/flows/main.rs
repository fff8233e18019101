//! The parts of flows that need no backend. Flows with scripts are in the conformance table.

mod blocks;
mod finding;
mod format;
mod project;
mod replay;
mod tools;
