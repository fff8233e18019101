//! A URL as the guest holds it: the value of each of its getters. The host keeps nothing between calls.

use ada_url::{Idna, SchemeType, Url};
use serde::{Deserialize, Serialize, Serializer};

use crate::sandbox::calls::{Held, OpResult, Step, wire_as, wire_words};

/// Escaping can triple a byte, and the result is held by the parser and twice in the reply.
const GROWTH: usize = 9;

pub(super) struct Parts {
    url: Url,
    _held: Held,
}
wire_as!(Parts, Vec<String>);

impl Serialize for Parts {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let url = &self.url;
        serializer.collect_seq([
            url.href(),
            url.origin().as_str(),
            url.protocol(),
            url.username(),
            url.password(),
            url.host(),
            url.hostname(),
            url.port(),
            url.pathname(),
            url.search(),
            url.hash(),
        ])
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Part {
    Protocol,
    Username,
    Password,
    Host,
    Hostname,
    Port,
    Pathname,
    Search,
    Hash,
}
wire_words!(Part);

fn hold(step: &Step, texts: &[&str]) -> OpResult<Held> {
    step.hold(texts.iter().map(|text| text.len()).sum::<usize>().saturating_mul(GROWTH))
}

/// Node refuses a domain with an `xn--` label that is not valid Punycode; ada lets it through if it is all ASCII.
fn has_valid_domain(url: &Url) -> bool {
    let is_encoded = |domain: &str| domain.split('.').any(|label| label.starts_with("xn--"));
    if url.scheme_type() == SchemeType::NotSpecial || !is_encoded(url.hostname()) {
        return true;
    }
    let decoded = Idna::unicode(url.hostname());
    !is_encoded(&decoded) && Idna::ascii(&decoded) == url.hostname()
}

pub(super) fn parse(step: &Step, (input, base): (String, Option<String>)) -> OpResult<Option<Parts>> {
    let held = hold(step, &[&input, base.as_deref().unwrap_or_default()])?;
    Ok(Url::parse(input, base.as_deref()).ok().filter(has_valid_domain).map(|url| Parts { url, _held: held }))
}

/// Changes one part. As in a browser, a value that the part cannot take changes nothing.
pub(super) fn set(step: &Step, (href, part, value): (String, Part, String)) -> OpResult<Option<Parts>> {
    let held = hold(step, &[&href, &value])?;
    let Ok(mut url) = Url::parse(&href, None) else { return Ok(None) };
    let value = value.as_str();
    match part {
        Part::Protocol => _ = url.set_protocol(value),
        Part::Username => _ = url.set_username(Some(value)),
        Part::Password => _ = url.set_password(Some(value)),
        Part::Host => _ = url.set_host(Some(value)),
        Part::Hostname => _ = url.set_hostname(Some(value)),
        Part::Port => _ = url.set_port(Some(value)),
        Part::Pathname => _ = url.set_pathname(Some(value)),
        Part::Search => url.set_search(Some(value)),
        Part::Hash => url.set_hash(Some(value)),
    }
    let url = if has_valid_domain(&url) { Some(url) } else { Url::parse(href, None).ok() };
    Ok(url.map(|url| Parts { url, _held: held }))
}

/// A domain in ASCII or in Unicode; empty if it could not be a URL's host.
pub(super) fn domain(step: &Step, (name, in_unicode): (String, bool)) -> OpResult<String> {
    let _held = hold(step, &[&name])?;
    let Ok(mut url) = Url::parse("ws://x", None) else { return Ok(String::new()) };
    Ok(match url.set_hostname(Some(&name)) {
        Ok(()) if !has_valid_domain(&url) => String::new(),
        Ok(()) if in_unicode => Idna::unicode(url.hostname()),
        Ok(()) => url.hostname().to_owned(),
        Err(()) => String::new(),
    })
}
