//! All that a policy admits, for a caller who gives its scripts everything.

use super::Allow;
use crate::Runner;
use crate::tools::entry_covers;

/// All that one script may be given.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Offer {
    /// Under `local`, that is every public host, loopback, the project and every tool.
    pub allow: Allow,
    /// The host variables that a policy file lists, with their values.
    pub variables: Vec<(String, String)>,
    /// The secrets that are admitted and set.
    pub secrets: Vec<String>,
}

impl Runner {
    /// All that the policy admits.
    pub fn offer(&self) -> Offer {
        let policy = self.policy();
        let mut allow = Allow::default();
        if policy.local {
            allow.net = ["*", "localhost", "127.0.0.1", "[::1]"].map(String::from).into();
            allow.connect = allow.net.clone();
            allow = allow.read(".").write(".").tool("*");
        } else {
            allow.net = policy.net.iter().map(ToString::to_string).collect();
            allow.connect = policy.connect.iter().map(ToString::to_string).collect();
            (allow.read, allow.write, allow.tools) =
                (policy.read.clone(), policy.write.clone(), policy.tools.clone());
        }
        let names = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
        let listed = names.filter(|name| policy.env.iter().any(|entry| entry_covers(entry, name)));
        let variables = listed
            .filter_map(|name| self.host_variable(&name).ok().map(|value| (name, value)))
            .collect();
        Offer { allow, variables, secrets: self.vault.names().map(String::from).collect() }
    }
}
