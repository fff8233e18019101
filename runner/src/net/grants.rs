//! A step's network grants, and the secrets that travel only to certain hosts.

use std::net::IpAddr;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{HostPattern, is_public_address};
use crate::codes::row::words;
use crate::{Rejection, Secret, codes};

/// The hosts that one step may reach. The default reaches none. A `host` is as a URL has it.
#[derive(Clone, Debug, Default)]
pub struct NetGrants(Option<Arc<[Grant]>>);

#[derive(Debug)]
struct Grant {
    pattern: HostPattern,
    /// Both the step and the policy name the host exactly.
    named: bool,
}

impl NetGrants {
    /// What these entries grant under the `local` policy.
    pub fn local<T: AsRef<str>>(entries: impl IntoIterator<Item = T>) -> Result<Self, Rejection> {
        let patterns: Result<Vec<HostPattern>, _> =
            entries.into_iter().map(|entry| entry.as_ref().parse()).collect();
        Ok(Self::new(patterns?, |_| true))
    }

    pub(crate) fn new(
        patterns: Vec<HostPattern>,
        policy_names: impl Fn(&HostPattern) -> bool,
    ) -> Self {
        let grant = |pattern: HostPattern| Grant {
            named: pattern.is_exact() && policy_names(&pattern),
            pattern,
        };
        Self((!patterns.is_empty()).then(|| patterns.into_iter().map(grant).collect()))
    }

    /// Whether a request may go to this host and port. Ask before resolving the name, and on every
    /// redirect.
    pub fn grants(&self, host: &str, port: u16) -> bool {
        self.matching(host, port).next().is_some()
    }

    /// Whether the host may lie at an address that is not public.
    pub fn grants_non_public(&self, host: &str, port: u16) -> bool {
        self.matching(host, port).any(|grant| grant.named)
    }

    /// Whether a request to this host and port may connect to `address`, which the host resolved to
    /// or is.
    pub fn may_connect(&self, host: &str, port: u16, address: IpAddr) -> bool {
        self.matching(host, port).any(|grant| grant.named || is_public_address(address))
    }

    /// Whether some grant matches the host, on whatever port.
    pub fn grants_any_port(&self, host: &str) -> bool {
        self.all().any(|grant| grant.pattern.matches_host(host))
    }

    /// Whether the host may be reached at `address` on some port.
    pub fn may_resolve_to(&self, host: &str, address: IpAddr) -> bool {
        self.all().any(|grant| {
            grant.pattern.matches_host(host) && (grant.named || is_public_address(address))
        })
    }

    fn all(&self) -> impl Iterator<Item = &Grant> {
        self.0.as_deref().unwrap_or_default().iter()
    }

    fn matching(&self, host: &str, port: u16) -> impl Iterator<Item = &Grant> {
        self.all().filter(move |grant| grant.pattern.matches(host, port))
    }
}

/// A part of a request into which a bound secret may be put.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Place {
    /// The value of a header, or the credentials of Basic auth.
    Header,
    /// The URL's query.
    Query,
    /// The body.
    Body,
}
words!(Place { Header => "header", Query => "query", Body => "body" });

impl Place {
    /// Every place.
    pub const ALL: [Self; 3] = [Self::Header, Self::Query, Self::Body];
    /// The places of a secret that lists none.
    pub const DEFAULT: &[Self] = &[Self::Header];

    pub(crate) fn without_hosts() -> Rejection {
        Rejection::new(
            codes::INVALID_VALUE,
            "`in` needs `hosts`, without which scripts get the value",
        )
        .recovery("Add the `hosts` that the secret may be sent to.")
    }
}

impl std::str::FromStr for Place {
    type Err = Rejection;

    fn from_str(name: &str) -> Result<Self, Rejection> {
        let known = Self::ALL.into_iter().find(|place| place.as_str() == name);
        known.ok_or_else(|| {
            Rejection::not_among(codes::INVALID_VALUE, "place", name, &Self::ALL.map(Self::as_str))
        })
    }
}

/// A secret that the script holds only as a stand-in.
#[derive(Clone, Debug)]
pub struct BoundSecret {
    /// The name that it is asked for by.
    pub name: String,
    /// Random, and made of ASCII letters and digits, so URL and JSON escaping leave it alone.
    pub stand_in: String,
    /// What is sent in the stand-in's place.
    pub value: Secret,
    /// The only hosts that get the value.
    pub hosts: Vec<HostPattern>,
    /// Where in a request to those hosts it may stand.
    pub places: Vec<Place>,
}

impl BoundSecret {
    /// Whether the real value may be sent to this host and port.
    pub fn binds(&self, host: &str, port: u16) -> bool {
        self.hosts.iter().any(|pattern| pattern.matches(host, port))
    }
}
