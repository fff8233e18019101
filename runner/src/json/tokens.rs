//! Walks text that is already known to be JSON.

use std::borrow::Cow;
use std::ops::Range;

use serde::Deserialize;

/// Each bracket, comma, colon, quoted string, number and word, in order.
pub(crate) struct Tokens<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, at: 0 }
    }

    /// Where the last token ended.
    pub fn offset(&self) -> usize {
        self.at
    }

    /// Whether the last token was an object's key.
    pub fn was_key(&self) -> bool {
        self.text[self.at..].trim_ascii_start().starts_with(':')
    }

    /// The first token of the next key or value. `None` is the end of the list or object that
    /// encloses it.
    pub fn next_member(&mut self) -> Option<&'a str> {
        self.find(|token| !matches!(*token, "," | ":")).filter(|token| !matches!(*token, "]" | "}"))
    }

    /// Passes over the next key or value, and says where it lies.
    pub fn skip_member(&mut self) -> Option<Range<usize>> {
        let first = self.next_member()?;
        let start = self.at - first.len();
        let mut open = usize::from(matches!(first, "[" | "{"));
        while open > 0 {
            match self.next()?.as_bytes()[0] {
                b'[' | b'{' => open += 1,
                b']' | b'}' => open -= 1,
                _ => {}
            }
        }
        Some(start..self.at)
    }
}

impl<'a> Iterator for Tokens<'a> {
    type Item = &'a str;

    #[inline]
    fn next(&mut self) -> Option<&'a str> {
        let bytes = self.text.as_bytes();
        while bytes.get(self.at)?.is_ascii_whitespace() {
            self.at += 1;
        }
        let start = self.at;
        self.at += 1;
        match bytes[start] {
            b'[' | b']' | b'{' | b'}' | b',' | b':' => {}
            b'"' => loop {
                self.at += memchr::memchr2(b'"', b'\\', &bytes[self.at..])? + 1;
                if bytes[self.at - 1] == b'"' {
                    break;
                }
                self.at += 1;
            },
            _ => {
                while bytes
                    .get(self.at)
                    .is_some_and(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(byte))
                {
                    self.at += 1;
                }
            }
        }
        Some(&self.text[start..self.at])
    }
}

pub(super) fn is_number(token: &str) -> bool {
    token.starts_with(|first: char| first.is_ascii_digit() || first == '-')
}

/// Whether a number is written with digits alone.
pub(super) fn is_integer(number: &str) -> bool {
    !number.bytes().any(|byte| matches!(byte, b'.' | b'e' | b'E'))
}

pub(crate) fn quote(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// The text that a quoted token stands for. Half of a surrogate pair becomes U+FFFD.
pub(crate) fn unquote(token: &str) -> Cow<'_, str> {
    if !token.contains('\\') {
        return Cow::Borrowed(&token[1..token.len() - 1]);
    }
    // Read as bytes, a lone surrogate is no error: it becomes the three bytes that UTF-8 would give
    // it.
    let mut parser = serde_json::Deserializer::from_str(token);
    let mut bytes = serde_bytes::ByteBuf::deserialize(&mut parser).unwrap_or_default().into_vec();
    for at in 0..bytes.len().saturating_sub(2) {
        if bytes[at] == 0xed && bytes[at + 1] >= 0xa0 {
            bytes[at..at + 3].copy_from_slice("\u{fffd}".as_bytes());
        }
    }
    Cow::Owned(String::from_utf8_lossy(&bytes).into_owned())
}
