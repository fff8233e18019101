//! The recorder, tool steps and the MCP server.

codes! {}
