//! Turns references into values. A value shares its text with the document wherever it can.

use std::borrow::Cow;
use std::cell::Cell;
use std::collections::HashMap;

use stepwell_runner::{Code, Json, Object, Rejection, Scrubber, Shape, codes, echo};

use super::Amount;
use super::syntax::{Key, Reference, Source, spell};
use super::template::{Part, Template, Text};

/// The most that one step's references may copy, since a few lines can name a large value many
/// times.
const MAX_COPIED: usize = 16 << 20;

/// What one step's references resolve against.
pub(crate) struct Scope<'a> {
    document: Option<&'a Object>,
    input: &'a Json,
    env: &'a HashMap<String, Json>,
    secrets: Option<&'a HashMap<String, Json>>,
    run_id: Option<&'a str>,
    item: Option<&'a Json>,
    room: Cell<usize>,
}

/// Why a value could not be made.
pub(crate) enum Unresolved<'a> {
    /// The first `matched` keys of the path lead to `nearest`, and the next leads nowhere.
    Missing {
        reference: &'a Reference,
        matched: usize,
        nearest: Nearest<'a>,
    },
    TooLarge(&'a Reference),
}

#[derive(Clone, Copy)]
pub(crate) enum Nearest<'a> {
    Document(&'a Object),
    Value(&'a Json),
}

impl<'a> Scope<'a> {
    pub fn new(document: &'a Object, input: &'a Json, env: &'a HashMap<String, Json>) -> Self {
        Self { document: Some(document), input, ..Self::of_host(env) }
    }

    /// For what is resolved before anything runs, which may name only the host's variables.
    pub fn of_host(env: &'a HashMap<String, Json>) -> Self {
        Self {
            document: None,
            input: Json::null(),
            env,
            secrets: None,
            run_id: None,
            item: None,
            room: Cell::new(MAX_COPIED),
        }
    }

    pub fn with_secrets(self, secrets: &'a HashMap<String, Json>) -> Self {
        Self { secrets: Some(secrets), ..self }
    }

    pub fn with_run_id(self, run_id: Option<&'a str>) -> Self {
        Self { run_id, ..self }
    }

    pub fn with_item(self, item: Option<&'a Json>) -> Self {
        Self { item, ..self }
    }

    pub fn look_up(&self, reference: &'a Reference) -> Result<Json, Unresolved<'a>> {
        let missing = |matched, nearest| Unresolved::Missing { reference, matched, nearest };
        let unset = || missing(0, Nearest::Value(Json::null()));
        let (mut value, already_matched) = match reference.source {
            Source::Env => {
                let value = self.env.get(reference.name());
                return match reference.default.as_deref() {
                    Some(default) if value.is_none_or(|value| value.as_str() == Some("")) => {
                        Ok(default.into())
                    }
                    _ => value.cloned().ok_or_else(unset),
                };
            }
            Source::Secret => {
                return self
                    .secrets
                    .and_then(|all| all.get(reference.name()))
                    .cloned()
                    .ok_or_else(unset);
            }
            Source::Run => return self.run_id.map(Json::from).ok_or_else(unset),
            Source::Input => (self.input, 0),
            Source::Item => (self.item.ok_or_else(unset)?, 0),
            Source::Output => {
                let document = self.document.ok_or_else(unset)?;
                let found = match reference.path.first() {
                    None => return Ok(document.into()),
                    Some(Key::Name(name)) => document.get(&**name),
                    Some(Key::Index(_)) => None,
                };
                (found.ok_or(missing(0, Nearest::Document(document)))?, 1)
            }
        };
        for (matched, key) in reference.path.iter().enumerate().skip(already_matched) {
            let child = match (key, value.as_list()) {
                (Key::Name(name), Some(items)) => {
                    name.parse().ok().and_then(|index: usize| items.get(index))
                }
                (Key::Name(name), None) => value.get(name),
                (Key::Index(index), items) => items.and_then(|items| items.get(*index)),
            };
            value = child.ok_or(missing(matched, Nearest::Value(value)))?;
        }
        Ok(value.clone())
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
                Part::Reference(reference) => joined.push_str(&self.copy(reference)?.to_text()),
            }
        }
        Ok(Cow::Owned(joined))
    }

    pub fn value(&self, template: &'a Template) -> Result<Json, Unresolved<'a>> {
        match template {
            Template::Text(text) if let Some(reference) = text.whole() => self.look_up(reference),
            _ => self.assemble(template),
        }
    }

    /// A whole number. One that turns out to be anything else is refused as `code`.
    pub fn amount(
        &self,
        amount: &'a Amount,
        code: &'static Code,
        scrubber: &Scrubber,
    ) -> Result<u64, Rejection> {
        let text = match amount {
            Amount::Fixed(number) => return Ok(*number),
            Amount::Text(text) => text,
        };
        let resolved = self.text(text).map_err(|unresolved| unresolved.explain(scrubber))?;
        // A number that is a secret would be shown by a complaint about its size.
        let shown = scrubber.text(&resolved);
        shown.parse().map_err(|_| {
            let message = format!(
                "{} is `{}`, which is not a whole number",
                echo(&text.to_string()),
                echo(&shown)
            );
            let rejection =
                Rejection::new(code, message).constraint("a whole number").given(&*shown);
            text.references()
                .take(1)
                .fold(rejection, |rejection, reference| reference.place.mark(rejection))
        })
    }

    fn assemble(&self, template: &'a Template) -> Result<Json, Unresolved<'a>> {
        match template {
            Template::Fixed(value) => Ok(value.clone()),
            Template::Text(text) => match text.whole() {
                Some(reference) => self.copy(reference),
                None => self.text(text).map(Json::from),
            },
            Template::List(items) => items
                .iter()
                .map(|item| self.assemble(item))
                .collect::<Result<Vec<_>, _>>()
                .map(Json::list),
            Template::Map(entries) => {
                let entries = entries.iter().map(|(key, value)| Ok((key, self.assemble(value)?)));
                entries.collect::<Result<Vec<_>, _>>().map(Json::map)
            }
        }
    }

    /// Looks a value up and charges for the copy that the caller is about to make.
    fn copy(&self, reference: &'a Reference) -> Result<Json, Unresolved<'a>> {
        let value = self.look_up(reference)?;
        self.room.set(
            self.room
                .get()
                .checked_sub(value.as_json().len())
                .ok_or(Unresolved::TooLarge(reference))?,
        );
        Ok(value)
    }
}

impl Unresolved<'_> {
    /// Says what is missing and what exists beside it. Keys come from scripts, so each is masked
    /// before it is cut.
    pub fn explain(&self, scrubber: &Scrubber) -> Rejection {
        let mask = |text: &str| scrubber.text(text).into_owned();
        let (reference, matched, nearest) = match *self {
            Self::Missing { reference, matched, nearest } => (reference, matched, nearest),
            Self::TooLarge(reference) => {
                let message =
                    format!("the step's references stand for more than {} MiB", MAX_COPIED >> 20);
                return reference.place.mark(
                    Rejection::new(codes::RESOLVED_TOO_LARGE, message).max(MAX_COPIED as u64),
                );
            }
        };
        let parent = match (matched, reference.source) {
            (0, Source::Input) => "the flow's input".to_owned(),
            (0, Source::Item) => "the item".to_owned(),
            (0, _) => "the document".to_owned(),
            _ => format!("`{}`", echo(&spell(&reference.path[..matched]))),
        };
        let mut keys = Vec::new();
        let mut list_keys = |map: &Object| {
            keys.extend(map.keys().map(|key| mask(key)));
            let first: Vec<_> = keys.iter().take(8).map(|key| echo(key)).collect();
            match keys.len() {
                0 => format!("{parent} is empty"),
                count => format!(
                    "{parent} has {}{}",
                    first.join(", "),
                    if count > 8 { ", ..." } else { "" }
                ),
            }
        };
        let found = match nearest {
            _ if matches!(reference.source, Source::Env | Source::Secret) => {
                "it is not set".to_owned()
            }
            Nearest::Document(document) => list_keys(document),
            Nearest::Value(value) => match value.shape() {
                Shape::Map(map) => list_keys(map),
                Shape::List(items) => format!("{parent} is a list of {}", items.len()),
                Shape::Text(_) => format!("{parent} is text"),
                Shape::Number => format!("{parent} is a number"),
                Shape::Bool(_) => format!("{parent} is a boolean"),
                Shape::Null => format!("{parent} is null"),
            },
        };
        let message = format!("{} names nothing: {found}", echo(&mask(&reference.to_string())));
        let wanted = mask(&spell(reference.path.get(matched..=matched).unwrap_or_default()));
        let rejection = Rejection::new(codes::REFERENCE_NOT_FOUND, message).among(&wanted, &keys);
        reference.place.mark(match reference.source {
            Source::Input => rejection.recovery(
                "Pass the value in the flow's input, or guard the step with `when` and `exists`.",
            ),
            Source::Item => rejection.recovery(
                "Name a key that the item has, or guard the step with `when` and `exists`.",
            ),
            _ => rejection,
        })
    }
}
