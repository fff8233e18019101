//! All that must not differ by backend.

mod confinement;
mod executor;
mod size;

pub use confinement::{Confinement, Protected};
pub use executor::{
    Access, Backend, Ending, Executor, Job, Link, Readiness, Script, StaticWarning, Stream, Thrown, Verdict,
};
pub use size::ByteSize;
