//! A URL as the guest holds it: the value of each of its getters. The host keeps nothing between
//! calls.

use ada_url::{Idna, SchemeType, Url};
use serde::{Deserialize, Serialize, Serializer};

use crate::sandbox::calls::{Fault, Held, OpResult, Step, wire_as, wire_words};

/// Escaping can triple a byte, and the result is held by the parser and twice in the reply.
const GROWTH: usize = 9;
/// The parser cannot be stopped. In a `file:` URL it reads the first segment again for each `..`.
const MAX_URL: usize = 32 << 20;
const MAX_FILE_URL: usize = 64 << 10;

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

/// Admits the work on a URL and on a text that is read against it or put into it.
fn hold(step: &Step, url: &str, more: &str) -> OpResult<Held> {
    let size = url.len() + more.len();
    if size > MAX_URL {
        return Err(Fault::unsupported(format_args!("A URL of more than {} MiB", MAX_URL >> 20)));
    }
    if size > MAX_FILE_URL
        && scheme_of(url).is_some_and(|scheme| scheme.eq_ignore_ascii_case("file"))
    {
        return Err(Fault::unsupported(format_args!(
            "A file: URL of more than {} KiB",
            MAX_FILE_URL >> 10
        )));
    }
    step.hold(size * GROWTH)
}

/// Read as the parser reads it: past any leading blanks, and without tabs and newlines.
fn scheme_of(url: &str) -> Option<String> {
    let mut scheme = String::new();
    for character in url.trim_start_matches(|character| character <= ' ').chars() {
        match character {
            '\t' | '\n' | '\r' => {}
            'a'..='z' | 'A'..='Z' => scheme.push(character),
            '0'..='9' | '+' | '-' | '.' if !scheme.is_empty() => scheme.push(character),
            ':' if !scheme.is_empty() => return Some(scheme),
            _ => break,
        }
    }
    None
}

/// Node refuses a domain with an `xn--` label that is not valid Punycode; ada lets it through if it
/// is all ASCII.
fn has_valid_domain(url: &Url) -> bool {
    let is_encoded = |domain: &str| domain.split('.').any(|label| label.starts_with("xn--"));
    if url.scheme_type() == SchemeType::NotSpecial || !is_encoded(url.hostname()) {
        return true;
    }
    let decoded = Idna::unicode(url.hostname());
    !is_encoded(&decoded) && Idna::ascii(&decoded) == url.hostname()
}

pub(super) fn parse(
    step: &Step,
    (input, base): (String, Option<String>),
) -> OpResult<Option<Parts>> {
    let _base_held = base.as_deref().map(|base| hold(step, base, "")).transpose()?;
    let held = match &base {
        Some(base) if scheme_of(&input).is_none() => hold(step, base, &input)?,
        _ => hold(step, &input, "")?,
    };
    Ok(Url::parse(input, base.as_deref())
        .ok()
        .filter(has_valid_domain)
        .map(|url| Parts { url, _held: held }))
}

/// Changes one part. As in a browser, a value that the part cannot take changes nothing.
pub(super) fn set(
    step: &Step,
    (href, part, value): (String, Part, String),
) -> OpResult<Option<Parts>> {
    let held = hold(step, &href, &value)?;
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
    let _held = hold(step, "", &name)?;
    let Ok(mut url) = Url::parse("ws://x", None) else { return Ok(String::new()) };
    Ok(match url.set_hostname(Some(&name)) {
        Ok(()) if !has_valid_domain(&url) => String::new(),
        Ok(()) if in_unicode => Idna::unicode(url.hostname()),
        Ok(()) => url.hostname().to_owned(),
        Err(()) => String::new(),
    })
}
