//! All that must not differ by backend: policy, admission, the queue, the deadline, redaction, log
//! budgets and the kinds of failure.
//!
//! # How a step runs
//!
//! 1. [`Runner::admit`] holds what a step asks for, an [`Ask`], against the [`Policy`]. A refusal
//!    is a [`Rejection`], and means that nothing ran.
//! 2. [`Runner::begin`] starts a [`Run`]. Its steps share a cancellation token, a log budget and
//!    the secrets that are masked.
//! 3. [`Run::script`] is the one way in which a script reaches an [`Executor`]. It waits for a
//!    slot, and hands the backend a [`Job`] and a [`Link`].
//! 4. The backend runs the script, and reports through the link: that it started, its log, its
//!    calls to the host and its [`Traffic`]. The deadline is held here, and the backend stops when
//!    the link tells it to.
//! 5. The backend's [`Ending`] is not trusted. It is checked, classified and masked here, and
//!    becomes an [`Outcome`]. A step that did not pass has a [`Failure`] with one of the [`codes`].
//!
//! # Around that
//!
//! - A [`Scope`] adds what one request brings, such as its tenant and secrets, to a runner that
//!   shares all else.
//! - Values travel as [`Json`], which stays text until a part of it is needed.
//! - A [`Scrubber`] masks secrets in text, in JSON and in streams.
//! - [`tape`] records a step's outside world, and plays it back to either backend.
//! - [`yaml`] reads flows and policies, and remembers where each value stood.

mod backend;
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
mod request_summary;
mod run;
mod runner;
mod scope;
mod secret;
mod secrets;
mod size;
mod slots;
pub mod tape;
#[cfg(test)]
mod tests;
mod tools;
mod traffic;
pub mod yaml;

pub use backend::Backend;
pub use codes::row::{Code, Disposition, Kind, Ran, Status};
pub use confinement::{Confinement, Protected};
pub use detail::{Detail, defuse, did_you_mean, echo, steers};
pub use executor::{
    Access, Ending, Executor, Job, Language, Link, Readiness, Script, StaticWarning, Thrown,
    Verdict,
};
pub use failure::{Failure, Rejection};
pub use folders::{cache_dir, config_dir};
pub use json::{Json, JsonError, MAX_OUTPUT_BYTES, MAX_OUTPUT_DEPTH, Object, Shape};
pub use log::{LogSink, RUN_LOG_BYTES, STEP_LOG_BYTES, Stream};
pub use net::{BoundSecret, HostPattern, NetGrants, Place, is_public_address};
pub use paths::resolve_path;
pub use policy::{Allow, Limits, Policy};
pub use redact::{ScrubStream, Scrubber};
pub use request_summary::RequestSummary;
pub use run::{Call, Outcome, Output, OutputError, Run, Usage};
pub use runner::{Admitted, Ask, Offer, Runner, RunnerBuilder, SCRIPT_EXTENSIONS, check_variable};
pub use scope::{FileContent, MAX_FILES, MAX_FILES_BYTES, Scope};
pub use secret::Secret;
pub use secrets::{BroughtSecret, read_env_file};
pub use size::ByteSize;
pub use slots::Load;
pub use tokio_util::sync::CancellationToken;
pub use tools::{ToolReply, Tools, entry_covers, entry_reaches, split_tool_name};
pub use traffic::{TooManyRequests, Totals, Traffic};
