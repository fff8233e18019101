//! The spelling of one reference.

use std::fmt::{self, Display, Write};

use stepwell_runner::{Json, Object, Rejection, codes, did_you_mean, echo};

use crate::place::Place;

/// Where a reference's value comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Source {
    Output,
    Input,
    Env,
    Secret,
    /// The saved run of a flow with phases. It has only `id`.
    Run,
    /// The item of the innermost `each`.
    Item,
}

impl Source {
    pub const ALL: &[Self] =
        &[Self::Output, Self::Input, Self::Env, Self::Secret, Self::Run, Self::Item];
    /// For fields that are shown or compared, which a secret must stay out of.
    pub const PUBLIC: &[Self] = &[Self::Output, Self::Input, Self::Env, Self::Run, Self::Item];
    /// For fields that decide what runs and what it may reach, which no script or caller may steer.
    pub const HOST: &[Self] = &[Self::Env];

    pub fn word(self) -> &'static str {
        match self {
            Self::Output => "output",
            Self::Input => "input",
            Self::Env => "env",
            Self::Secret => "secret",
            Self::Run => "run",
            Self::Item => "item",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Key {
    Name(Box<str>),
    Index(usize),
}

#[derive(Clone, Debug)]
pub(crate) struct Reference {
    pub source: Source,
    /// For a variable or a secret, one name. Empty for the whole document or input.
    pub path: Box<[Key]>,
    /// What a variable that is unset or empty stands for.
    pub default: Option<Box<str>>,
    pub place: Place,
}

impl Reference {
    /// The name of a variable or a secret.
    pub fn name(&self) -> &str {
        match self.path.first() {
            Some(Key::Name(name)) => name,
            _ => "",
        }
    }
}

impl Display for Reference {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let default =
            self.default.as_ref().map(|default| format!(":-{default}")).unwrap_or_default();
        write!(formatter, "{{{{{}:{}{default}}}}}", self.source.word(), spell(&self.path))
    }
}

/// A reference that has been read, and the text after it.
pub(super) struct Scanned<'a> {
    pub source: Source,
    pub path: Box<[Key]>,
    pub default: Option<&'a str>,
    pub rest: &'a str,
}

/// Reads what follows `{{`. `None` means that it is ordinary text, such as another language's
/// template.
pub(super) fn scan(text: &str) -> Result<Option<Scanned<'_>>, Rejection> {
    let start = text.trim_start_matches(' ');
    let (word, after) =
        start.split_at(start.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(start.len()));
    let Some(body) = after.trim_start_matches(' ').strip_prefix(':') else {
        return in_another_spelling(start).map_or(Ok(None), Err);
    };
    let Some(&source) = Source::ALL.iter().find(|source| source.word() == word) else {
        let words: Vec<_> = Source::ALL.iter().map(|source| source.word()).collect();
        return match did_you_mean(word, &words) {
            Some(_) => Err(Rejection::not_among(
                codes::REFERENCE_INVALID,
                "kind of reference",
                word,
                &words,
            )),
            None => Ok(None),
        };
    };
    let body = body.trim_start_matches(' ');
    let (read, form) = match source {
        Source::Output | Source::Input | Source::Item => (read_path(body), "a.b[0][\"c.d\"]"),
        Source::Env | Source::Secret => (read_name(body), "NAME"),
        Source::Run => (read_name(body).filter(|(path, _)| spell(path) == "id"), "id"),
    };
    let scanned = read.and_then(|(path, rest)| {
        let (default, rest) = read_end(rest, source)?;
        Some(Scanned { source, path: path.into(), default, rest })
    });
    match scanned {
        Some(scanned) => Ok(Some(scanned)),
        None => {
            let shown = echo(&text[..text.find("}}").map_or(text.len(), |end| end + 2)]);
            let form = format!("{{{{{word}:{form}}}}}");
            let message = format!("`{{{{{shown}` is not a reference of the form {form}");
            Err(Rejection::new(codes::REFERENCE_INVALID, message).constraint(form))
        }
    }
}

/// Other tools write `{{ secrets.TOKEN }}`. Left as text, it would turn a `when` off, or be sent in
/// the secret's place.
fn in_another_spelling(text: &str) -> Option<Rejection> {
    let named = text.strip_prefix("process.").unwrap_or(text);
    let (word, after) = named.split_at(named.find(|c: char| !c.is_ascii_alphabetic())?);
    let singular = word.strip_suffix('s').unwrap_or(word);
    let source = Source::ALL.iter().find(|source| source.word().eq_ignore_ascii_case(singular))?;
    let path = after.strip_prefix('.').or(after.starts_with('[').then_some(after))?;
    let (path, rest) = path.split_at(path.find(['{', '}'])?);
    if !rest.starts_with("}}") || (*source == Source::Run && path.trim_end() != "id") {
        return None;
    }
    let written = echo(&text[..text.len() - rest.len()]);
    let meant = format!("{{{{{}:{}}}}}", source.word(), echo(path.trim_end()));
    let message = format!("`{{{{{}}}}}` is not a reference; write `{meant}`", written.trim_end());
    let mut rejection = Rejection::new(codes::REFERENCE_INVALID, message).recovery(format!(
        "Write {meant}. To keep the text as it is, write its two braces as {{{{\"{{{{\"}}}}."
    ));
    rejection.detail.suggestion = Some(meant);
    Some(rejection)
}

/// A variable's `:-default`, if it has one, and the text after the closing braces.
fn read_end(text: &str, source: Source) -> Option<(Option<&str>, &str)> {
    match text.strip_prefix(":-").filter(|_| source == Source::Env) {
        Some(after) => {
            let (default, rest) = after.split_once("}}")?;
            // A reference within a default would stay unresolved.
            (!default.contains("{{")).then_some((Some(default.trim_end_matches(' ')), rest))
        }
        None => Some((None, text.trim_start_matches(' ').strip_prefix("}}")?)),
    }
}

fn read_name(text: &str) -> Option<(Vec<Key>, &str)> {
    let (name, rest) = text.split_at(
        text.find(|c: char| !c.is_ascii_alphanumeric() && !matches!(c, '_' | '-' | '.'))?,
    );
    (!name.is_empty()).then(|| (vec![Key::Name(name.into())], rest))
}

fn read_path(mut text: &str) -> Option<(Vec<Key>, &str)> {
    let mut path = Vec::new();
    loop {
        if let Some(inside) = text.strip_prefix('[') {
            let (key, rest) = read_bracket(inside)?;
            path.push(key);
            text = rest;
        } else if text.trim_start_matches(' ').starts_with("}}") {
            return Some((path, text));
        } else {
            let from = if path.is_empty() { text } else { text.strip_prefix('.')? };
            let (name, rest) = from.split_at(from.find(ends_a_name)?);
            let name = Some(name.trim_end_matches(' ')).filter(|name| !name.is_empty())?;
            path.push(Key::Name(name.into()));
            text = rest;
        }
    }
}

fn read_bracket(text: &str) -> Option<(Key, &str)> {
    if text.starts_with('"') {
        let mut strings = serde_json::Deserializer::from_str(text).into_iter::<String>();
        let name = strings.next()?.ok()?;
        return Some((Key::Name(name.into()), text[strings.byte_offset()..].strip_prefix(']')?));
    }
    let (digits, rest) = text.split_once(']')?;
    Some((Key::Index(digits.parse().ok()?), rest))
}

fn ends_a_name(character: char) -> bool {
    matches!(character, '.' | '[' | ']' | '{' | '}') || character.is_control()
}

/// A path in the form that [`scan`] reads back.
pub(crate) fn spell(path: &[Key]) -> String {
    let mut text = String::new();
    for key in path {
        match key {
            Key::Index(index) => _ = write!(text, "[{index}]"),
            Key::Name(name)
                if name.is_empty() || name.contains(ends_a_name) || name.contains(' ') =>
            {
                _ = write!(text, "[{}]", Json::from(&**name));
            }
            Key::Name(name) => text.extend([if text.is_empty() { "" } else { "." }, name]),
        }
    }
    text
}

/// Up to `max` of the references that a document can answer, shallowest first. A list shows its
/// first item.
pub fn reference_paths(document: &Object, max: usize) -> Vec<String> {
    fn named<'a>(map: &'a Object, parent: &[Key]) -> impl Iterator<Item = (Vec<Key>, &'a Json)> {
        map.iter()
            .map(move |(key, value)| ([parent, &[Key::Name(key.as_str().into())]].concat(), value))
    }
    let mut found: Vec<_> = named(document, &[]).take(max).collect();
    let mut next = 0;
    while let Some((path, value)) = found.get(next).cloned() {
        let room = max - found.len();
        if let Some(map) = value.as_map() {
            found.extend(named(map, &path).take(room));
        } else if let Some([first, ..]) = value.as_list()
            && room > 0
        {
            found.push(([&path[..], &[Key::Index(0)]].concat(), first));
        }
        next += 1;
    }
    found.iter().map(|(path, _)| format!("{{{{output:{}}}}}", spell(path))).collect()
}
