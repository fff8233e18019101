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
mod run;
mod standing;
mod store;
mod sweep;
mod validate;

pub use commands::{PhaseProgress, PhaseState, PhaseStatus, PhasedFlow, Rollback};
pub use decisions::{Decision, NewDecision};
pub use drive::Resume;
pub use meta::{Meta, PhaseMeta};
pub use sweep::Spared;

pub use crate::model::AdvanceRule;
pub use crate::report::{Gate, Requirement};
