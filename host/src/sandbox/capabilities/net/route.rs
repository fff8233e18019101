//! Where a request goes, and whether the step may go there.

use std::net::{IpAddr, SocketAddr};

use serde::Deserialize;
use stepwell_runner::{Access, NetGrants};
use url::Host;

use super::tls::Trust;
use crate::sandbox::calls::{Fault, OpResult, wire_as, wire_object};

/// The longest name that DNS has, with a final dot.
const MAX_HOST: usize = 254;
pub(super) const NOT_PUBLIC: &str =
    ": its address is not public, so both the step and the policy must name the host exactly";

/// Requests with equal routes may share a connection.
#[derive(Clone, PartialEq, Deserialize)]
pub(super) struct Route {
    #[serde(deserialize_with = "host_in_any_spelling")]
    pub(super) host: Host,
    pub(super) port: u16,
    /// Set for https.
    pub(super) tls: Option<Trust>,
    /// 4 or 6, to use addresses of that family alone.
    pub(super) family: Option<u8>,
}
wire_object!(Route { host, port, tls, family });
wire_as!(Host, String);

fn host_in_any_spelling<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Host, D::Error> {
    parse_host(&String::deserialize(from)?).ok_or_else(|| serde::de::Error::custom("not a host"))
}

/// Reads `0x7f.1` and the like as the addresses that they are. IPv6 may come with or without
/// brackets.
pub(super) fn parse_host(text: &str) -> Option<Host> {
    if text.len() > MAX_HOST {
        return None;
    }
    text.parse().map(Host::Ipv6).or_else(|_| Host::parse(text)).ok()
}

pub(super) fn literal_address(host: &Host) -> Option<IpAddr> {
    match *host {
        Host::Domain(_) => None,
        Host::Ipv4(address) => Some(address.into()),
        Host::Ipv6(address) => Some(address.into()),
    }
}

/// A host and port that a request is addressed to, or claims to be.
pub(super) struct Name {
    pub(super) host: String,
    pub(super) port: u16,
    /// Whether it is for a raw socket, and so comes under `allow.connect`.
    pub(super) is_raw: bool,
}

impl Name {
    pub(super) fn access(&self) -> Access {
        let (host, port) = (self.host.clone(), self.port);
        if self.is_raw {
            Access::Connect { host, port: Some(port) }
        } else {
            Access::Net { host, port }
        }
    }

    pub(super) fn check(&self, grants: &NetGrants) -> OpResult<()> {
        if grants.grants(&self.host, self.port) { Ok(()) } else { Err(self.denial("")) }
    }

    /// Those of the host's addresses that the step may connect to. The denial does not give the
    /// others away.
    pub(super) fn admitted(
        &self,
        grants: &NetGrants,
        mut addresses: Vec<SocketAddr>,
    ) -> OpResult<Vec<SocketAddr>> {
        addresses.retain(|address| grants.may_connect(&self.host, self.port, address.ip()));
        if addresses.is_empty() { Err(self.not_public()) } else { Ok(addresses) }
    }

    pub(super) fn not_public(&self) -> Fault {
        self.denial(NOT_PUBLIC)
    }

    fn denial(&self, why: &str) -> Fault {
        let what = if self.is_raw { "A raw socket" } else { "Network access" };
        Fault::denied(
            Some(self.access()),
            format!("{what} to {}:{} is denied{why}", self.host, self.port),
        )
    }
}

impl Route {
    pub(super) fn name(&self) -> Name {
        Name { host: self.host.to_string(), port: self.port, is_raw: false }
    }

    /// The host that a `Host` header, an absolute target or a TLS server name asks for, if it is
    /// not the route's. One address may serve many hosts, so that one needs a grant too.
    pub(super) fn other_name(&self, authority: &str) -> OpResult<Option<Name>> {
        let split = authority
            .rsplit_once(':')
            .and_then(|(host, port)| Some((parse_host(host)?, port.parse().ok()?)));
        let (host, port) =
            parse_host(authority).map(|host| (host, self.port)).or(split).ok_or_else(|| {
                Fault::denied(None, "A request's Host must be a host, with or without a port")
            })?;
        Ok((host != self.host).then(|| Name { host: host.to_string(), port, is_raw: false }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn route(host: &str) -> Route {
        Route { host: parse_host(host).unwrap(), port: 80, tls: None, family: None }
    }

    #[test]
    fn every_spelling_of_an_address_is_that_address() {
        for spelling in [
            "127.0.0.1",
            "127.1",
            "0x7f.1",
            "0177.0.0.1",
            "2130706433",
            "127.0.0.1.",
            "１２７.0.0.1",
        ] {
            assert_eq!(route(spelling).name().host, "127.0.0.1", "{spelling}");
        }
        for spelling in ["::1", "[::1]", "0:0:0:0:0:0:0:1"] {
            assert_eq!(route(spelling).name().host, "[::1]", "{spelling}");
        }
        for junk in ["", "a b", "a/b", "a@b", "a:1", "fe80::1%eth0", "a\0b", &"a".repeat(300)] {
            assert!(parse_host(junk).is_none(), "{junk:?}");
        }
    }

    #[test]
    fn a_wildcard_grant_keeps_only_the_public_answers() {
        let grants = NetGrants::local(["*.example.com"]).unwrap();
        let [public, private, mapped] =
            ["93.184.215.14:80", "10.0.0.7:80", "[::ffff:127.0.0.1]:80"]
                .map(|text| text.parse().unwrap());
        let route = route("shop.example.com").name();
        assert_eq!(route.admitted(&grants, vec![private, public, mapped]).unwrap(), [public]);
        let Err(Fault::Throw(denial)) = route.admitted(&grants, vec![private, mapped]) else {
            panic!("admitted")
        };
        assert!(!denial.message.contains("10.0.0.7"), "{}", denial.message);
    }

    #[test]
    fn a_claim_counts_only_when_it_names_another_host() {
        let claimed = |text| {
            route("shop.example")
                .other_name(text)
                .map(|name| name.map(|name| (name.host, name.port)))
        };
        assert_eq!(claimed("SHOP.example:8080").unwrap(), None);
        assert_eq!(claimed("admin.example").unwrap(), Some(("admin.example".into(), 80)));
        assert_eq!(claimed("[::1]:81").unwrap(), Some(("[::1]".into(), 81)));
        assert!(claimed("shop.example@admin.example").is_err());
        assert!(claimed("shop.example, admin.example").is_err());
    }
}
