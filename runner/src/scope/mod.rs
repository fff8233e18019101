//! What one request brings with it: its tenant, secrets, host functions, tool servers and files.

mod builder;
mod collect;
mod files;
mod host_functions;
mod scratch;

pub use builder::Scope;
pub(crate) use builder::Scoped;
pub(crate) use files::Files;
pub use files::{FileContent, MAX_FILES, MAX_FILES_BYTES};
pub(crate) use host_functions::HostFunctions;
pub(crate) use scratch::Scratch;
