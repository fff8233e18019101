//! A flow file as it was written, with nothing looked up yet.

mod decision_types;
mod phase;
mod step;

pub(crate) use decision_types::DecisionTypes;
pub use phase::AdvanceRule;
pub(crate) use phase::{APPROVED, Phase, Predicate, ProjectPath, SKIPPED};
pub(crate) use step::{
    Action, Code, Condition, DecideStep, EachStep, FlowFile, Items, RetryStep, RunStep, ScriptStep,
    Step, Test, ToolStep,
};
