//! The one way in which JSON from outside is read.

use serde::de::{Deserialize, Deserializer, Error, IgnoredAny};
use serde_json::value::RawValue;

use super::tokens::{Tokens, is_integer, is_number, quote, unquote};
use super::value::Json;

/// The most bytes in a script's `output`, as JSON, unless `maxOutputBytes` says otherwise.
pub const MAX_OUTPUT_BYTES: usize = 1 << 20;
/// How many objects and arrays may enclose one another in `output`, counting `output` itself.
pub const MAX_OUTPUT_DEPTH: usize = 512;
/// Leaves room for a request or a message around an `output`.
const MAX_MESSAGE_DEPTH: usize = MAX_OUTPUT_DEPTH + 16;
/// Leaves room for all that a flow can wrap around a value that it was given.
const MAX_STORED_DEPTH: usize = 2 * MAX_OUTPUT_DEPTH;

/// Why text could not be read as [`Json`], and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct JsonError {
    /// It completes "the text is".
    pub message: String,
    /// Counted from 1.
    pub line: u32,
    /// Counted from 1.
    pub column: u32,
}

/// Why the text that a guest sent is not an `output`.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum OutputFault {
    TooLarge,
    TooDeep,
    NotAnObject,
    ProtoKey,
    NotJson,
}

/// What JSON's grammar admits and Stepwell does not.
#[derive(Debug, thiserror::Error)]
enum Breach {
    #[error("it is nested more than {0} deep")]
    TooDeep(usize),
    #[error("a number is too large for a double")]
    OutOfRange,
}

impl Json {
    /// Reads JSON as deep as a script's `output` may be. Numbers keep their digits, and half of a
    /// surrogate pair becomes U+FFFD.
    pub fn parse(text: &str) -> Result<Self, JsonError> {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        let invalid = |message: String, line: usize, column: usize| {
            let [line, column] =
                [line, column].map(|place| u32::try_from(place.max(1)).unwrap_or(u32::MAX));
            JsonError { message, line, column }
        };
        if let Err(error) = serde_json::from_str::<IgnoredAny>(text) {
            return Err(invalid(format!("not valid JSON: {error}"), error.line(), error.column()));
        }
        compact(text, MAX_MESSAGE_DEPTH).map_err(|(breach, offset)| {
            let before = &text[..offset];
            let (line, column) =
                (before.lines().count(), before.lines().next_back().map_or(0, str::len));
            invalid(
                format!("not usable as JSON: {breach}, at line {line} column {column}"),
                line,
                column,
            )
        })
    }
}

/// For what Stepwell itself wrote, such as a report or a saved document. It works with serde_json
/// alone.
impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        let raw = Box::<RawValue>::deserialize(source)?;
        compact(raw.get(), MAX_STORED_DEPTH).map_err(|(breach, _)| D::Error::custom(breach))
    }
}

pub(crate) fn parse_output(text: &str, max_bytes: usize) -> Result<Json, OutputFault> {
    if text.len() > max_bytes {
        return Err(OutputFault::TooLarge);
    }
    serde_json::from_str::<IgnoredAny>(text).map_err(|_| OutputFault::NotJson)?;
    let output = compact(text, MAX_OUTPUT_DEPTH).map_err(|(breach, _)| match breach {
        Breach::TooDeep(_) => OutputFault::TooDeep,
        Breach::OutOfRange => OutputFault::NotJson,
    })?;
    if !output.is_map() {
        return Err(OutputFault::NotAnObject);
    }
    if has_proto_key(output.as_json()) {
        return Err(OutputFault::ProtoKey);
    }
    Ok(output)
}

fn has_proto_key(json: &str) -> bool {
    const KEY: &str = "\"__proto__\"";
    if memchr::memmem::find(json.as_bytes(), KEY.as_bytes()).is_none() {
        return false;
    }
    let mut tokens = Tokens::new(json);
    while let Some(token) = tokens.next() {
        if token == KEY && tokens.was_key() {
            return true;
        }
    }
    false
}

/// Valid JSON without its spaces, and with each string in the one spelling that [`quote`] gives it.
/// The error has the offset at which it was found.
fn compact(json: &str, max_depth: usize) -> Result<Json, (Breach, usize)> {
    let (mut tokens, mut depth) = (Tokens::new(json), 0);
    let mut compacted = String::with_capacity(json.len());
    let has_escapes = json.contains('\\');
    // The tokens that stay as they are, and have yet to be copied.
    let mut kept = 0..0;
    while let Some(token) = tokens.next() {
        let start = tokens.offset() - token.len();
        if start != kept.end {
            compacted.push_str(&json[kept]);
            kept = start..start;
        }
        match token.as_bytes()[0] {
            b'[' | b'{' if depth == max_depth => {
                return Err((Breach::TooDeep(max_depth), tokens.offset()));
            }
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth -= 1,
            b'"' if has_escapes && has_other_spelling(token) => {
                compacted.extend([&json[kept], &quote(&unquote(token))]);
                kept = tokens.offset()..tokens.offset();
                continue;
            }
            _ if is_number(token) && overflows(token) => {
                return Err((Breach::OutOfRange, tokens.offset()));
            }
            _ => {}
        }
        kept.end = tokens.offset();
    }
    compacted.push_str(&json[kept]);
    Ok(Json::from_compact(compacted))
}

fn has_other_spelling(string: &str) -> bool {
    let bytes = string.as_bytes();
    memchr::memchr_iter(b'\\', bytes).any(|at| matches!(bytes[at + 1], b'u' | b'/'))
}

/// An integer keeps its digits however long it is. Any other number must fit a double.
fn overflows(number: &str) -> bool {
    let may_overflow = number.len() > f64::MAX_10_EXP as usize || number.contains(['e', 'E']);
    may_overflow && !is_integer(number) && number.parse().is_ok_and(f64::is_infinite)
}
