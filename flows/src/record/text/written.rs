//! A YAML value that reads back exactly as it was given.
//!
//! JSON would not do: an unquoted `3.10` is a number to one key of a step and the text `3.10` to
//! another.

use std::fmt::{self, Display, Write};

use stepwell_runner::Json;
use stepwell_runner::yaml::{Field, Node};

/// Past this, a step's value is set out on several lines.
const LINE_WIDTH: usize = 100;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(in crate::record) enum Written {
    Text(String),
    /// A number, a boolean or null, in its own spelling.
    Bare(String),
    List(Vec<Written>),
    Map(Vec<(String, Written)>),
}

impl Written {
    pub fn of(node: &Node) -> Self {
        Self::read(&Field::root(node))
    }

    pub fn from_json(value: &Json) -> Self {
        Self::of(&Node::from_json(value))
    }

    fn read(field: &Field<'_>) -> Self {
        match (field.as_string(), field.text()) {
            (Some(text), _) => Self::Text(text.to_owned()),
            (None, Ok(spelling)) => Self::Bare(spelling.to_owned()),
            _ if field.is_list() => Self::List(
                field.list().into_iter().flatten().map(|item| Self::read(&item)).collect(),
            ),
            _ => Self::Map(
                field
                    .entries()
                    .into_iter()
                    .flatten()
                    .map(|(key, value)| (key.into(), Self::read(&value)))
                    .collect(),
            ),
        }
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        let Self::Map(entries) = self else { return None };
        entries.iter().find_map(|(name, value)| (name == key).then_some(value))
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Self> {
        let Self::Map(entries) = self else { return None };
        entries.iter_mut().find_map(|(name, value)| (name == key).then_some(value))
    }

    /// Replaces, adds or, given nothing, removes a key of a map.
    pub fn set(&mut self, key: &str, value: Option<Self>) {
        match (self.get_mut(key), value) {
            (Some(slot), Some(value)) => *slot = value,
            (_, value) => {
                if let Self::Map(entries) = self {
                    entries.retain(|(name, _)| name != key);
                    entries.extend(value.map(|value| (key.to_owned(), value)));
                }
            }
        }
    }

    /// The lines of this step as an item of a block list, with no indent before the dash.
    pub fn item_lines(&self) -> Vec<String> {
        let Self::Map(entries) = self else { return vec![format!("- {self}")] };
        let lines = entries.iter().flat_map(|(key, value)| {
            let inner = match value {
                Self::List(steps) if key == "steps" => {
                    steps.iter().flat_map(Self::item_lines).collect()
                }
                Self::Map(keys)
                    if (key == "script" && keys.len() > 1)
                        || value.to_string().len() > LINE_WIDTH =>
                {
                    keys.iter().map(|(key, value)| format!("{}: {value}", Scalar(key))).collect()
                }
                _ => Vec::new(),
            };
            let head = if inner.is_empty() {
                format!("{}: {value}", Scalar(key))
            } else {
                format!("{}:", Scalar(key))
            };
            [head].into_iter().chain(inner.into_iter().map(|line| format!("  {line}")))
        });
        lines
            .enumerate()
            .map(|(at, line)| format!("{} {line}", if at == 0 { '-' } else { ' ' }))
            .collect()
    }
}

/// One line, in YAML's flow style. Two values are equal exactly when these lines are.
impl Display for Written {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let comma = |at: usize| if at == 0 { "" } else { ", " };
        match self {
            Self::Text(text) => Scalar(text).fmt(out),
            Self::Bare(spelling) => out.write_str(spelling),
            Self::List(items) => {
                out.write_char('[')?;
                for (at, item) in items.iter().enumerate() {
                    // A list has no way to leave an item out.
                    let is_blank = matches!(item, Self::Bare(spelling) if spelling.is_empty());
                    write!(out, "{}{item}{}", comma(at), if is_blank { "null" } else { "" })?;
                }
                out.write_char(']')
            }
            Self::Map(entries) if entries.is_empty() => out.write_str("{}"),
            Self::Map(entries) => {
                out.write_str("{ ")?;
                for (at, (key, value)) in entries.iter().enumerate() {
                    write!(out, "{}{}: {value}", comma(at), Scalar(key))?;
                }
                out.write_str(" }")
            }
        }
    }
}

/// Text, quoted unless every YAML reader takes it for text in every position.
struct Scalar<'a>(&'a str);

impl Display for Scalar<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        const WORDS: &[&str] = &["y", "n", "yes", "no", "on", "off", "true", "false", "null"];
        let text = self.0;
        let is_plain = (text.starts_with(|first: char| first.is_ascii_alphabetic())
            || text.starts_with("../"))
            && text.chars().all(|each| each.is_ascii_alphanumeric() || "_-./ ".contains(each))
            && !text.ends_with(' ')
            && !WORDS.iter().any(|word| text.eq_ignore_ascii_case(word));
        if is_plain {
            return out.write_str(text);
        }
        // A JSON string is a YAML string, once what YAML cannot hold raw is escaped too.
        Json::from(text).as_json().chars().try_for_each(|each| match each {
            '\u{7f}'..='\u{9f}'
            | '\u{2028}'
            | '\u{2029}'
            | '\u{feff}'
            | '\u{fffe}'
            | '\u{ffff}' => {
                write!(out, "\\u{:04x}", u32::from(each))
            }
            _ => out.write_char(each),
        })
    }
}
