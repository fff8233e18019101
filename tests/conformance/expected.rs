//! The values that the reference Node gave for a script file, kept beside it in
//! `NAME.expected.toml`.

use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::support::REFERENCE_NODE;

const WIDTH: usize = 120;

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Expected {
    /// The release that gave these values.
    pub node: String,
    pub output: Option<String>,
    pub log: Option<String>,
}

impl Expected {
    pub fn read(path: &Path) -> Result<Self, String> {
        let text =
            fs::read_to_string(path).map_err(|error| format!("{}: {error}", path.display()))?;
        toml::from_str(&text).map_err(|error| format!("{}: {error}", path.display()))
    }

    /// Records what a run gave. A file keeps the keys that it has; a new one gets those that are
    /// not empty.
    pub fn write(path: &Path, output: &Value, log: &str) {
        let (has_output, has_log) = match Self::read(path) {
            Ok(old) => (old.output.is_some(), old.log.is_some()),
            Err(_) => {
                (output.as_object().is_none_or(|members| !members.is_empty()), !log.is_empty())
            }
        };
        let expected = Self {
            node: REFERENCE_NODE.to_owned(),
            output: has_output.then(|| laid_out(output, 0, 0) + "\n"),
            log: has_log.then(|| log.to_owned()),
        };
        fs::write(path, toml::to_string_pretty(&expected).unwrap()).unwrap();
    }
}

/// JSON that breaks a list or an object into lines only if it does not fit after `column`.
fn laid_out(value: &Value, indent: usize, column: usize) -> String {
    let inner = indent + 2;
    let (open, close, parts): (_, _, Vec<_>) = match value {
        Value::Array(items) => {
            ('[', ']', items.iter().map(|item| laid_out(item, inner, inner)).collect())
        }
        Value::Object(members) => {
            let member = |(key, value): (&String, &Value)| {
                let key = format!("{}: ", Value::from(key.as_str()));
                format!("{key}{}", laid_out(value, inner, inner + key.len()))
            };
            ('{', '}', members.iter().map(member).collect())
        }
        _ => return value.to_string(),
    };
    let line = format!("{open}{}{close}", parts.join(", "));
    if parts.is_empty() || (!line.contains('\n') && column + line.chars().count() < WIDTH) {
        return line;
    }
    let (margin, outer) = (" ".repeat(inner), " ".repeat(indent));
    format!("{open}\n{margin}{}\n{outer}{close}", parts.join(&format!(",\n{margin}")))
}
