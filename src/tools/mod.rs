//! Tool steps: calls to the MCP servers that the project's `.mcp.json` names.

mod config;
mod connection;
mod servers;
mod stderr;

pub use servers::McpTools;
