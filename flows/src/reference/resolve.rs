//! Turns references into values. A value is borrowed wherever it can be, so the document is never copied whole.

use std::borrow::Cow;
use std::cell::Cell;
use std::collections::HashMap;

use serde_json::Value;
use stepwell_runner::{Code, Rejection, Scrubber, codes, echo};

use super::syntax::{Key, Reference, Source, spell};
use super::template::{Part, Template, Text};
use crate::model::Amount;

/// The most that one step's references may copy, since a few lines can name a large value many times.
const MAX_COPIED: usize = 16 << 20;

/// What one step's references resolve against.
pub(crate) struct Scope<'a> {
    document: &'a Value,
    input: &'a Value,
    env: &'a HashMap<String, Value>,
    secrets: Option<&'a HashMap<String, Value>>,
    room: Cell<usize>,
}

/// Why a value could not be made.
pub(crate) enum Unresolved<'a> {
    /// The first `matched` keys of the path lead to `nearest`, and the next leads nowhere.
    Missing {
        reference: &'a Reference,
        matched: usize,
        nearest: &'a Value,
    },
    TooLarge(&'a Reference),
}

impl<'a> Scope<'a> {
    pub fn new(document: &'a Value, input: &'a Value, env: &'a HashMap<String, Value>) -> Self {
        Self { document, input, env, secrets: None, room: Cell::new(MAX_COPIED) }
    }

    pub fn with_secrets(self, secrets: &'a HashMap<String, Value>) -> Self {
        Self { secrets: Some(secrets), ..self }
    }

    pub fn look_up(&self, reference: &'a Reference) -> Result<&'a Value, Unresolved<'a>> {
        let missing = |matched, nearest| Unresolved::Missing { reference, matched, nearest };
        let root = match reference.source {
            Source::Output => self.document,
            Source::Input => self.input,
            Source::Env => return self.env.get(reference.name()).ok_or(missing(0, &Value::Null)),
            Source::Secret => {
                return self.secrets.and_then(|secrets| secrets.get(reference.name())).ok_or(missing(0, &Value::Null));
            }
        };
        reference.path.iter().enumerate().try_fold(root, |value, (matched, key)| {
            let child = match (key, value) {
                (Key::Name(name), Value::Array(items)) => name.parse().ok().and_then(|index: usize| items.get(index)),
                (Key::Name(name), _) => value.get(&**name),
                (Key::Index(index), _) => value.get(index),
            };
            child.ok_or(missing(matched, value))
        })
    }

    /// Text, with each value that is not text written as JSON.
    pub fn text(&self, text: &'a Text) -> Result<Cow<'a, str>, Unresolved<'a>> {
        let parts = match text {
            Text::Fixed(text) => return Ok(Cow::Borrowed(text)),
            Text::Parts(parts) => parts,
        };
        let mut joined = String::new();
        for part in parts {
            match part {
                Part::Fixed(text) => joined.push_str(text),
                Part::Reference(reference) => joined.push_str(&plain_text(self.copy(reference)?)),
            }
        }
        Ok(Cow::Owned(joined))
    }

    pub fn value(&self, template: &'a Template) -> Result<Cow<'a, Value>, Unresolved<'a>> {
        match template {
            Template::Fixed(value) => Ok(Cow::Borrowed(value)),
            Template::Text(text) if let Some(reference) = text.whole() => self.look_up(reference).map(Cow::Borrowed),
            _ => self.owned(template).map(Cow::Owned),
        }
    }

    /// A whole number. One that turns out to be anything else is refused as `code`.
    pub fn amount(&self, amount: &'a Amount, code: &'static Code, scrubber: &Scrubber) -> Result<u64, Rejection> {
        let text = match amount {
            Amount::Fixed(number) => return Ok(*number),
            Amount::Text(text) => text,
        };
        let resolved = self.text(text).map_err(|unresolved| unresolved.explain(scrubber))?;
        // A number that is a secret would be shown by a complaint about its size.
        let shown = scrubber.text(&resolved);
        shown.parse().map_err(|_| {
            let message = format!("{} is `{}`, which is not a whole number", echo(&text.to_string()), echo(&shown));
            let rejection = Rejection::new(code, message).constraint("a whole number").given(&*shown);
            text.references().take(1).fold(rejection, |rejection, reference| reference.place.mark(rejection))
        })
    }

    fn owned(&self, template: &'a Template) -> Result<Value, Unresolved<'a>> {
        match template {
            Template::Fixed(value) => Ok(value.clone()),
            Template::Text(text) => match text.whole() {
                Some(reference) => self.copy(reference).cloned(),
                None => self.text(text).map(Value::from),
            },
            Template::List(items) => items.iter().map(|item| self.owned(item)).collect(),
            Template::Map(entries) => {
                entries.iter().map(|(key, value)| Ok((key.as_str(), self.owned(value)?))).collect()
            }
        }
    }

    /// Looks a value up and charges for the copy that the caller is about to make.
    fn copy(&self, reference: &'a Reference) -> Result<&'a Value, Unresolved<'a>> {
        let value = self.look_up(reference)?;
        self.room.set(self.room.get().checked_sub(size(value)).ok_or(Unresolved::TooLarge(reference))?);
        Ok(value)
    }
}

/// About its length as JSON.
pub(crate) fn size(value: &Value) -> usize {
    2 + match value {
        Value::String(text) => text.len(),
        Value::Array(items) => items.iter().map(size).sum(),
        Value::Object(map) => map.iter().map(|(key, value)| key.len() + 3 + size(value)).sum(),
        _ => 2,
    }
}

/// Text as it is, and any other value as JSON.
pub(crate) fn plain_text(value: &Value) -> Cow<'_, str> {
    match value {
        Value::String(text) => Cow::Borrowed(text),
        other => Cow::Owned(other.to_string()),
    }
}

impl Unresolved<'_> {
    /// Says what is missing and what exists beside it. Keys come from scripts, so each is masked before it is cut.
    pub fn explain(&self, scrubber: &Scrubber) -> Rejection {
        let mask = |text: &str| scrubber.text(text).into_owned();
        let (reference, matched, nearest) = match *self {
            Self::Missing { reference, matched, nearest } => (reference, matched, nearest),
            Self::TooLarge(reference) => {
                let message = format!("the step's references stand for more than {} MiB", MAX_COPIED >> 20);
                return reference.place.mark(Rejection::new(codes::RESOLVED_TOO_LARGE, message).max(MAX_COPIED as u64));
            }
        };
        let parent = match (matched, reference.source) {
            (0, Source::Input) => "the flow's input".to_owned(),
            (0, _) => "the document".to_owned(),
            _ => format!("`{}`", echo(&spell(&reference.path[..matched]))),
        };
        let mut keys = Vec::new();
        let found = match nearest {
            _ if matches!(reference.source, Source::Env | Source::Secret) => "it is not set".to_owned(),
            Value::Object(map) if map.is_empty() => format!("{parent} is empty"),
            Value::Object(map) => {
                keys.extend(map.keys().map(|key| mask(key)));
                let first: Vec<_> = keys.iter().take(8).map(|key| echo(key)).collect();
                format!("{parent} has {}{}", first.join(", "), if keys.len() > 8 { ", ..." } else { "" })
            }
            Value::Array(items) => format!("{parent} is a list of {}", items.len()),
            Value::String(_) => format!("{parent} is text"),
            Value::Number(_) => format!("{parent} is a number"),
            Value::Bool(_) => format!("{parent} is a boolean"),
            Value::Null => format!("{parent} is null"),
        };
        let message = format!("{} names nothing: {found}", echo(&mask(&reference.to_string())));
        let wanted = mask(&spell(reference.path.get(matched..=matched).unwrap_or_default()));
        let rejection = Rejection::new(codes::REFERENCE_NOT_FOUND, message).among(&wanted, &keys);
        reference.place.mark(match reference.source {
            Source::Input => {
                rejection.recovery("Pass the value in the flow's input, or guard the step with `when` and `exists`.")
            }
            _ => rejection,
        })
    }
}
