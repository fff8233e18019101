//! How a `tool` step reaches its server. The replayer applies the policy, the deadline and redaction around it.

use async_trait::async_trait;
use stepwell_runner::{Json, Rejection, codes, echo};

/// The servers that one run may call. To stop a call, the replayer drops its future.
#[async_trait]
pub trait Tools: Send + Sync {
    /// Refuses a server that is not configured. It is asked before step one, and starts nothing.
    fn check(&self, server: &str) -> Result<(), Rejection>;

    /// Starts the server unless it is running. The step's deadline does not cover this, so it needs its own bound.
    async fn connect(&self, server: &str) -> Result<(), Rejection>;

    /// Calls a tool of a server that is connected, with an object. An error becomes the step's failure, with its code's `ran`.
    async fn call(&self, server: &str, tool: &str, args: Json) -> Result<ToolReply, Rejection>;
}

/// What a tool answered.
#[derive(Clone, Debug, PartialEq)]
pub struct ToolReply {
    /// What `as` puts in the document.
    pub value: Json,
    /// Whether the tool says that it failed.
    pub is_error: bool,
}

/// The two halves of `SERVER/TOOL`.
pub(crate) fn split_name(name: &str) -> Result<(&str, &str), Rejection> {
    name.split_once('/').filter(|(server, tool)| !server.is_empty() && !tool.is_empty()).ok_or_else(|| {
        Rejection::new(codes::INVALID_VALUE, format!("`{}` is not of the form SERVER/TOOL", echo(name)))
            .constraint("SERVER/TOOL, with a server from the project's .mcp.json")
            .given(name)
    })
}
