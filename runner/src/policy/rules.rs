//! A policy as it was written, before its paths are resolved against a project.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Limits, file};
use crate::{Allow, Backend, HostPattern, Place, Rejection, config_dir, entry_covers};

/// The ceiling on what a step may ask for. The default is [`Policy::strict`].
#[derive(Clone, Debug, Default)]
pub struct Policy {
    /// Admits everything, whatever the lists below say.
    pub(super) local: bool,
    pub(super) file: Option<PathBuf>,
    /// `None` is the sandbox alone.
    pub(super) backends: Option<Vec<Backend>>,
    /// `None` is the project.
    pub(super) roots: Option<Vec<String>>,
    pub(super) net: Vec<HostPattern>,
    pub(super) connect: Vec<HostPattern>,
    pub(super) read: Vec<String>,
    pub(super) write: Vec<String>,
    pub(super) env: Vec<String>,
    /// Each secret, with what it is bound to, if it is.
    pub(super) secrets: BTreeMap<String, Option<Binding>>,
    pub(super) tools: Vec<String>,
    /// The hosts that a request may name for its callbacks.
    pub(super) callbacks: Vec<HostPattern>,
    pub(super) proxy: Option<Arc<str>>,
    pub(super) limits: Limits,
}

/// Where a bound secret may be sent.
#[derive(Clone, Debug)]
pub(crate) struct Binding {
    pub(crate) hosts: Vec<HostPattern>,
    pub(crate) places: Vec<Place>,
}

impl Policy {
    /// Admits all that a step asks for. It is for code that you trust.
    pub fn local() -> Self {
        Self { local: true, ..Self::default() }
    }

    /// The empty policy: the sandbox, with no grants, secrets, host variables or tools.
    pub fn strict() -> Self {
        Self::default()
    }

    /// A policy from the text of a policy file. What it leaves out is denied.
    pub fn from_yaml(text: &str) -> Result<Self, Rejection> {
        file::parse_policy(text)
    }

    /// Reads a policy file, which then lies outside every grant. Paths in it are relative to the
    /// project.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, Rejection> {
        file::read_policy(path.as_ref())
    }

    /// What `--policy` means by `local`, `strict` or a path, with the limits of the user's config
    /// beneath it.
    pub fn named(name: impl AsRef<Path>) -> Result<Self, Rejection> {
        let mut policy = match name.as_ref().to_str() {
            Some("local") => Self::local(),
            Some("strict") => Self::strict(),
            _ => Self::from_file(name)?,
        };
        if let Some(folder) = config_dir() {
            policy.limits = policy.limits.or(&file::read_config(&folder.join("config.yaml"))?);
        }
        Ok(policy)
    }

    /// Whether this is [`Policy::local`].
    pub fn is_local(&self) -> bool {
        self.local
    }

    /// The `scripts` limits.
    pub fn limits(&self) -> &Limits {
        &self.limits
    }

    /// The `scripts` limits, to change.
    pub fn limits_mut(&mut self) -> &mut Limits {
        &mut self.limits
    }

    /// The backends that a step may ask for.
    pub fn backends(&self) -> &[Backend] {
        if self.local {
            &Backend::ALL
        } else {
            self.backends.as_deref().unwrap_or(&[Backend::Sandbox])
        }
    }

    /// The most that a step may ask for.
    pub(crate) fn widest_allow(&self) -> Allow {
        let mut allow = Allow::default();
        if self.local {
            allow.net = ["*", "localhost", "127.0.0.1", "[::1]"].map(String::from).into();
            allow.connect = allow.net.clone();
            return allow.read(".").write(".").tool("*");
        }
        allow.net = self.net.iter().map(ToString::to_string).collect();
        allow.connect = self.connect.iter().map(ToString::to_string).collect();
        allow.read = self.read.clone();
        allow.write = self.write.clone();
        allow.tools = self.tools.clone();
        allow
    }

    /// Whether a policy file lists this variable of the host's.
    pub(crate) fn lists_variable(&self, name: &str) -> bool {
        self.env.iter().any(|entry| entry_covers(entry, name))
    }

    /// Whether a step may ask for any secret at all.
    pub fn admits_any_secret(&self) -> bool {
        self.local || !self.secrets.is_empty()
    }

    pub(crate) fn admits_secret(&self, name: &str) -> bool {
        self.local || self.secrets.contains_key(name)
    }

    pub(crate) fn binding_of_secret(&self, name: &str) -> Option<&Binding> {
        self.secrets.get(name)?.as_ref()
    }
}
