//! Flows with phases: gates, decisions, resuming and rollback.
//!
//! The flow file is the only source of which phases and decisions there are. What is saved is only
//! what has happened, and it is compared with the file each time it is used.

mod approvals;
mod commands;
mod decisions;
mod drive;
mod gate;
mod inventory;
mod journal;
mod meta;
mod model;
mod run;
mod standing;
mod store;
mod sweep;
mod validate;

pub use commands::{PhaseProgress, PhaseState, PhaseStatus, PhasedFlow, Rollback};
pub(crate) use decisions::DecisionTypes;
pub use decisions::{Decision, NewDecision};
pub use drive::Resume;
pub use gate::{Gate, Requirement};
pub use meta::{Meta, PhaseMeta};
pub use model::AdvanceRule;
pub(crate) use model::{Phase, read};
pub use sweep::Spared;
pub(crate) use validate::check_paths;
