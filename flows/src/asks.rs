//! What a flow asks of its host, for a person to read before running it.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use stepwell_runner::{Backend, CancellationToken, Json};

use crate::Flow;
use crate::plan::Task;

/// All that a flow and those that it runs ask for, whether or not a `when` will hold. Each list is
/// sorted.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Asks {
    /// Those that its scripts run on.
    pub backends: Vec<Backend>,
    /// By the keys of `allow`. A phase's artifacts count as `write`, and the files that its gate
    /// reads as `read`.
    pub allow: BTreeMap<String, BTreeSet<String>>,
    /// By name.
    pub secrets: BTreeSet<String>,
    /// The host's variables.
    pub variables: BTreeSet<String>,
    /// Those of `tool` steps, and of `allow.tools`.
    pub tools: BTreeSet<String>,
}

impl Flow {
    /// What it asks for, with secrets masked.
    pub fn asks(&self) -> Asks {
        let mut asks = Asks {
            backends: Backend::ALL
                .into_iter()
                .filter(|&backend| self.plan.scripts[backend as usize] > 0)
                .collect(),
            secrets: self.plan.secrets.keys().cloned().collect(),
            variables: self.plan.variables.clone(),
            ..Asks::default()
        };
        let scrubber = self.begin(CancellationToken::new()).0.scrubber();
        let mut add = |key: &str, entry: &str| {
            let list = if key == "tools" {
                &mut asks.tools
            } else {
                asks.allow.entry(key.to_owned()).or_default()
            };
            list.insert(scrubber.text(entry).into_owned());
        };
        for node in self.plan.nodes() {
            match &node.task {
                Task::Script(_, script) => {
                    for (key, entries) in Json::of(&script.ask.allow).entries() {
                        for entry in entries.as_list().unwrap_or_default() {
                            add(&key, &entry.to_text());
                        }
                    }
                }
                Task::Tool(_, name) => add("tools", name),
                _ => {}
            }
        }
        for phase in &self.file.phases {
            for artifact in &phase.artifacts {
                add("write", &artifact.written.to_string());
            }
            for file in phase.validated_files().flatten() {
                add("read", &file.written.to_string());
            }
        }
        asks
    }
}
