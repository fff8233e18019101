//! An entry of `net`, `connect` or `hosts`.

use std::borrow::Cow;
use std::str::FromStr;

use crate::{Rejection, codes, echo};

/// A name has at most 253 bytes in the DNS, and more before Punycode, which takes quadratic time.
const MAX_HOST_BYTES: usize = 1024;

/// `host`, `host:port`, `*.example.com` or `*`. Without a port it matches every port.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HostPattern {
    host: Host,
    port: Option<u16>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Host {
    Any,
    /// With its leading dot, so that it matches neither `example.com` nor `badexample.com`.
    Under(String),
    Exact(String),
}

impl HostPattern {
    /// The entry that names exactly this host, and this port if there is one.
    pub fn entry(host: &str, port: Option<u16>) -> String {
        let is_bare_v6 = host.contains(':') && !host.starts_with('[');
        let port = port.map(|port| format!(":{port}")).unwrap_or_default();
        if is_bare_v6 { format!("[{host}]{port}") } else { format!("{host}{port}") }
    }

    /// A host or a domain that a secret can be bound to. Bound to every host, it would be bound to
    /// none.
    pub(crate) fn for_secret(entry: &str) -> Result<Self, Rejection> {
        let pattern: Self = entry.parse()?;
        if pattern.host != Host::Any {
            return Ok(pattern);
        }
        let rule = "a host or a domain that a secret can be bound to";
        Err(Rejection::new(codes::INVALID_VALUE, format!("`{}` is not {rule}", echo(entry)))
            .constraint(rule)
            .given(entry))
    }

    /// Whether it matches a URL's host and port.
    pub fn matches(&self, host: &str, port: u16) -> bool {
        canonical(host)
            .is_some_and(|host| self.covers(&Self { host: Host::Exact(host), port: Some(port) }))
    }

    pub(super) fn matches_host(&self, host: &str) -> bool {
        self.matches(host, self.port.unwrap_or_default())
    }

    /// Whether it matches all that `other` does.
    pub(crate) fn covers(&self, other: &Self) -> bool {
        let host = match (&self.host, &other.host) {
            (Host::Any, _) => true,
            (Host::Under(suffix), Host::Under(name) | Host::Exact(name)) => name.ends_with(suffix),
            (Host::Exact(own), Host::Exact(name)) => own == name,
            _ => false,
        };
        host && (self.port.is_none() || self.port == other.port)
    }

    pub(crate) fn is_exact(&self) -> bool {
        matches!(self.host, Host::Exact(_))
    }

    fn parse(entry: &str) -> Option<Self> {
        let (host, port) = match entry.rsplit_once(':') {
            Some((host, port)) if !entry.ends_with(']') => {
                let digits = port.bytes().all(|byte| byte.is_ascii_digit());
                (host, Some(port.parse().ok().filter(|&port| digits && port != 0)?))
            }
            _ => (entry, None),
        };
        let host = match host.strip_prefix("*.") {
            _ if host == "*" => Host::Any,
            _ if host.contains(':') && !host.starts_with('[') => return None,
            Some(domain) => match url::Host::parse(domain).ok()? {
                url::Host::Domain(_) => Host::Under(format!(".{}", plain_name(domain)?)),
                _ => return None,
            },
            None => Host::Exact(plain_name(host)?),
        };
        Some(Self { host, port })
    }
}

/// URLs take `*` and `,` in a host, but in an entry they are a slip that would match nothing.
fn plain_name(host: &str) -> Option<String> {
    canonical(host)
        .filter(|name| !name.starts_with('.') && !name.contains(['*', ',', ';', '{', '"', '\'']))
}

/// The one spelling of a host: lower case, Punycode, dotted decimal or bracketed IPv6, and no final
/// dot.
fn canonical(host: &str) -> Option<String> {
    if host.len() > MAX_HOST_BYTES {
        return None;
    }
    let bare_v6 = host.contains(':') && !host.starts_with('[');
    let host = if bare_v6 { Cow::Owned(format!("[{host}]")) } else { Cow::Borrowed(host) };
    Some(url::Host::parse(host.strip_suffix('.').unwrap_or(&host)).ok()?.to_string())
}

impl FromStr for HostPattern {
    type Err = Rejection;

    fn from_str(entry: &str) -> Result<Self, Rejection> {
        Self::parse(entry).ok_or_else(|| {
            let hint = if entry.contains('/') { "; leave out the scheme and the path" } else { "" };
            Rejection::new(
                codes::ALLOW_INVALID,
                format!("`{}` is not a host pattern{hint}", echo(entry)),
            )
            .constraint("host, host:port, [IPv6]:port, *.example.com or *")
            .given(entry)
        })
    }
}

impl std::fmt::Display for HostPattern {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.host {
            Host::Any => formatter.write_str("*"),
            Host::Under(suffix) => write!(formatter, "*{suffix}"),
            Host::Exact(name) => formatter.write_str(name),
        }?;
        self.port.map_or(Ok(()), |port| write!(formatter, ":{port}"))
    }
}
