//! Parses JSON as deep as a script's `output` may be, which is deeper than serde_json goes by itself.

use std::cell::RefCell;

use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use crate::{Rejection, codes};

/// The most bytes in a script's `output`, as JSON.
pub const MAX_OUTPUT_BYTES: usize = 1 << 20;
/// How many objects and arrays may enclose one another in `output`, counting `output` itself.
pub const MAX_OUTPUT_DEPTH: usize = 512;
/// Leaves room for a request or a report around an `output`.
const MAX_DOCUMENT_DEPTH: usize = MAX_OUTPUT_DEPTH + 16;

/// Parses JSON that may hold a script's `output`, such as a report or a saved document.
pub fn parse_json(text: &str) -> Result<Value, Rejection> {
    let rules = Rules { max_depth: MAX_DOCUMENT_DEPTH, refuse_proto: false, breach: RefCell::default() };
    rules.parse(text.strip_prefix('\u{feff}').unwrap_or(text)).map_err(|error| {
        let [line, column] =
            [error.line(), error.column()].map(|place| u32::try_from(place.max(1)).unwrap_or(u32::MAX));
        Rejection::new(codes::JSON_INVALID, format!("not valid JSON: {error}")).line(line).column(column)
    })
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

pub(crate) fn parse_output(text: &str) -> Result<Map<String, Value>, OutputFault> {
    if text.len() > MAX_OUTPUT_BYTES {
        return Err(OutputFault::TooLarge);
    }
    let rules = Rules { max_depth: MAX_OUTPUT_DEPTH, refuse_proto: true, breach: RefCell::default() };
    match rules.parse(text) {
        Ok(Value::Object(object)) => Ok(object),
        Ok(_) => Err(OutputFault::NotAnObject),
        Err(_) => Err(rules.breach.take().unwrap_or(OutputFault::NotJson)),
    }
}

struct Rules {
    max_depth: usize,
    refuse_proto: bool,
    breach: RefCell<Option<OutputFault>>,
}

impl Rules {
    fn parse(&self, text: &str) -> serde_json::Result<Value> {
        let mut parser = serde_json::Deserializer::from_str(text);
        parser.disable_recursion_limit();
        let value = Level { rules: self, depth: 0 }.deserialize(&mut parser)?;
        parser.end().map(|()| value)
    }

    fn refuse<E: Error>(&self, fault: OutputFault) -> E {
        let too_deep = fault == OutputFault::TooDeep;
        self.breach.replace(Some(fault));
        E::custom(if too_deep { "nested too deeply" } else { "a key that is not allowed" })
    }
}

/// Builds a `Value` in place of its own `Deserialize`, which counts no depth and gives one private key a meaning.
#[derive(Clone, Copy)]
struct Level<'a> {
    rules: &'a Rules,
    depth: usize,
}

impl Level<'_> {
    fn deeper<E: Error>(self) -> Result<Self, E> {
        if self.depth == self.rules.max_depth {
            return Err(self.rules.refuse(OutputFault::TooDeep));
        }
        Ok(Self { depth: self.depth + 1, ..self })
    }
}

impl<'de> DeserializeSeed<'de> for Level<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<Value, D::Error> {
        parser.deserialize_any(self)
    }
}

macro_rules! scalars {
    ($($method:ident($type:ty)),+) => {$(
        fn $method<E>(self, value: $type) -> Result<Value, E> {
            Ok(value.into())
        }
    )+};
}

impl<'de> Visitor<'de> for Level<'_> {
    type Value = Value;

    fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("a JSON value")
    }

    scalars!(visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64), visit_str(&str));

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut source: A) -> Result<Value, A::Error> {
        let (level, mut items) = (self.deeper()?, Vec::new());
        while let Some(item) = source.next_element_seed(level)? {
            items.push(item);
        }
        Ok(Value::Array(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut source: A) -> Result<Value, A::Error> {
        let (level, mut entries) = (self.deeper()?, Map::new());
        while let Some(key) = source.next_key::<String>()? {
            if self.rules.refuse_proto && key == "__proto__" {
                return Err(self.rules.refuse(OutputFault::ProtoKey));
            }
            entries.insert(key, source.next_value_seed(level)?);
        }
        Ok(Value::Object(entries))
    }
}
