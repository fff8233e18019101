//! What the integration tests stand on: scratch projects, the real binary, a loopback server and npm packages.

mod packages;
mod process;
mod project;
mod server;

pub use packages::{node_modules, package_version};
pub use process::{Finished, Running, wait_until};
pub use project::{Project, repository};
pub use server::Server;
