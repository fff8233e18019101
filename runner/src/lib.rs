//! All that must not differ by backend.

pub mod codes;
mod confinement;
mod detail;
mod executor;
mod failure;
mod folders;
mod size;
pub mod yaml;

pub use codes::row::{Code, Disposition, Kind, Ran, Status};
pub use confinement::{Confinement, Protected};
pub use detail::{Detail, did_you_mean, echo};
pub use executor::{
    Access, Backend, Ending, Executor, Job, Link, Readiness, Script, StaticWarning, Stream, Thrown, Verdict,
};
pub use failure::{Failure, Rejection};
pub use folders::{cache_dir, config_dir};
pub use size::ByteSize;
