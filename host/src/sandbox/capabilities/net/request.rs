//! From what the guest asks for to a request that may be sent.

use hyper::header::{HOST, HeaderMap, HeaderName, HeaderValue, PROXY_AUTHORIZATION, RANGE, UPGRADE};
use hyper::{Method, Uri};
use serde::Deserialize;
use stepwell_runner::BoundSecret;

use super::connect::Proxy;
use super::faults::misuse;
use super::mask::Mask;
use super::route::{Name, Route};
use super::secrets;
use crate::sandbox::calls::{Fault, OpResult, Step, wire_object, wire_words};

/// Bounds on a request's target and headers together.
const MAX_HEAD: usize = 64 << 10;
const MAX_HEADERS: usize = 1000;
const MAX_CA: usize = 1 << 20;

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Client {
    /// Gets bodies decoded and names in lower case.
    Fetch,
    /// Gets both as they came.
    Http,
}
wire_words!(Client);

/// Text is Latin-1, one character a byte.
#[derive(Deserialize)]
pub(super) struct Asked {
    pub(super) client: Client,
    pub(super) route: Route,
    method: String,
    target: String,
    headers: Vec<(String, String)>,
    /// A redirect from another host led here, so stand-ins stay as they are.
    diverted: bool,
}
wire_object!(Asked { client, route, method, target, headers, diverted });

/// A request's head, checked against the step's grants.
pub(super) struct Head {
    pub(super) request: hyper::Request<()>,
    /// The header names that are not all in lower case.
    pub(super) spellings: Vec<String>,
    pub(super) mask: Mask,
}

pub(super) fn head_too_large() -> Fault {
    let message = format!("A request's path and headers may take {} KiB, in {MAX_HEADERS} headers", MAX_HEAD >> 10);
    Fault::range_error("ERR_OUT_OF_RANGE", message)
}

impl Asked {
    /// Roughly what the host holds for it.
    pub(super) fn size(&self) -> usize {
        self.head_size() + self.headers.len() * 128 + self.ca_size()
    }

    fn head_size(&self) -> usize {
        let headers: usize = self.headers.iter().map(|(name, value)| name.len() + value.len()).sum();
        self.method.len() + self.target.len() + headers
    }

    fn ca_size(&self) -> usize {
        self.route.tls.as_ref().and_then(|trust| trust.ca.as_ref()).map_or(0, |pem| pem.len())
    }

    pub(super) fn admit(&self, step: &Step) -> OpResult<Head> {
        let confinement = &step.job.confinement;
        let own = self.route.name();
        own.check(&confinement.net)?;
        let mut request = self.parse()?;
        let mut names = self.other_names(&request)?;
        names.iter().try_for_each(|name| name.check(&confinement.net))?;
        names.push(own);

        let binds = |secret: &BoundSecret, name: &Name| secret.binds(&name.host, name.port);
        let mut due: Vec<_> = confinement.bound_secrets.iter().collect();
        due.retain(|secret| names.iter().any(|name| binds(secret, name)));
        let mask = Mask::of(step, &due);
        if mask.is_active() && request.headers().contains_key(RANGE) {
            return Err(secrets::unmaskable("A Range request"));
        }
        due.retain(|secret| names.iter().all(|name| binds(secret, name)));
        if !due.is_empty() && !self.diverted {
            let revealed = secrets::reveal(request.headers_mut(), &due)?;
            if revealed && self.route.tls.as_ref().is_some_and(|trust| !trust.is_systems()) {
                return Err(secrets::unmaskable("Setting `ca` or `rejectUnauthorized`"));
            }
        }
        if let Some(proxy) = Proxy::of(step)?.filter(|_| self.route.tls.is_none()) {
            self.address_to(&proxy, &mut request)?;
        }

        names.iter().for_each(|name| step.link.used(name.access()));
        let names = self.headers.iter().map(|(name, _)| name);
        let spellings =
            names.filter(|name| name.contains(|letter: char| letter.is_ascii_uppercase())).cloned().collect();
        Ok(Head { request, spellings, mask })
    }

    fn parse(&self) -> OpResult<hyper::Request<()>> {
        if self.head_size() > MAX_HEAD || self.headers.len() > MAX_HEADERS {
            return Err(head_too_large());
        }
        if self.ca_size() > MAX_CA {
            return Err(Fault::unsupported(format_args!("A `ca` of more than {} MiB", MAX_CA >> 20)));
        }
        let mut headers = HeaderMap::with_capacity(self.headers.len());
        for (name, value) in &self.headers {
            let bytes: Option<Vec<u8>> = value.chars().map(|letter| letter.try_into().ok()).collect();
            let value = bytes.and_then(|bytes| HeaderValue::try_from(bytes).ok());
            let name = HeaderName::try_from(name).map_err(|_| misuse("a header's name"))?;
            headers.append(name, value.ok_or_else(|| misuse("a header's value"))?);
        }
        let method = Method::try_from(self.method.as_str()).map_err(|_| misuse("the method"))?;
        if method == Method::CONNECT || headers.contains_key(UPGRADE) {
            return Err(Fault::unsupported("Taking over a connection with CONNECT or Upgrade"));
        }
        let target = Uri::try_from(&self.target).ok().filter(|_| self.target.is_ascii() && !self.target.contains('#'));
        let target =
            target.ok_or_else(|| Fault::unsupported("A request path with characters that a URL would escape"))?;
        let mut request = hyper::Request::new(());
        (*request.method_mut(), *request.uri_mut(), *request.headers_mut()) = (method, target, headers);
        Ok(request)
    }

    fn other_names(&self, request: &hyper::Request<()>) -> OpResult<Vec<Name>> {
        let hosts = request.headers().get_all(HOST).iter().map(|value| value.to_str().unwrap_or_default());
        let in_target = request.uri().authority().map(|authority| authority.as_str());
        let servername = self.route.tls.as_ref().and_then(|trust| trust.servername.as_deref());
        hosts.chain(in_target).chain(servername).filter_map(|claim| self.route.other_name(claim).transpose()).collect()
    }

    /// A proxy learns where a plain request goes from its target.
    fn address_to(&self, proxy: &Proxy, request: &mut hyper::Request<()>) -> OpResult<()> {
        // A proxy may answer TRACE itself, with the request that it got, its own password included.
        if !self.target.starts_with('/') || self.method.eq_ignore_ascii_case("TRACE") {
            return Err(Fault::denied(
                None,
                "TRACE, and a path that does not begin with /, are denied through the proxy",
            ));
        }
        let Route { host, port, .. } = &self.route;
        let port = if *port == 80 { String::new() } else { format!(":{port}") };
        *request.uri_mut() = format!("http://{host}{port}{}", self.target).parse().map_err(|_| misuse("the host"))?;
        if let Some(authorization) = &proxy.authorization {
            request.headers_mut().insert(PROXY_AUTHORIZATION, authorization.clone());
        }
        Ok(())
    }
}
