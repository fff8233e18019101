//! Masks JSON: strings, keys and numbers.

use std::borrow::Cow;
use std::collections::HashSet;

use super::Scrubber;
use crate::json::{Tokens, quote, unquote};
use crate::{Json, Object};

impl Scrubber {
    /// Masks a JSON value. A number that holds a secret becomes a string.
    pub fn json(&self, value: &Json) -> Json {
        if self.occurs_in_json(value.as_json()) {
            self.masked(value.as_json())
        } else {
            value.clone()
        }
    }

    /// Masks a JSON object, as [`Scrubber::json`] does.
    pub fn object(&self, object: &Object) -> Object {
        let mut keys = HashSet::new();
        object
            .iter()
            .map(|(key, value)| (self.unique_key(key, &mut keys), self.json(value)))
            .collect()
    }

    fn occurs_in_json(&self, json: &str) -> bool {
        if self.is_empty() || (!json.contains('\\') && !self.occurs_in(json)) {
            return false;
        }
        Tokens::new(json).filter_map(text_of).any(|text| self.occurs_in(&text))
    }

    fn masked(&self, json: &str) -> Json {
        let (mut tokens, mut masked) = (Tokens::new(json), String::with_capacity(json.len()));
        // The keys of each object that is still open.
        let mut open: Vec<HashSet<String>> = Vec::new();
        while let Some(token) = tokens.next() {
            match token {
                "{" => open.push(HashSet::new()),
                "}" => drop(open.pop()),
                _ => {}
            }
            match (text_of(token), open.last_mut()) {
                (Some(key), Some(keys)) if tokens.was_key() => {
                    masked.push_str(&quote(&self.unique_key(&key, keys)))
                }
                (Some(text), _) if self.occurs_in(&text) => {
                    masked.push_str(&quote(&self.text(&text)))
                }
                _ => masked.push_str(token),
            }
        }
        Json::from_compact(masked)
    }

    /// Two forms of one secret have one mask, and neither entry may be lost.
    fn unique_key(&self, key: &str, taken: &mut HashSet<String>) -> String {
        let mut key = self.text(key).into_owned();
        while taken.contains(&key) {
            key = format!("{key} ({})", taken.len() + 1);
        }
        taken.insert(key.clone());
        key
    }
}

/// What a string or a number says.
fn text_of(token: &str) -> Option<Cow<'_, str>> {
    match token.as_bytes()[0] {
        b'"' => Some(unquote(token)),
        b'-' | b'0'..=b'9' => Some(Cow::Borrowed(token)),
        _ => None,
    }
}
