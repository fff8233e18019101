//! Presents runs. It reads only events and reports, so it cannot tell where they were produced.

mod batch;
mod cases;
mod human;
mod junit;
mod lone_script;
mod reporter;
mod spinner;
pub mod stream;

pub use batch::Ended;
pub use reporter::{Layout, ReportArgs, Reporter};
pub use spinner::Spinner;
