//! Flow files: reading, checking, replaying and recording them, and flows with phases.
//!
//! A [`Checker`] makes every check that can be made before step one, and gives a [`Flow`].
//! [`Flow::replay`] runs it, reaching scripts only through [`stepwell_runner::Run::script`], so
//! nothing here knows one backend from another.
//!
//! # The way of a flow
//!
//! Each module uses only those above it in this table.
//!
//! | Module | Job |
//! |---|---|
//! | `place`, `report`, `event` | Where a thing was written, and what a run says of itself |
//! | `reference` | `{{kind:path}}`: split when the flow is read, and resolved as it runs |
//! | `model` | The flow as it was written |
//! | `parse` | From a YAML tree to the model, with no look at the disk or the policy |
//! | `plan`, `flow` | The checked flow: a tree of steps, with nested flows in their places |
//! | `check` | From the model to the plan: finds files, and has the runner admit each script |
//! | `replay` | Walks the plan, sends [`Event`]s, and gives a [`Report`] |
//! | [`phases`] | Replays a phase at a time, and saves progress after each step |
//! | [`record`] | Replays one new step, and appends it to the file once it has run |
//!
//! The last two keep their state in one SQLite file, which `state` opens and migrates.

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
pub use report::{Gate, Normalized, Report, Requirement, StepKind, StepReport, Warning};
pub use schema::schema;
pub use stepwell_runner::{ToolReply, Tools};
