//! From what the guest asks for to a request that may be sent.

use hyper::header::{
    HOST, HeaderMap, HeaderName, HeaderValue, PROXY_AUTHORIZATION, RANGE, UPGRADE,
};
use hyper::{Method, Uri};
use serde::Deserialize;
use stepwell_runner::{BoundSecret, tape};

use super::connect::Proxy;
use super::faults::misuse;
use super::mask::Mask;
use super::route::{Name, Route, literal_address};
use super::secrets::{self, Revealer};
use super::tls::Trust;
use crate::sandbox::calls::{Fault, OpResult, Step, wire_object, wire_words};

/// Bounds on a request's target and headers together.
const MAX_HEAD: usize = 64 << 10;
const MAX_HEADERS: usize = 1000;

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
    pub(super) method: String,
    target: String,
    headers: Vec<(String, String)>,
    /// A redirect from another host led here, so stand-ins stay as they are.
    diverted: bool,
    /// A socket that the script opened, and could write any request to by itself.
    pub(super) over: Option<u32>,
}
wire_object!(Asked { client, route, method, target, headers, diverted, over });

/// A request's head, checked against the step's grants.
pub(super) struct Head {
    pub(super) request: hyper::Request<()>,
    /// The header names that are not all in lower case.
    pub(super) spellings: Vec<String>,
    pub(super) mask: Mask,
    /// For the body, if any secret is bound to where it goes.
    pub(super) revealer: Option<Revealer>,
    pub(super) asks_upgrade: bool,
}

pub(super) fn head_too_large() -> Fault {
    let message = format!(
        "A request's path and headers may take {} KiB, in {MAX_HEADERS} headers",
        MAX_HEAD >> 10
    );
    Fault::range_error("ERR_OUT_OF_RANGE", message)
}

impl Asked {
    /// Roughly what the host holds for it.
    pub(super) fn size(&self) -> usize {
        self.head_size() + self.headers.len() * 128 + self.route.tls.as_ref().map_or(0, Trust::size)
    }

    fn head_size(&self) -> usize {
        let headers: usize =
            self.headers.iter().map(|(name, value)| name.len() + value.len()).sum();
        self.method.len() + self.target.len() + headers
    }

    pub(super) fn url(&self) -> String {
        let Route { host, port, tls, .. } = &self.route;
        let (scheme, usual_port) = if tls.is_some() { ("https", 443) } else { ("http", 80) };
        let claimed = self
            .headers
            .iter()
            .find(|(name, _)| self.over.is_some() && name.eq_ignore_ascii_case("host"));
        match claimed {
            _ if self.target.contains("://") && !self.target.starts_with('/') => {
                self.target.clone()
            }
            Some((_, authority)) => format!("{scheme}://{authority}{}", self.target),
            None if *port == usual_port => format!("{scheme}://{host}{}", self.target),
            None => format!("{scheme}://{host}:{port}{}", self.target),
        }
    }

    pub(super) fn for_tape(&self) -> tape::Request {
        tape::Request {
            method: self.method.clone(),
            url: self.url(),
            headers: self.headers.clone(),
            body: Vec::new(),
        }
    }

    pub(super) fn admit(&mut self, step: &Step) -> OpResult<Head> {
        let confinement = &step.job.confinement;
        let own = self.route.name();
        if self.over.is_none() {
            own.check(&confinement.net)?;
            self.route.tls.as_mut().map(Trust::for_http).transpose()?;
        }
        let request = self.parse()?;
        let names = self.headers.iter().map(|(name, _)| name);
        let spellings = names
            .filter(|name| name.contains(|letter: char| letter.is_ascii_uppercase()))
            .cloned()
            .collect();
        let asks_upgrade = self.client == Client::Http && request.headers().contains_key(UPGRADE);
        let mut head =
            Head { request, spellings, mask: Mask::default(), revealer: None, asks_upgrade };
        if self.over.is_some() {
            return Ok(head);
        }

        // Checked again on connecting, which a replay never does.
        if let Some(address) = literal_address(&self.route.host) {
            own.admitted(&confinement.net, vec![(address, own.port).into()])?;
        }
        let mut names = self.other_names(&head.request)?;
        names.iter().try_for_each(|name| name.check(&confinement.net))?;
        names.push(own);
        self.bind_secrets(step, &names, &mut head)?;
        if let Some(proxy) = Proxy::of(step)?
            && self.route.tls.is_none()
        {
            self.address_to(&proxy, &mut head.request)?;
        }
        for name in names.iter() {
            step.link.used(name.access());
        }
        Ok(head)
    }

    fn bind_secrets(&self, step: &Step, names: &[Name], head: &mut Head) -> OpResult<()> {
        let binds = |secret: &BoundSecret, name: &Name| secret.binds(&name.host, name.port);
        let mut due: Vec<_> = step.job.confinement.bound_secrets.iter().collect();
        due.retain(|secret| names.iter().any(|name| binds(secret, name)));
        head.mask = Mask::of(step, &due);
        if head.mask.is_active() && head.request.headers().contains_key(RANGE) {
            return Err(secrets::unmaskable("A Range request"));
        }
        if head.mask.is_active() && head.request.headers().contains_key(UPGRADE) {
            return Err(secrets::unmaskable("A WebSocket, or another upgrade,"));
        }
        due.retain(|secret| names.iter().all(|name| binds(secret, name)));
        if !due.is_empty() && !self.diverted {
            let is_trusted = self.route.tls.as_ref().is_none_or(Trust::is_systems);
            let revealer = Revealer::new(
                due.into_iter().cloned().collect(),
                is_trusted,
                head.request.headers(),
            );
            revealer.head(&mut head.request)?;
            head.revealer = Some(revealer);
        }
        Ok(())
    }

    fn parse(&self) -> OpResult<hyper::Request<()>> {
        if self.head_size() > MAX_HEAD || self.headers.len() > MAX_HEADERS {
            return Err(head_too_large());
        }
        let mut headers = HeaderMap::with_capacity(self.headers.len());
        for (name, value) in &self.headers {
            let bytes: Option<Vec<u8>> =
                value.chars().map(|letter| letter.try_into().ok()).collect();
            let value = bytes.and_then(|bytes| HeaderValue::try_from(bytes).ok());
            let name = HeaderName::try_from(name).map_err(|_| misuse("a header's name"))?;
            headers.append(name, value.ok_or_else(|| misuse("a header's value"))?);
        }
        let method = Method::try_from(self.method.as_str()).map_err(|_| misuse("the method"))?;
        if method == Method::CONNECT {
            return Err(Fault::unsupported("A CONNECT request"));
        }
        let target = Uri::try_from(&self.target)
            .ok()
            .filter(|_| self.target.is_ascii() && !self.target.contains('#'));
        let target = target.ok_or_else(|| {
            Fault::unsupported("A request path with characters that a URL would escape")
        })?;
        let mut request = hyper::Request::new(());
        (*request.method_mut(), *request.uri_mut(), *request.headers_mut()) =
            (method, target, headers);
        Ok(request)
    }

    fn other_names(&self, request: &hyper::Request<()>) -> OpResult<Vec<Name>> {
        let hosts =
            request.headers().get_all(HOST).iter().map(|value| value.to_str().unwrap_or_default());
        let in_target = request.uri().authority().map(|authority| authority.as_str());
        let servername = self.route.tls.as_ref().and_then(|trust| trust.servername.as_deref());
        hosts
            .chain(in_target)
            .chain(servername)
            .filter_map(|claim| self.route.other_name(claim).transpose())
            .collect()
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
        *request.uri_mut() = format!("http://{host}{port}{}", request.uri())
            .parse()
            .map_err(|_| misuse("the host"))?;
        if let Some(authorization) = &proxy.authorization {
            request.headers_mut().insert(PROXY_AUTHORIZATION, authorization.clone());
        }
        Ok(())
    }
}
