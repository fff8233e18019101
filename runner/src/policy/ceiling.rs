//! A policy with its paths resolved, and the checks of a step's asks against it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Policy;
use crate::paths::relative_to;
use crate::{
    Backend, HostPattern, NetGrants, Rejection, cache_dir, codes, config_dir, echo, entry_covers,
    resolve_path,
};

/// Its paths are resolved once, so a link that is made later cannot raise it.
pub(crate) struct Ceiling {
    pub(crate) policy: Policy,
    pub(crate) roots: Vec<PathBuf>,
    pub(crate) protected: Arc<[PathBuf]>,
    read: Vec<PathBuf>,
    write: Vec<PathBuf>,
    project: Arc<Path>,
}

impl Ceiling {
    pub(crate) fn new(policy: Policy, project: Arc<Path>) -> Result<Self, Rejection> {
        let resolve = |paths: &[String]| -> Result<Vec<_>, Rejection> {
            let paths = paths.iter().map(|path| project.join(path));
            paths
                .map(|path| {
                    resolve_path(&path).map_err(|error| Rejection::io("resolve", &path, &error))
                })
                .collect()
        };
        let own_folders = [config_dir(), cache_dir()].into_iter().flatten();
        let own_folders = own_folders.map(|folder| resolve_path(&folder).unwrap_or(folder));
        // A project's `.env` is often a link, and what it leads to is as secret under its own name.
        let linked = [".env", ".env.local", ".mcp.json", ".stepwell", ".stepwell/secrets.env"]
            .map(|name| project.join(name));
        let linked = linked
            .into_iter()
            .filter(|path| path.is_symlink())
            .filter_map(|path| resolve_path(&path).ok());
        Ok(Self {
            roots: policy
                .roots
                .as_deref()
                .map_or_else(|| Ok(vec![project.to_path_buf()]), resolve)?,
            read: resolve(&policy.read)?,
            write: resolve(&policy.write)?,
            protected: own_folders.chain(linked).chain(policy.file.clone()).collect(),
            project,
            policy,
        })
    }

    pub(crate) fn proxy(&self) -> Option<Arc<str>> {
        self.policy.proxy.clone()
    }

    pub(crate) fn backend(&self, backend: Backend) -> Result<(), Rejection> {
        let admitted = self.policy.backends();
        if admitted.contains(&backend) {
            return Ok(());
        }
        Err(denied("the backend", backend.as_str(), "backends")
            .admitted(admitted.iter().map(|known| known.as_str())))
    }

    /// `asked` is the path as it was written. Where a link leads is not for a refused caller to
    /// learn.
    pub(crate) fn root(&self, resolved: &Path, asked: &Path) -> Result<(), Rejection> {
        self.path(&self.roots, resolved, asked, "the location", "roots")
    }

    pub(crate) fn read(&self, resolved: &Path, asked: &Path) -> Result<(), Rejection> {
        self.path(&self.read, resolved, asked, "reading", "allow.read")
    }

    pub(crate) fn write(&self, resolved: &Path, asked: &Path) -> Result<(), Rejection> {
        self.path(&self.write, resolved, asked, "writing", "allow.write")
    }

    fn path(
        &self,
        within: &[PathBuf],
        resolved: &Path,
        asked: &Path,
        what: &str,
        key: &str,
    ) -> Result<(), Rejection> {
        if self.policy.local || within.iter().any(|folder| resolved.starts_with(folder)) {
            return Ok(());
        }
        let shown = |path: &Path| relative_to(&self.project, path).to_string_lossy().into_owned();
        Err(denied(what, &shown(asked), key).admitted(within.iter().map(|folder| shown(folder))))
    }

    /// The hosts that HTTP requests may go to.
    pub(crate) fn net(&self) -> Hosts<'_> {
        Hosts { key: "allow.net", admitted: (!self.policy.local).then_some(&self.policy.net) }
    }

    /// The hosts that raw sockets may go to.
    pub(crate) fn connect(&self) -> Hosts<'_> {
        Hosts {
            key: "allow.connect",
            admitted: (!self.policy.local).then_some(&self.policy.connect),
        }
    }

    pub(crate) fn variable(&self, name: &str) -> Result<(), Rejection> {
        if name.as_bytes().get(..9).is_some_and(|start| start.eq_ignore_ascii_case(b"STEPWELL_")) {
            let message = format!(
                "no policy admits `{}`, which is one of Stepwell's own variables",
                echo(name)
            );
            return Err(Rejection::new(codes::POLICY_DENIED, message)
                .recovery("Use {{secret:NAME}} for a secret, and a name without STEPWELL_ for anything else.")
                .given(name));
        }
        self.listed(&self.policy.env, name, "the host variable", "env")
    }

    pub(crate) fn tool(&self, name: &str) -> Result<(), Rejection> {
        self.listed(&self.policy.tools, name, "the tool", "tools")
    }

    fn listed(&self, list: &[String], name: &str, what: &str, key: &str) -> Result<(), Rejection> {
        let matches = |entry: &String| entry_covers(entry, name);
        if self.policy.local || list.iter().any(matches) {
            Ok(())
        } else {
            Err(denied(what, name, key).admitted(list))
        }
    }

    pub(crate) fn secret(&self, name: &str) -> Result<(), Rejection> {
        if self.policy.admits_secret(name) {
            return Ok(());
        }
        // The names of other callers' secrets are not for this one to learn.
        Err(denied("the secret", name, "secrets"))
    }

    /// Whether a request may name this host for its callbacks, and if so whether it may lie at a
    /// private address.
    pub(crate) fn callback(&self, host: &str, port: u16) -> Result<bool, Rejection> {
        let matching =
            || self.policy.callbacks.iter().filter(|admitted| admitted.matches(host, port));
        if self.policy.local || matching().next().is_some() {
            return Ok(self.policy.local || matching().any(HostPattern::is_exact));
        }
        let admitted = self.policy.callbacks.iter().map(ToString::to_string);
        Err(denied("callbacks to", &format!("{host}:{port}"), "callbacks").admitted(admitted))
    }
}

/// One of a policy's lists of hosts.
pub(crate) struct Hosts<'a> {
    key: &'static str,
    /// `None` admits every host, and counts as naming each.
    admitted: Option<&'a Vec<HostPattern>>,
}

impl Hosts<'_> {
    pub(crate) fn admit(&self, entry: &str) -> Result<HostPattern, Rejection> {
        let asked = entry.parse()?;
        match self.admitted {
            Some(admitted) if !admitted.iter().any(|pattern| pattern.covers(&asked)) => {
                Err(denied("the host", entry, self.key)
                    .admitted(admitted.iter().map(ToString::to_string)))
            }
            _ => Ok(asked),
        }
    }

    /// The grants for hosts that [`Hosts::admit`] has admitted.
    pub(crate) fn grants(&self, hosts: Vec<HostPattern>) -> NetGrants {
        NetGrants::new(hosts, |asked| self.names_exactly(asked))
    }

    pub(crate) fn names_exactly(&self, host: &HostPattern) -> bool {
        self.admitted.is_none_or(|admitted| {
            admitted.iter().any(|pattern| pattern.is_exact() && pattern.covers(host))
        })
    }
}

fn denied(what: &str, given: &str, key: &str) -> Rejection {
    Rejection::new(
        codes::POLICY_DENIED,
        format!("the policy does not admit {what} `{}`", echo(given)),
    )
    .recovery(format!("Do without it, or have the operator add it to `{key}` in a policy file."))
    .constraint(format!("within the policy's `{key}`"))
    .given(given)
}
