//! Calls to the MCP servers that the project's `.mcp.json` names, from tool steps and from scripts.

mod catalogue;
mod config;
mod connection;
mod declarations;
mod handshake;
mod http;
mod servers;
mod stderr;

pub use catalogue::{Catalogue, GLOBALS};
pub use declarations::declare;
pub use servers::McpTools;
