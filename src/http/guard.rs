//! Who may call the service.

use std::net::IpAddr;

use axum::http::HeaderMap;
use axum::http::header::{AUTHORIZATION, HOST, ORIGIN};
use axum::http::uri::Authority;
use stepwell_runner::{Rejection, Secret, codes, echo};
use subtle::ConstantTimeEq;

pub(super) fn admit(headers: &HeaderMap, token: Option<&Secret>) -> Result<(), Rejection> {
    // Browsers set these, and a page cannot remove them. `none` marks an address that the operator
    // typed.
    if headers.contains_key(ORIGIN)
        || headers.get("sec-fetch-site").is_some_and(|site| site != "none")
    {
        return Err(Rejection::new(codes::ORIGIN_DENIED, "a web page may not call this service"));
    }
    match token {
        Some(token) => check_token(headers, token),
        None => check_host(headers),
    }
}

fn check_token(headers: &HeaderMap, token: &Secret) -> Result<(), Rejection> {
    let given = headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    let Some((_, given)) = given.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")) else {
        return Err(Rejection::new(codes::UNAUTHORIZED, "the request has no bearer token"));
    };
    // Digests are compared, so that the time taken does not tell the token's length either.
    let [given, token] =
        [given.trim(), token.expose()].map(|text| *blake3::hash(text.as_bytes()).as_bytes());
    if given.ct_eq(&token).into() {
        Ok(())
    } else {
        Err(Rejection::new(codes::UNAUTHORIZED, "the bearer token is wrong"))
    }
}

/// A page can point its own domain at loopback, and its requests then bear that domain as their
/// `Host`.
fn check_host(headers: &HeaderMap) -> Result<(), Rejection> {
    let Some(host) = headers.get(HOST) else { return Ok(()) };
    let is_loopback = |name: &str| {
        let address = name.trim_matches(['[', ']']).parse::<IpAddr>();
        name.eq_ignore_ascii_case("localhost")
            || address.is_ok_and(|address| address.to_canonical().is_loopback())
    };
    if Authority::try_from(host.as_bytes()).is_ok_and(|authority| is_loopback(authority.host())) {
        return Ok(());
    }
    let given = String::from_utf8_lossy(host.as_bytes());
    let message = format!(
        "without a token the service answers only to loopback names, not to `{}`",
        echo(&given)
    );
    Err(Rejection::new(codes::ORIGIN_DENIED, message)
        .recovery("Call the address that the server printed; behind a proxy, set STEPWELL_TOKEN.")
        .field("Host")
        .given(given))
}
