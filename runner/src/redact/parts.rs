//! The parts of a secret that a script is likely to take out of it, and that are secret by
//! themselves.

use std::collections::BTreeSet;

use percent_encoding::percent_decode_str;

use crate::Json;
use crate::json::{Tokens, unquote};

/// A shorter line or value is more likely punctuation or a common word than a secret.
const MIN_PART: usize = 8;
/// The same, for a part whose place or name says that it is a credential.
const MIN_CREDENTIAL: usize = 4;
const CREDENTIAL_WORDS: [&str; 8] =
    ["auth", "code", "key", "pass", "pwd", "secret", "sig", "token"];

/// The secret without the space around it, and each of its parts but its lines.
pub(super) fn of(secret: &str) -> BTreeSet<String> {
    let mut parts = BTreeSet::from([secret.trim().to_owned()]);
    parts.extend(json_values(secret));
    for part in parts.clone() {
        // A key that must fit on one line is stored with `\n`, and the script turns those back into
        // line breaks.
        if part.contains("\\n") {
            parts.insert(part.replace("\\r", "\r").replace("\\n", "\n").trim().to_owned());
        }
        parts.extend(url_credentials(&part));
    }
    parts
}

/// How many texts are masked in all their forms for this secret, which is what masking it costs.
pub(crate) fn count(secret: &str) -> usize {
    of(secret).len()
}

pub(super) fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.split(['\n', '\r']).map(str::trim).filter(|line| is_long(line))
}

fn is_long(part: &str) -> bool {
    part.len() >= MIN_PART && part.contains(char::is_alphanumeric)
}

fn json_values(secret: &str) -> Vec<String> {
    let Some(json) = secret.contains(['{', '[']).then(|| Json::parse(secret).ok()).flatten() else {
        return Vec::new();
    };
    let (mut tokens, mut values) = (Tokens::new(json.as_json()), Vec::new());
    while let Some(token) = tokens.next() {
        let value = if token.starts_with('"') { unquote(token) } else { token.into() };
        if is_long(value.trim()) && !tokens.was_key() {
            values.push(value.trim().to_owned());
        }
    }
    values
}

/// A URL's password and query values, as written and decoded. A URL parser would refuse the
/// connection strings that list several hosts.
fn url_credentials(text: &str) -> Vec<String> {
    let Some((_, rest)) =
        text.split_once("://").filter(|(scheme, _)| !scheme.contains(char::is_whitespace))
    else {
        return Vec::new();
    };
    let authority = rest.split(['/', '?']).next().unwrap_or_default();
    let mut found = Vec::new();
    if let Some((user, _)) = authority.rsplit_once('@') {
        found.push(
            user.split_once(':')
                .map_or((user, MIN_PART), |(_, password)| (password, MIN_CREDENTIAL)),
        );
    }
    let query = rest.split_once('?').map_or("", |(_, query)| query);
    for (name, value) in query.split(['&', '#']).filter_map(|pair| pair.split_once('=')) {
        let is_credential =
            CREDENTIAL_WORDS.iter().any(|word| name.to_ascii_lowercase().contains(word));
        found.push((value, if is_credential { MIN_CREDENTIAL } else { MIN_PART }));
    }
    let decoded = |part: &str| percent_decode_str(part).decode_utf8_lossy().into_owned();
    let long_enough = found.into_iter().filter(|(part, least)| decoded(part).len() >= *least);
    long_enough
        .flat_map(|(part, _)| [part.to_owned(), decoded(part), decoded(&part.replace('+', " "))])
        .collect()
}
