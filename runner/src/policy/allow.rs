//! The grants that a step asks for.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What a sandbox step may reach. It has no force on Node.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Allow {
    /// Hosts: `host`, `host:port`, `*.example.com` or `*`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub net: Vec<String>,
    /// Folders or single files to read, relative to the project.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub read: Vec<String>,
    /// Folders or single files to write, relative to the project.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub write: Vec<String>,
}

impl Allow {
    /// Grants these hosts, paths to read and paths to write.
    pub fn new(net: Vec<String>, read: Vec<String>, write: Vec<String>) -> Self {
        Self { net, read, write }
    }

    /// Adds a host.
    #[must_use]
    pub fn net(mut self, host: impl Into<String>) -> Self {
        self.net.push(host.into());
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

    /// Whether it grants nothing.
    pub fn is_empty(&self) -> bool {
        self.net.is_empty() && self.read.is_empty() && self.write.is_empty()
    }
}
