//! Text and JSON with references in them, split once when the flow is read. What they resolve to is
//! never scanned.

use std::fmt::{self, Display};

use stepwell_runner::yaml::Field;
use stepwell_runner::{Json, Rejection, codes, echo};

use super::syntax::{Key, Reference, Source, scan};
use crate::place::Place;

/// What follows `{{` to stand for those two braces themselves.
const ESCAPE: &str = "\"{{\"}}";

/// The most references in one piece of text.
const MAX_REFERENCES: usize = 10_000;

#[derive(Clone, Debug)]
pub(crate) enum Text {
    Fixed(Box<str>),
    /// At least one part is a reference.
    Parts(Box<[Part]>),
}

#[derive(Clone, Debug)]
pub(crate) enum Part {
    Fixed(Box<str>),
    Reference(Reference),
}

#[derive(Debug)]
pub(crate) enum Template {
    /// Holds no reference, at any depth.
    Fixed(Json),
    Text(Text),
    List(Box<[Template]>),
    Map(Box<[(String, Template)]>),
}

impl Text {
    /// Reads a scalar as it was typed.
    pub fn read(field: &Field<'_>, admitted: &[Source]) -> Result<Self, Rejection> {
        Self::split(field.text()?, field, admitted)
    }

    /// Reads a scalar that a caller sent. One that asks for a secret or a variable is refused: it
    /// would not get what it means to, and it may be a stranger's setting that the caller passed
    /// on.
    pub fn data(field: &Field<'_>) -> Result<Self, Rejection> {
        let text = field.text()?;
        for inside in text.split("{{").skip(1) {
            let inside = inside.trim_start_matches(['{', ' ']);
            let after = inside.strip_prefix("secret").or_else(|| inside.strip_prefix("env"));
            if after.is_some_and(|after| after.trim_start_matches(' ').starts_with(':')) {
                let message =
                    "what a request sends is data, so it cannot hold {{secret:...}} or {{env:...}}";
                return Err(field.place(Rejection::new(codes::REFERENCE_IN_DATA, message)));
            }
        }
        Ok(Self::Fixed(text.into()))
    }

    /// `{{secret:NAME}}`, as if it stood at `field`.
    pub fn secret(name: &str, field: &str) -> Self {
        let place = Place { field: field.into(), at: None };
        let path = [Key::Name(name.into())].into();
        Self::Parts(
            [Part::Reference(Reference { source: Source::Secret, path, default: None, place })]
                .into(),
        )
    }

    /// A key or a name, in which a reference would otherwise pass unresolved.
    pub fn refuse_references(text: &str, field: &Field<'_>) -> Result<(), Rejection> {
        if text.contains("{{") { Self::split(text, field, &[]).map(drop) } else { Ok(()) }
    }

    fn split(mut text: &str, field: &Field<'_>, admitted: &[Source]) -> Result<Self, Rejection> {
        let (mut parts, mut fixed, mut references) = (Vec::new(), String::new(), 0);
        while let Some(start) = text.find("{{") {
            fixed.push_str(&text[..start]);
            let inside = &text[start + 2..];
            if let Some(rest) = inside.strip_prefix(ESCAPE) {
                fixed.push_str("{{");
                text = rest;
            } else if let Some(found) = scan(inside).map_err(|rejection| field.place(rejection))? {
                references += 1;
                if references > MAX_REFERENCES {
                    let message = format!("one value holds over {MAX_REFERENCES} references");
                    let rejection = Rejection::new(codes::REFERENCE_INVALID, message)
                        .max(MAX_REFERENCES as u64);
                    return Err(field.place(
                        rejection.recovery("Pass the data whole, and let a script join its parts."),
                    ));
                }
                let (default, place) = (found.default.map(Box::from), Place::of(field));
                let reference =
                    Reference { source: found.source, path: found.path, default, place };
                if !admitted.contains(&reference.source) {
                    return Err(not_allowed(&reference, admitted));
                }
                if !fixed.is_empty() {
                    parts.push(Part::Fixed(std::mem::take(&mut fixed).into()));
                }
                parts.push(Part::Reference(reference));
                text = found.rest;
            } else {
                // One brace only, since `{{{output:a}}}` is a reference between braces.
                fixed.push('{');
                text = &text[start + 1..];
            }
        }
        if parts.is_empty() {
            return Ok(Self::Fixed(if fixed.is_empty() {
                text.into()
            } else {
                (fixed + text).into()
            }));
        }
        fixed.push_str(text);
        if !fixed.is_empty() {
            parts.push(Part::Fixed(fixed.into()));
        }
        Ok(Self::Parts(parts.into()))
    }

    /// The reference that is the whole of the text, which therefore keeps its JSON type.
    pub fn whole(&self) -> Option<&Reference> {
        match self {
            Self::Parts(parts) if parts.len() == 1 => self.references().next(),
            _ => None,
        }
    }

    /// With `value` in place of each reference.
    pub fn filled_with(&self, value: &str) -> String {
        let parts = match self {
            Self::Fixed(text) => return text.to_string(),
            Self::Parts(parts) => parts,
        };
        parts
            .iter()
            .map(|part| if let Part::Fixed(text) = part { &**text } else { value })
            .collect()
    }

    pub fn references(&self) -> impl Iterator<Item = &Reference> {
        let parts: &[Part] = if let Self::Parts(parts) = self { parts } else { &[] };
        parts.iter().filter_map(|part| {
            if let Part::Reference(reference) = part { Some(reference) } else { None }
        })
    }
}

impl Display for Text {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fixed(text) => formatter.write_str(text),
            Self::Parts(parts) => parts.iter().try_for_each(|part| match part {
                Part::Fixed(text) => formatter.write_str(text),
                Part::Reference(reference) => reference.fmt(formatter),
            }),
        }
    }
}

impl Template {
    pub fn read(field: &Field<'_>, admitted: &[Source]) -> Result<Self, Rejection> {
        if field.is_list() {
            let items = field
                .list()?
                .map(|item| Self::read(&item, admitted))
                .collect::<Result<Box<[_]>, _>>()?;
            if !items.iter().all(Self::is_fixed) {
                return Ok(Self::List(items));
            }
            return Ok(Self::Fixed(Self::List(items).written()));
        }
        if field.is_map() {
            let entries = field.entries()?.map(|(key, value)| {
                Text::refuse_references(key, &value)?;
                Ok((key.to_owned(), Self::read(&value, admitted)?))
            });
            let entries = entries.collect::<Result<Box<[_]>, Rejection>>()?;
            if !entries.iter().all(|(_, value)| value.is_fixed()) {
                return Ok(Self::Map(entries));
            }
            return Ok(Self::Fixed(Self::Map(entries).written()));
        }
        if field.as_string().is_none() {
            return field.json().map(Self::Fixed);
        }
        Text::read(field, admitted).map(Self::from)
    }

    fn is_fixed(&self) -> bool {
        matches!(self, Self::Fixed(_))
    }

    /// As JSON, with its references left as text.
    pub fn written(&self) -> Json {
        match self {
            Self::Fixed(value) => value.clone(),
            Self::Text(text) => text.to_string().into(),
            Self::List(items) => Json::list(items.iter().map(Self::written)),
            Self::Map(entries) => {
                Json::map(entries.iter().map(|(key, value)| (key, value.written())))
            }
        }
    }

    pub fn collect_references<'a>(&'a self, found: &mut Vec<&'a Reference>) {
        match self {
            Self::Fixed(_) => {}
            Self::Text(text) => found.extend(text.references()),
            Self::List(items) => {
                for item in items {
                    item.collect_references(found);
                }
            }
            Self::Map(entries) => {
                for (_, value) in entries {
                    value.collect_references(found);
                }
            }
        }
    }
}

impl From<Text> for Template {
    fn from(text: Text) -> Self {
        match text {
            Text::Fixed(text) => Self::Fixed(String::from(text).into()),
            parts => Self::Text(parts),
        }
    }
}

fn not_allowed(reference: &Reference, admitted: &[Source]) -> Rejection {
    let why = match (admitted, reference.source) {
        ([], _) => "keys and names take no references",
        ([Source::Env], _) => "what runs, and what it may reach, takes only {{env:...}}",
        ([Source::Run], _) => "a phase's paths take only {{run:id}}",
        _ => "only `input`, `env`, `args` and `each` take secrets",
    };
    let message = format!("`{}` cannot be used here: {why}", echo(&reference.to_string()));
    let rejection =
        Rejection::new(codes::REFERENCE_NOT_ALLOWED, message).given(reference.source.word());
    reference.place.mark(rejection.admitted(admitted.iter().map(|source| source.word())))
}
