//! The value, and its parts.

use std::ops::{Index, Range};
use std::sync::{Arc, LazyLock, OnceLock};

use indexmap::IndexMap;

use super::tokens::{Tokens, is_integer, unquote};

/// A JSON value, held as compact text. A clone shares the text, and so does each part of it.
///
/// Two are equal as they are to a script: `3` is `3.0`, and the order of keys does not count.
#[derive(Clone)]
pub struct Json(Arc<Held>);

/// The keys and values of an object, in the order written.
pub type Object = IndexMap<String, Json>;

struct Held {
    source: Arc<str>,
    range: Range<usize>,
    shape: OnceLock<Shape>,
}

/// The outermost level of a [`Json`].
#[derive(Debug)]
#[allow(missing_docs, reason = "the variants are those of JSON")]
pub enum Shape {
    Null,
    Bool(bool),
    /// Its digits are [`Json::as_json`].
    Number,
    Text(String),
    List(Vec<Json>),
    Map(Box<Object>),
}

impl Json {
    /// `text` must be valid JSON.
    pub(crate) fn from_compact(text: impl Into<Arc<str>>) -> Self {
        let source = text.into();
        Self(Arc::new(Held { range: 0..source.len(), source, shape: OnceLock::new() }))
    }

    /// `null`.
    pub fn null() -> &'static Self {
        static NULL: LazyLock<Json> = LazyLock::new(|| Json::from_compact("null"));
        &NULL
    }

    /// `{}`.
    pub fn empty_map() -> Self {
        static EMPTY: LazyLock<Json> = LazyLock::new(|| Json::from_compact("{}"));
        EMPTY.clone()
    }

    /// Its JSON text.
    pub fn as_json(&self) -> &str {
        &self.0.source[self.0.range.clone()]
    }

    /// Its outermost level, which is read once and then kept.
    pub fn shape(&self) -> &Shape {
        self.0.shape.get_or_init(|| match self.as_json().as_bytes()[0] {
            b'n' => Shape::Null,
            b't' => Shape::Bool(true),
            b'f' => Shape::Bool(false),
            b'"' => Shape::Text(unquote(self.as_json()).into_owned()),
            b'[' => Shape::List(self.members().map(|range| self.part(range)).collect()),
            b'{' => Shape::Map(Box::new(self.entries().collect())),
            _ => Shape::Number,
        })
    }

    /// The keys and values of an object, read as they are asked for and not kept. Any other value
    /// has none.
    pub fn entries(&self) -> impl Iterator<Item = (String, Self)> {
        let mut members = self.members().take_while(|_| self.is_map());
        std::iter::from_fn(move || {
            let key = unquote(&self.as_json()[members.next()?]).into_owned();
            Some((key, self.part(members.next()?)))
        })
    }

    /// How many keys and values it has at every depth, counting itself.
    pub fn count_parts(&self) -> usize {
        Tokens::new(self.as_json()).filter(|token| !matches!(*token, "," | ":" | "]" | "}")).count()
    }

    fn members(&self) -> impl Iterator<Item = Range<usize>> {
        let mut tokens = Tokens::new(self.as_json());
        tokens.next();
        std::iter::from_fn(move || tokens.skip_member())
    }

    fn part(&self, range: Range<usize>) -> Self {
        let start = self.0.range.start;
        let range = start + range.start..start + range.end;
        Self(Arc::new(Held { source: self.0.source.clone(), range, shape: OnceLock::new() }))
    }

    /// Whether it is `null`.
    pub fn is_null(&self) -> bool {
        self.as_json() == "null"
    }

    /// Whether it is an object.
    pub fn is_map(&self) -> bool {
        self.as_json().starts_with('{')
    }

    /// Whether it is a list.
    pub fn is_list(&self) -> bool {
        self.as_json().starts_with('[')
    }

    /// Its keys and values, if it is an object.
    pub fn as_map(&self) -> Option<&Object> {
        if let Some(Shape::Map(map)) = self.is_map().then(|| self.shape()) {
            Some(map)
        } else {
            None
        }
    }

    /// Its items, if it is a list.
    pub fn as_list(&self) -> Option<&[Self]> {
        if let Some(Shape::List(items)) = self.is_list().then(|| self.shape()) {
            Some(items)
        } else {
            None
        }
    }

    /// Its text, if it is a string.
    pub fn as_str(&self) -> Option<&str> {
        let is_text = self.as_json().starts_with('"');
        if let Some(Shape::Text(text)) = is_text.then(|| self.shape()) { Some(text) } else { None }
    }

    /// Its value, if it is `true` or `false`.
    pub fn as_bool(&self) -> Option<bool> {
        self.as_json().parse().ok()
    }

    /// The nearest double, if it is a number.
    pub fn as_f64(&self) -> Option<f64> {
        self.as_json().parse().ok()
    }

    /// Its value, if it is written as a whole number that fits.
    pub fn as_u64(&self) -> Option<u64> {
        self.as_json().parse().ok()
    }

    /// The value of a key, if it is an object that has one.
    pub fn get(&self, key: &str) -> Option<&Self> {
        self.as_map()?.get(key)
    }

    /// The order of two numbers. Integers are compared by their digits, however long they are.
    pub fn compare_numbers(&self, other: &Self) -> Option<std::cmp::Ordering> {
        let (left, right) = (self.as_f64()?, other.as_f64()?);
        if left != right || left.abs() < (1_u64 << f64::MANTISSA_DIGITS) as f64 {
            return left.partial_cmp(&right);
        }
        // Both are whole, and round to one double.
        let digits = |number: &Self| match number.as_json() {
            written if is_integer(written) => written.to_owned(),
            _ => left.to_string(),
        };
        let (own, others) = (digits(self), digits(other));
        let order = (own.len(), &own).cmp(&(others.len(), &others));
        Some(if left < 0.0 { order.reverse() } else { order })
    }
}

impl PartialEq for Json {
    fn eq(&self, other: &Self) -> bool {
        if self.as_json() == other.as_json() {
            return true;
        }
        if self.is_map() && other.is_map() {
            return self.as_map() == other.as_map();
        }
        if self.is_list() && other.is_list() {
            return self.as_list() == other.as_list();
        }
        self.compare_numbers(other).is_some_and(std::cmp::Ordering::is_eq)
    }
}

/// What is not there is `null`.
impl Index<&str> for Json {
    type Output = Self;

    fn index(&self, key: &str) -> &Self {
        self.get(key).unwrap_or(Self::null())
    }
}

/// What is not there is `null`.
impl Index<usize> for Json {
    type Output = Self;

    fn index(&self, index: usize) -> &Self {
        self.as_list().and_then(|items| items.get(index)).unwrap_or(Self::null())
    }
}
