//! All that a policy admits, for a caller who gives its scripts everything.

use crate::{Allow, Runner};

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
        let names = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
        let listed = names.filter(|name| policy.lists_variable(name));
        let variables = listed
            .filter_map(|name| self.host_variable(&name).ok().map(|value| (name, value)))
            .collect();
        Offer {
            allow: policy.widest_allow(),
            variables,
            secrets: self.vault.names().map(String::from).collect(),
        }
    }
}
