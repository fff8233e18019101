//! What the integration tests stand on: scratch projects, the real binary, a loopback server and
//! npm packages.

mod packages;
mod process;
mod project;
mod reference;
mod server;

pub use packages::node_modules;
pub use process::{Finished, Running, wait_until};
pub use project::{Project, files_under, repository};
pub use reference::*;
pub use server::Server;
