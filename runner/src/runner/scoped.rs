//! A runner for one request.

use std::sync::Arc;

use crate::scope::Scoped;
use crate::{Detail, Json, Rejection, Runner, Scope, ToolReply, Tools, codes};

impl Runner {
    /// A runner for one request. It shares this one's slots, backends, policy and secrets, and is
    /// cheap to make. What `scope` leaves out stays as it is here.
    pub fn scoped(&self, scope: Scope) -> Result<Self, Rejection> {
        let scoped = self.scope.with(scope)?;
        Ok(Self { scope: Arc::new(scoped), ..self.clone() })
    }

    /// The same runner, with these servers for tool steps and `allow.tools`.
    #[must_use]
    pub fn with_tools(&self, tools: Arc<dyn Tools>) -> Self {
        Self {
            scope: Arc::new(Scoped { tools: Some(tools), ..Scoped::clone(&self.scope) }),
            ..self.clone()
        }
    }

    /// The servers that tool steps and `allow.tools` reach.
    pub fn tools(&self) -> Result<&Arc<dyn Tools>, Rejection> {
        let none =
            || Rejection::new(codes::TOOLS_UNAVAILABLE, "no tool server can be reached from here");
        self.scope.tools.as_ref().ok_or_else(none)
    }

    /// Calls a tool of a server that is connected. If there is no such tool, the error names only
    /// those that the policy admits.
    pub async fn call_tool(
        &self,
        server: &str,
        tool: &str,
        args: Json,
    ) -> Result<ToolReply, Rejection> {
        let fault = match self.tools()?.call(server, tool, args).await {
            Err(fault) if fault.code() == codes::TOOL_NOT_FOUND => fault,
            other => return other,
        };
        let is_admitted = |name: &&String| self.check_tool(&format!("{server}/{name}")).is_ok();
        let Detail { admitted: listed, suggestion, .. } = &*fault.detail;
        if listed.iter().chain(suggestion).all(|name| is_admitted(&name)) {
            return Err(fault);
        }
        let admitted: Vec<_> = listed.iter().filter(is_admitted).collect();
        Err(Rejection::not_among(codes::TOOL_NOT_FOUND, "tool", tool, &admitted))
    }

    /// The names that its scope gives to secrets.
    pub fn scope_secrets(&self) -> impl Iterator<Item = &str> {
        self.scope
            .secrets
            .iter()
            .flat_map(|vault| vault.names())
            .chain(self.scope.aliases.keys().map(String::as_str))
    }

    /// Whether its scope brings a file with this path.
    pub fn brings_file(&self, path: &std::path::Path) -> bool {
        self.scope.files.as_ref().is_some_and(|files| files.contains(path))
    }
}
