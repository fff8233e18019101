//! How a tool step or a script reaches a tool server. The policy, the deadline and masking are
//! applied around it.

use async_trait::async_trait;

use crate::{Json, Rejection, codes, echo};

/// The servers that one run may call. To stop a call, the caller drops its future.
#[async_trait]
pub trait Tools: Send + Sync {
    /// The names of the servers that are configured. It starts nothing.
    fn servers(&self) -> Result<Vec<String>, Rejection>;

    /// Refuses a server that is not configured. It is asked before step one, and starts nothing.
    fn check(&self, server: &str) -> Result<(), Rejection>;

    /// Starts the server unless it is running. The step's deadline does not cover this, so it needs
    /// its own bound.
    async fn connect(&self, server: &str) -> Result<(), Rejection>;

    /// Calls a tool of a server that is connected, with an object. An error becomes a tool step's
    /// failure, with its code's `ran`.
    async fn call(&self, server: &str, tool: &str, args: Json) -> Result<ToolReply, Rejection>;
}

/// What a tool answered.
#[derive(Clone, Debug, PartialEq)]
pub struct ToolReply {
    /// What `as` puts in the document, and what a script's call resolves to.
    pub value: Json,
    /// Whether the tool says that it failed.
    pub is_error: bool,
}

/// The two halves of `SERVER/TOOL`.
pub fn split_tool_name(name: &str) -> Result<(&str, &str), Rejection> {
    name.split_once('/').filter(|(server, tool)| !server.is_empty() && !tool.is_empty()).ok_or_else(
        || {
            Rejection::new(
                codes::INVALID_VALUE,
                format!("`{}` is not of the form SERVER/TOOL", echo(name)),
            )
            .constraint("SERVER/TOOL, with a server from the project's .mcp.json")
            .given(name)
        },
    )
}

/// Whether an entry of a list, which may end in `*`, matches a name or all that another entry
/// matches.
pub fn entry_covers(entry: &str, name: &str) -> bool {
    entry.strip_suffix('*').map_or(entry == name, |start| name.starts_with(start))
}

/// Whether an entry of `tools` matches any tool of a server.
pub fn entry_reaches(entry: &str, server: &str) -> bool {
    entry == "*" || entry.split_once('/').is_some_and(|(named, _)| named == server)
}
