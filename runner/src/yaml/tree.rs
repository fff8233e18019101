//! The parsed tree, and YAML 1.2's rules for what a plain scalar means.

use std::sync::Arc;

use crate::Json;
use crate::json::{Tokens, unquote};

/// Where a value starts. Both are counted from 1, and the column in characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the comment above covers both")]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

/// One YAML value. Cloning is cheap, which is also how an alias shares its anchor's value.
#[derive(Clone, Debug)]
pub struct Node {
    /// Absent in a tree that was made from JSON.
    pub(super) at: Option<Position>,
    pub(super) shape: Shape,
}

#[derive(Clone, Debug)]
pub(super) enum Shape {
    /// Unquoted, so its type depends on who reads it: `0080` is 80 as a number and `0080` as text.
    Plain(Arc<str>),
    Quoted(Arc<str>),
    List(Arc<[Node]>),
    /// In the order written, with merge keys applied and no key twice.
    Map(Arc<[Entry]>),
}

#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub key: Arc<str>,
    pub key_at: Option<Position>,
    pub value: Node,
}

/// The meaning of a plain scalar under YAML 1.2's core schema.
#[derive(Debug, PartialEq)]
pub(super) enum Typed {
    Null,
    Bool(bool),
    Number(Json),
    /// A number that JSON cannot hold: `.inf`, `.nan`, `1e999`, or hex or octal beyond 64 bits.
    Unrepresentable,
    Text,
}

impl Node {
    /// The tree of a JSON value, so that a request made in code is read by the same rules as a
    /// file.
    pub fn from_json(value: &Json) -> Self {
        Self::next_in(&mut Tokens::new(value.as_json()))
            .unwrap_or(Self { at: None, shape: Shape::Plain("".into()) })
    }

    fn next_in(tokens: &mut Tokens<'_>) -> Option<Self> {
        let shape = match tokens.next_member()? {
            "[" => {
                let mut items = Vec::new();
                while let Some(item) = Self::next_in(tokens) {
                    items.push(item);
                }
                Shape::List(items.into())
            }
            "{" => {
                // As in JavaScript, the last value of a repeated key stands.
                let mut entries = indexmap::IndexMap::<Arc<str>, _>::new();
                while let Some(key) = tokens.next_member() {
                    entries.insert(unquote(key).into(), Self::next_in(tokens)?);
                }
                Shape::Map(
                    entries
                        .into_iter()
                        .map(|(key, value)| Entry { key, key_at: None, value })
                        .collect(),
                )
            }
            text if text.starts_with('"') => Shape::Quoted(unquote(text).into()),
            scalar => Shape::Plain(scalar.into()),
        };
        Some(Self { at: None, shape })
    }

    /// Where the value at a path such as `steps[0].script.timeout` stands, or else its nearest
    /// parent.
    pub fn locate(&self, path: &str) -> Option<Position> {
        let (mut node, mut rest) = (self, path);
        while let Some((child, after)) = node.descend(rest) {
            (node, rest) = (child, after);
        }
        node.at
    }

    fn descend<'p>(&self, path: &'p str) -> Option<(&Self, &'p str)> {
        match &self.shape {
            Shape::List(items) => {
                let (index, rest) = path.strip_prefix('[')?.split_once(']')?;
                Some((items.get(index.parse::<usize>().ok()?)?, rest))
            }
            Shape::Map(entries) => {
                let path = path.strip_prefix('.').unwrap_or(path);
                entries.iter().find_map(|entry| {
                    let rest = path.strip_prefix(&*entry.key)?;
                    (rest.is_empty() || rest.starts_with(['.', '[']))
                        .then_some((&entry.value, rest))
                })
            }
            Shape::Plain(_) | Shape::Quoted(_) => None,
        }
    }
}

pub(super) fn typed(plain: &str) -> Typed {
    match plain {
        "" | "~" | "null" | "Null" | "NULL" => return Typed::Null,
        "true" | "True" | "TRUE" => return Typed::Bool(true),
        "false" | "False" | "FALSE" => return Typed::Bool(false),
        ".nan" | ".NaN" | ".NAN" => return Typed::Unrepresentable,
        _ => {}
    }
    for (prefix, radix) in [("0x", 16), ("0o", 8)] {
        if let Some(digits) = plain.strip_prefix(prefix).filter(|digits| all_digits(digits, radix))
        {
            return u64::from_str_radix(digits, radix)
                .map_or(Typed::Unrepresentable, |n| Typed::Number(n.into()));
        }
    }
    let unsigned = plain.strip_prefix(['-', '+']).unwrap_or(plain);
    if matches!(unsigned, ".inf" | ".Inf" | ".INF") {
        return Typed::Unrepresentable;
    }
    if all_digits(unsigned, 10) {
        return Typed::Number(Json::from_compact(match unsigned.trim_start_matches('0') {
            "" => "0".to_owned(),
            digits if plain.starts_with('-') => format!("-{digits}"),
            digits => digits.to_owned(),
        }));
    }
    // Rust also parses `inf` and `nan`, which are text in YAML.
    if !unsigned.starts_with(|first: char| first.is_ascii_digit() || first == '.') {
        return Typed::Text;
    }
    match plain.parse::<f64>() {
        Ok(float) if float.is_finite() => Typed::Number(float.into()),
        Ok(_) => Typed::Unrepresentable,
        Err(_) => Typed::Text,
    }
}

fn all_digits(text: &str, radix: u32) -> bool {
    !text.is_empty() && text.chars().all(|digit| digit.is_digit(radix))
}
