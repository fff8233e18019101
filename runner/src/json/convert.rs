//! Between [`Json`] and other types.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::tokens::{Tokens, is_integer, quote, unquote};
use super::value::{Json, Object};

impl Json {
    /// A value as JSON. One that serde_json cannot write, such as a map with lists for keys, gives
    /// the error's text.
    pub fn of(value: &(impl Serialize + ?Sized)) -> Self {
        serde_json::to_string(value)
            .map_or_else(|error| error.to_string().into(), Self::from_compact)
    }

    /// An object with these keys and values.
    pub fn map<K: AsRef<str>, V: Into<Self>>(entries: impl IntoIterator<Item = (K, V)>) -> Self {
        let mut text = String::from("{");
        for (key, value) in entries {
            let comma = if text.len() > 1 { "," } else { "" };
            text.extend([comma, &quote(key.as_ref()), ":", value.into().as_json()]);
        }
        Self::from_compact(text + "}")
    }

    /// A list of these items.
    pub fn list<V: Into<Self>>(items: impl IntoIterator<Item = V>) -> Self {
        let mut text = String::from("[");
        for item in items {
            let comma = if text.len() > 1 { "," } else { "" };
            text.extend([comma, item.into().as_json()]);
        }
        Self::from_compact(text + "]")
    }

    /// Reads it as your own type.
    pub fn read<T: DeserializeOwned>(&self) -> serde_json::Result<T> {
        let mut parser = serde_json::Deserializer::from_str(self.as_json());
        // Its depth was bounded when it was made.
        parser.disable_recursion_limit();
        T::deserialize(&mut parser)
    }

    /// As a tree. A tree has no number for an integer that neither 64 bits nor a double can hold,
    /// so that becomes a string of its digits.
    pub fn to_value(&self) -> Value {
        let keep_digits = |digits: &str, nearest: f64| match nearest.to_string() == digits {
            true => nearest.into(),
            false => digits.into(),
        };
        next_value(&mut Tokens::new(self.as_json()), keep_digits).unwrap_or_default()
    }

    /// As a tree in which an integer beyond 64 bits is the nearest double, for a reader that cares
    /// only for types.
    pub fn to_rounded_value(&self) -> Value {
        next_value(&mut Tokens::new(self.as_json()), |_, nearest| nearest.into())
            .unwrap_or_default()
    }
}

/// `Value`'s own `Deserialize` is not used, since it gives one private key a meaning.
fn next_value(tokens: &mut Tokens<'_>, long_integer: fn(&str, f64) -> Value) -> Option<Value> {
    Some(match tokens.next_member()? {
        "[" => {
            let mut items = Vec::new();
            while let Some(item) = next_value(tokens, long_integer) {
                items.push(item);
            }
            Value::Array(items)
        }
        "{" => {
            let mut entries = Map::new();
            while let Some(key) = tokens.next_member() {
                entries.insert(unquote(key).into_owned(), next_value(tokens, long_integer)?);
            }
            Value::Object(entries)
        }
        token => scalar(token, long_integer),
    })
}

fn scalar(token: &str, long_integer: fn(&str, f64) -> Value) -> Value {
    if token.starts_with('"') {
        return unquote(token).into();
    }
    match token.parse::<f64>() {
        Ok(nearest)
            if is_integer(token)
                && token.parse::<i64>().is_err()
                && token.parse::<u64>().is_err() =>
        {
            long_integer(token, nearest)
        }
        _ => serde_json::from_str(token).unwrap_or_default(),
    }
}

macro_rules! serializable {
    ($($type:ty),+) => {$(
        impl From<$type> for Json {
            fn from(value: $type) -> Self {
                Self::of(&value)
            }
        }

        impl PartialEq<$type> for Json {
            fn eq(&self, other: &$type) -> bool {
                *self == Self::of(other)
            }
        }
    )+};
}
serializable!(
    Value,
    &Value,
    &str,
    String,
    &String,
    Cow<'_, str>,
    bool,
    u32,
    i32,
    i64,
    u64,
    usize,
    f64
);

impl From<&Json> for Json {
    fn from(json: &Json) -> Self {
        json.clone()
    }
}

impl From<&Object> for Json {
    fn from(object: &Object) -> Self {
        Self::map(object)
    }
}

impl From<Object> for Json {
    fn from(object: Object) -> Self {
        Self::map(object)
    }
}

impl JsonSchema for Json {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        Value::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        Value::json_schema(generator)
    }
}
