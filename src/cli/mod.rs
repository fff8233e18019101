//! The command line.

mod args;
mod check;
mod command;
mod compare;
mod completions;
mod destination;
mod diagnostic;
mod doctor;
mod env_file;
mod exec;
mod exit;
mod kept_tools;
#[cfg(feature = "mcp")]
mod mcp;
mod phase;
mod print;
mod record;
#[cfg(feature = "temporal")]
mod remote;
mod report;
mod run;
mod schema;
mod selection;
#[cfg(feature = "http")]
mod serve;
mod signals;
mod source;
mod start;
mod subject;
mod tape;
mod text;
mod types;
mod usage;
#[cfg(feature = "temporal")]
mod worker;

pub use start::main;
