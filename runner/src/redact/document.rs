//! Masks JSON: strings, keys and numbers.

use std::borrow::Cow;

use serde_json::{Map, Value};

use super::Scrubber;

impl Scrubber {
    /// Masks a JSON value. A number that holds a secret becomes a string.
    pub fn json<'a>(&self, value: &'a Value) -> Cow<'a, Value> {
        if !self.is_empty() && self.in_value(value) {
            Cow::Owned(self.masked_value(value))
        } else {
            Cow::Borrowed(value)
        }
    }

    /// Masks a JSON object, as [`Scrubber::json`] does.
    pub fn object<'a>(&self, object: &'a Map<String, Value>) -> Cow<'a, Map<String, Value>> {
        if !self.is_empty() && self.in_object(object) {
            Cow::Owned(self.masked_object(object))
        } else {
            Cow::Borrowed(object)
        }
    }

    fn in_value(&self, value: &Value) -> bool {
        match value {
            Value::Null | Value::Bool(_) => false,
            Value::Number(number) => self.occurs_in(&number.to_string()),
            Value::String(text) => self.occurs_in(text),
            Value::Array(items) => items.iter().any(|item| self.in_value(item)),
            Value::Object(object) => self.in_object(object),
        }
    }

    fn in_object(&self, object: &Map<String, Value>) -> bool {
        object.iter().any(|(key, value)| self.occurs_in(key) || self.in_value(value))
    }

    fn masked_value(&self, value: &Value) -> Value {
        match value {
            Value::Array(items) => {
                let mut masked = Vec::with_capacity(items.len());
                for item in items {
                    masked.push(self.masked_value(item));
                }
                Value::Array(masked)
            }
            Value::Object(object) => Value::Object(self.masked_object(object)),
            scalar => self.masked_scalar(scalar),
        }
    }

    fn masked_scalar(&self, value: &Value) -> Value {
        match value {
            Value::String(text) => self.text(text).into(),
            Value::Number(number) if self.in_value(value) => self.text(&number.to_string()).into(),
            _ => value.clone(),
        }
    }

    fn masked_object(&self, object: &Map<String, Value>) -> Map<String, Value> {
        let mut masked = Map::with_capacity(object.len());
        for (key, value) in object {
            let value = self.masked_value(value);
            self.insert_masked(&mut masked, key, value);
        }
        masked
    }

    /// Two forms of one secret have one mask, and neither entry may be lost.
    fn insert_masked(&self, object: &mut Map<String, Value>, key: &str, value: Value) {
        let mut key = self.text(key).into_owned();
        while object.contains_key(&key) {
            key = format!("{key} ({})", object.len() + 1);
        }
        object.insert(key, value);
    }
}
