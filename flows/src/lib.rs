//! Flow files: reading, checking, replaying and recording them, and flows with phases.
//!
//! A [`Checker`] makes every check that can be made before step one, and gives a [`Flow`].
//! [`Flow::replay`] runs it, reaching scripts only through [`stepwell_runner::Run::script`], so
//! nothing here knows one backend from another.

mod asks;
mod check;
mod event;
mod find;
mod flow;
mod keys;
mod model;
mod parse;
pub mod phases;
mod place;
mod plan;
pub mod record;
mod reference;
mod replay;
mod report;
mod schema;
mod state;

pub use asks::Asks;
pub use check::Checker;
pub use event::Event;
pub use find::{NAMED_FLOWS, find, find_below, find_one, flow_path};
pub use flow::Flow;
pub use keys::{Dialect, script_properties};
pub use parse::{Outline, References, outline};
pub use reference::reference_paths;
pub use replay::{Interrupt, Replay, Replayed};
pub use report::{Normalized, Report, StepKind, StepReport, Warning};
pub use schema::schema;
pub use stepwell_runner::{ToolReply, Tools};
