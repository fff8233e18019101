//! Reads typed values out of the tree, and says where and why when one is wrong.

use std::fmt::Write;
use std::ops::RangeInclusive;

use super::tree::{Entry, Node, Position, Shape, Typed, typed};
use crate::detail::MAX_LONG_ECHO;
use crate::{Json, Rejection, codes, echo};

/// A value and the path that leads to it. The path is a chain of borrows, spelled out only when it
/// is asked for.
#[derive(Clone, Copy)]
pub struct Field<'a> {
    node: &'a Node,
    parent: Option<&'a Field<'a>>,
    segment: Segment<'a>,
}

#[derive(Clone, Copy)]
enum Segment<'a> {
    Root,
    Key(&'a Entry),
    Index(usize),
}

/// A map whose keys are all admitted ones.
#[derive(Clone, Copy)]
pub struct Fields<'a> {
    owner: &'a Field<'a>,
    entries: &'a [Entry],
}

impl<'a> Field<'a> {
    /// The whole document.
    pub fn root(node: &'a Node) -> Self {
        Self { node, parent: None, segment: Segment::Root }
    }

    /// The value itself.
    pub fn node(&self) -> &'a Node {
        self.node
    }

    /// Where the value starts.
    pub fn position(&self) -> Option<Position> {
        self.node.at
    }

    /// Such as `steps[0].script.timeout`. The root's is empty, and one too long to show is cut.
    pub fn path(&self) -> String {
        let mut path = self.parent.map(Field::path).unwrap_or_default();
        match self.segment {
            Segment::Root => {}
            _ if path.len() > MAX_LONG_ECHO => {}
            Segment::Key(entry) => {
                let key = &entry.key[..entry.key.ceil_char_boundary(MAX_LONG_ECHO + 1)];
                path.extend([if path.is_empty() { "" } else { "." }, key]);
            }
            Segment::Index(index) => _ = write!(path, "[{index}]"),
        }
        path
    }

    /// Adds this field's path, line and column.
    pub fn place(&self, rejection: Rejection) -> Rejection {
        rejection.within(self.path()).at(self.node.at)
    }

    /// As [`place`](Self::place), but points at the key.
    pub fn place_key(&self, rejection: Rejection) -> Rejection {
        match self.segment {
            Segment::Key(entry) => self.place(rejection).at(entry.key_at),
            _ => self.place(rejection),
        }
    }

    /// The value is not `wanted`, which is a noun phrase such as `a list`.
    pub fn must_be(&self, wanted: &str) -> Rejection {
        let subject = match self.segment {
            Segment::Root => "the document".to_owned(),
            _ => format!("`{}`", echo(&self.path())),
        };
        let (found, given) = match &self.node.shape {
            Shape::List(_) => ("a list".to_owned(), None),
            Shape::Map(_) => ("a map".to_owned(), None),
            Shape::Plain(text) if text.is_empty() => ("empty".to_owned(), None),
            // A file of another kind parses as one long scalar, and may be private.
            _ if self.parent.is_none() => ("a single value".to_owned(), None),
            Shape::Plain(text) => {
                (format!("`{}`", echo(text)), Some(self.json().unwrap_or_else(|_| (**text).into())))
            }
            Shape::Quoted(text) => (format!("the text \"{}\"", echo(text)), Some((**text).into())),
        };
        let rejection = Rejection::new(
            codes::INVALID_VALUE,
            format!("{subject} must be {wanted}, not {found}"),
        );
        let rejection = self.place(rejection.constraint(wanted));
        given.into_iter().fold(rejection, Rejection::given)
    }

    /// Whether it is left empty, or is `null` or `~`.
    pub fn is_null(&self) -> bool {
        self.typed() == Some(Typed::Null)
    }

    /// Whether it is a list.
    pub fn is_list(&self) -> bool {
        matches!(self.node.shape, Shape::List(_))
    }

    /// Whether it is a map.
    pub fn is_map(&self) -> bool {
        matches!(self.node.shape, Shape::Map(_))
    }

    /// The text, if YAML reads the value as text and not as a number, a boolean or null.
    pub fn as_string(&self) -> Option<&'a str> {
        match &self.node.shape {
            Shape::Quoted(text) => Some(text),
            Shape::Plain(text) if typed(text) == Typed::Text => Some(text),
            _ => None,
        }
    }

    /// Any scalar, as it was typed: `3.10`, `0080` and `no` stay so.
    pub fn text(&self) -> Result<&'a str, Rejection> {
        match &self.node.shape {
            Shape::Plain(text) | Shape::Quoted(text) => Ok(text),
            Shape::List(_) | Shape::Map(_) => Err(self.must_be("text")),
        }
    }

    /// `true` or `false`.
    pub fn bool(&self) -> Result<bool, Rejection> {
        match self.typed() {
            Some(Typed::Bool(value)) => Ok(value),
            _ => Err(self.must_be("true or false")),
        }
    }

    /// A whole number in the range.
    pub fn whole(&self, range: RangeInclusive<u64>) -> Result<u64, Rejection> {
        let number = match self.typed() {
            Some(Typed::Number(number)) => number.as_u64().or_else(|| {
                // JSON does not tell `30000.0` from `30000`.
                number
                    .as_f64()
                    .filter(|float| float.fract() == 0.0 && *float >= 0.0)
                    .map(|float| float as u64)
            }),
            _ => None,
        };
        number.filter(|number| range.contains(number)).ok_or_else(|| match *range.end() {
            u64::MAX => self.must_be(&format!("a whole number, from {}", range.start())),
            end => {
                self.must_be(&format!("a whole number from {} to {end}", range.start())).max(end)
            }
        })
    }

    /// The place of the value among `admitted`.
    pub fn one_of(&self, admitted: &[&str]) -> Result<usize, Rejection> {
        let text = self.text().map_err(|rejection| rejection.admitted(admitted))?;
        let found = admitted.iter().position(|word| *word == text);
        found.ok_or_else(|| {
            self.place(Rejection::not_among(codes::INVALID_VALUE, "value", text, admitted))
        })
    }

    /// The items of a list. Null is an empty one.
    pub fn list(&'a self) -> Result<impl ExactSizeIterator<Item = Field<'a>> + 'a, Rejection> {
        let items: &[Node] = match &self.node.shape {
            Shape::List(items) => items,
            _ if self.is_null() => &[],
            _ => return Err(self.must_be("a list")),
        };
        Ok(items.iter().enumerate().map(|(index, node)| Field {
            node,
            parent: Some(self),
            segment: Segment::Index(index),
        }))
    }

    /// The keys and values of a map that may have any keys. Null is an empty one.
    pub fn entries(
        &'a self,
    ) -> Result<impl ExactSizeIterator<Item = (&'a str, Field<'a>)> + 'a, Rejection> {
        Ok(self.map()?.iter().map(|entry| (&*entry.key, self.child(entry))))
    }

    /// A map that has no key but the admitted ones. Null is an empty one.
    pub fn fields(&'a self, admitted: &[&str]) -> Result<Fields<'a>, Rejection> {
        self.fields_beside(admitted, |_| false)
    }

    /// As [`fields`](Self::fields), but any key that begins with `x-` is let through too.
    pub fn fields_and_extensions(&'a self, admitted: &[&str]) -> Result<Fields<'a>, Rejection> {
        self.fields_beside(admitted, |key| key.starts_with("x-"))
    }

    fn fields_beside(
        &'a self,
        admitted: &[&str],
        is_ignored: fn(&str) -> bool,
    ) -> Result<Fields<'a>, Rejection> {
        let entries = self.map()?;
        match entries
            .iter()
            .find(|entry| !admitted.contains(&&*entry.key) && !is_ignored(&entry.key))
        {
            Some(entry) => Err(self.child(entry).place_key(Rejection::not_among(
                codes::UNKNOWN_FIELD,
                "key",
                &entry.key,
                admitted,
            ))),
            None => Ok(Fields { owner: self, entries }),
        }
    }

    /// The value as JSON, under YAML 1.2's core schema: `no` is text, and `0080` is 80.
    pub fn json(&self) -> Result<Json, Rejection> {
        Ok(match &self.node.shape {
            Shape::Quoted(text) => (**text).into(),
            Shape::Plain(text) => match typed(text) {
                Typed::Null => Json::null().clone(),
                Typed::Bool(value) => value.into(),
                Typed::Number(number) => number,
                Typed::Text => (**text).into(),
                Typed::Unrepresentable => {
                    let message =
                        format!("`{}` reads as a number that JSON cannot hold", echo(text));
                    let rejection =
                        Rejection::new(codes::INVALID_VALUE, message).constraint("a JSON value");
                    return Err(self.place(
                        rejection.given(&**text).recovery("Put it in quotes to pass it as text."),
                    ));
                }
            },
            Shape::List(_) => {
                Json::list(self.list()?.map(|item| item.json()).collect::<Result<Vec<_>, _>>()?)
            }
            Shape::Map(_) => {
                let entries = self.entries()?.map(|(key, value)| Ok((key, value.json()?)));
                Json::map(entries.collect::<Result<Vec<_>, Rejection>>()?)
            }
        })
    }

    fn typed(&self) -> Option<Typed> {
        match &self.node.shape {
            Shape::Plain(text) => Some(typed(text)),
            _ => None,
        }
    }

    fn map(&self) -> Result<&'a [Entry], Rejection> {
        match &self.node.shape {
            Shape::Map(entries) => Ok(entries),
            _ if self.is_null() => Ok(&[]),
            _ => Err(self.must_be("a map")),
        }
    }

    fn child(&'a self, entry: &'a Entry) -> Field<'a> {
        Field { node: &entry.value, parent: Some(self), segment: Segment::Key(entry) }
    }
}

impl<'a> Fields<'a> {
    /// The value of a key, unless it is absent or null.
    pub fn get(&self, key: &str) -> Option<Field<'a>> {
        self.written(key).filter(|field| !field.is_null())
    }

    /// The value of a key, even if it is null.
    pub fn written(&self, key: &str) -> Option<Field<'a>> {
        self.entries.iter().find(|entry| &*entry.key == key).map(|entry| self.owner.child(entry))
    }

    /// The value of a key that must be written. Null is left for its reader to judge.
    pub fn require(&self, key: &str) -> Result<Field<'a>, Rejection> {
        self.written(key).ok_or_else(|| {
            self.owner.place(
                Rejection::new(codes::MISSING_FIELD, format!("the key `{key}` is missing"))
                    .field(key),
            )
        })
    }
}
