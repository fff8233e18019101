//! The grants that a step asks for.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What a step may reach. On Node, only `tools` has force.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Allow {
    /// Hosts: `host`, `host:port`, `*.example.com` or `*`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub net: Vec<String>,
    /// Hosts to open raw TCP or TLS sockets to, written as for `net`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub connect: Vec<String>,
    /// Folders or single files to read, relative to the project.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub read: Vec<String>,
    /// Folders or single files to write, relative to the project.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub write: Vec<String>,
    /// Tools to call: `SERVER/TOOL`, which may end in `*`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tools: Vec<String>,
}

impl Allow {
    /// Each key, what one of its entries is, and its meaning.
    pub const KEYS: &[(&str, &str, &str)] = &[
        ("net", "a host", "Hosts: host, host:port, *.example.com or *."),
        ("connect", "a host", "Hosts for raw TCP and TLS sockets, written as for net."),
        ("read", "a path", "Folders or files to read, relative to the project."),
        ("write", "a path", "Folders or files to write, relative to the project."),
        ("tools", "SERVER/TOOL", "Tools to call: SERVER/TOOL, which may end in *."),
    ];

    /// Grants these hosts, paths to read and paths to write.
    pub fn new(net: Vec<String>, read: Vec<String>, write: Vec<String>) -> Self {
        Self { net, read, write, ..Self::default() }
    }

    /// Adds a host.
    #[must_use]
    pub fn net(mut self, host: impl Into<String>) -> Self {
        self.net.push(host.into());
        self
    }

    /// Adds a host to open raw sockets to.
    #[must_use]
    pub fn connect(mut self, host: impl Into<String>) -> Self {
        self.connect.push(host.into());
        self
    }

    /// Adds a folder or a file to read.
    #[must_use]
    pub fn read(mut self, path: impl Into<String>) -> Self {
        self.read.push(path.into());
        self
    }

    /// Adds a folder or a file to write.
    #[must_use]
    pub fn write(mut self, path: impl Into<String>) -> Self {
        self.write.push(path.into());
        self
    }

    /// Adds a tool, or with a final `*` several.
    #[must_use]
    pub fn tool(mut self, name: impl Into<String>) -> Self {
        self.tools.push(name.into());
        self
    }

    /// The list that one of [`Allow::KEYS`] names.
    pub fn list_mut(&mut self, key: &str) -> Option<&mut Vec<String>> {
        match key {
            "net" => Some(&mut self.net),
            "connect" => Some(&mut self.connect),
            "read" => Some(&mut self.read),
            "write" => Some(&mut self.write),
            "tools" => Some(&mut self.tools),
            _ => None,
        }
    }

    /// Whether it has a grant that only the sandbox is held to.
    pub fn confines(&self) -> bool {
        !Self { tools: Vec::new(), ..self.clone() }.is_empty()
    }

    /// Whether it grants nothing.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}
