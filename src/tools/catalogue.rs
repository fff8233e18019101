//! The tools that a policy admits, as their servers list them.

use futures::future::join_all;
use stepwell_runner::{Rejection, Runner, Tools, entry_covers, entry_reaches};

use super::McpTools;
use super::declarations::Listed;

/// The declarations of the globals that every script has.
pub const GLOBALS: &str = include_str!("globals.d.ts");

pub struct Catalogue {
    pub tools: Vec<Listed>,
    /// Why some servers' tools are missing.
    pub faults: Vec<Rejection>,
}

impl Catalogue {
    /// Starts each server that the policy admits a tool of, and no other.
    pub async fn of(runner: &Runner, servers: &McpTools) -> Result<Self, Rejection> {
        let admitted = runner.offer().allow.tools;
        let mut names = servers.servers()?;
        names.retain(|server| admitted.iter().any(|entry| entry_reaches(entry, server)));
        let mut catalogue = Self { tools: Vec::new(), faults: Vec::new() };
        for listed in join_all(names.iter().map(|server| servers.list(server))).await {
            match listed {
                Ok(tools) => catalogue.tools.extend(tools),
                Err(fault) => catalogue.faults.push(fault),
            }
        }
        let is_admitted = |name: String| admitted.iter().any(|entry| entry_covers(entry, &name));
        catalogue.tools.retain(|tool| is_admitted(format!("{}/{}", tool.server, tool.name)));
        Ok(catalogue)
    }

    /// Keeps the tools whose name or description has every word of `query`; or, if none has, any
    /// word.
    pub fn narrow(&mut self, query: &str) {
        let query = query.to_lowercase();
        let words: Vec<_> =
            query.split([' ', ',', '/', '.', '*']).filter(|word| !word.is_empty()).collect();
        let count = |tool: &Listed| {
            let text = format!("{} {} {}", tool.server, tool.name, tool.description).to_lowercase();
            words.iter().filter(|word| text.contains(**word)).count()
        };
        let least =
            if self.tools.iter().any(|tool| count(tool) == words.len()) { words.len() } else { 1 };
        self.tools.retain(|tool| count(tool) >= least);
    }
}
