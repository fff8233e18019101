//! The ways in which a value is written out.

use std::borrow::Cow;
use std::fmt;

use serde::ser::{Error, Serialize, Serializer};
use serde_json::value::RawValue;

use super::tokens::{Tokens, is_integer, is_number};
use super::value::Json;

impl Json {
    /// As it reads inside other text: a string as it is, and any other value as JSON, with each
    /// number as JavaScript writes it.
    pub fn to_text(&self) -> Cow<'_, str> {
        match self.as_str() {
            Some(text) => Cow::Borrowed(text),
            None => Cow::Owned(Tokens::new(self.as_json()).map(as_javascript_writes).collect()),
        }
    }

    /// With a line for each key and item.
    pub fn pretty(&self) -> String {
        let (mut text, mut depth, mut previous) = (String::new(), 0, "");
        for token in Tokens::new(self.as_json()) {
            let (has_opened, closes) = (matches!(previous, "[" | "{"), matches!(token, "]" | "}"));
            depth = depth + usize::from(has_opened) - usize::from(closes);
            if has_opened != closes || previous == "," {
                text.push('\n');
                text.extend(std::iter::repeat_n("  ", depth));
            } else if previous == ":" {
                text.push(' ');
            }
            text.push_str(token);
            previous = token;
        }
        text
    }

    /// Text that is the same for two values that differ only in the order of keys and the spelling
    /// of numbers.
    pub fn fingerprint(&self) -> String {
        let mut text = String::new();
        write_sorted(&mut Tokens::new(self.as_json()), &mut text);
        text
    }
}

fn as_javascript_writes(token: &str) -> Cow<'_, str> {
    if !is_number(token) || (is_integer(token) && token != "-0") {
        return Cow::Borrowed(token);
    }
    Cow::Owned(ryu_js::Buffer::new().format(token.parse().unwrap_or(f64::NAN)).to_owned())
}

/// Writes the next key or value, and says whether there was one.
fn write_sorted(tokens: &mut Tokens<'_>, text: &mut String) -> bool {
    let Some(token) = tokens.next_member() else { return false };
    text.push_str(&as_javascript_writes(token));
    if token == "[" {
        while write_sorted(tokens, text) {}
    } else if token == "{" {
        let mut entries = Vec::new();
        while let Some(key) = tokens.next_member() {
            let mut value = String::new();
            write_sorted(tokens, &mut value);
            entries.push((key, value));
        }
        entries.sort_by_key(|(key, _)| *key);
        text.extend(entries.iter().flat_map(|(key, value)| [key, value.as_str()]));
    }
    text.push(',');
    true
}

/// It works with serde_json alone.
impl Serialize for Json {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serde_json::from_str::<&RawValue>(self.as_json())
            .map_err(S::Error::custom)?
            .serialize(serializer)
    }
}

impl fmt::Display for Json {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.as_json())
    }
}

impl fmt::Debug for Json {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.as_json())
    }
}
