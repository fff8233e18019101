//! All that must not differ by backend: policy, admission, the queue, the deadline, redaction, log
//! budgets and the kinds of failure.
//!
//! A [`Runner`] admits a step ([`Runner::admit`]) and begins a [`Run`], whose [`Run::script`] is
//! the one way in which a script reaches an [`Executor`].

mod admission;
pub mod codes;
mod confinement;
mod detail;
mod executor;
mod failure;
mod folders;
mod json;
mod log;
mod net;
mod paths;
mod policy;
mod redact;
mod run;
mod runner;
mod scope;
mod secrets;
mod size;
mod slots;
pub mod tape;
#[cfg(test)]
mod tests;
mod tools;
pub mod yaml;

pub use admission::{Admitted, Ask, SCRIPT_EXTENSIONS, check_variable};
pub use codes::row::{Code, Disposition, Kind, Ran, Status};
pub use confinement::{Confinement, Protected};
pub use detail::{Detail, defuse, did_you_mean, echo, steers};
pub use executor::{
    Access, Backend, Ending, Executor, Job, Language, Link, Readiness, Script, StaticWarning,
    Stream, Thrown, Verdict,
};
pub use failure::{Failure, Rejection};
pub use folders::{cache_dir, config_dir};
pub use json::{Json, MAX_OUTPUT_BYTES, MAX_OUTPUT_DEPTH, Object, Shape};
pub use log::{LogSink, RUN_LOG_BYTES, STEP_LOG_BYTES};
pub use net::{
    BoundSecret, HostPattern, NetGrants, Place, RequestSummary, TooManyRequests, Totals, Traffic,
    is_public_address,
};
pub use paths::resolve_path;
pub use policy::{Allow, Limits, Offer, Policy};
pub use redact::{ScrubStream, Scrubber};
pub use run::{Call, Outcome, Output, OutputError, Run, Usage};
pub use runner::{Runner, RunnerBuilder};
pub use scope::{BroughtSecret, FileContent, MAX_FILES, MAX_FILES_BYTES, Scope};
pub use secrets::{Secret, read_env_file};
pub use size::ByteSize;
pub use slots::Load;
pub use tokio_util::sync::CancellationToken;
pub use tools::{ToolReply, Tools, entry_covers, entry_reaches, split_tool_name};
