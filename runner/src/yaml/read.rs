//! Builds the tree from the parser's events, without recursion and within stated limits.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use serde_saphyr::granit_parser::{ErrorKind, Event, Marker, Options, Parser, ScanError, Tag};

use super::faults;
use super::tree::{Entry, Node, Position, Shape};
use crate::Rejection;

/// The largest file that is read.
pub const MAX_BYTES: usize = 32 << 20;
/// The deepest nesting of lists and maps, counted through aliases.
pub const MAX_DEPTH: usize = 128;
/// The most keys and values in a file, counting each alias as all that it stands for.
pub const MAX_VALUES: usize = 4_000_000;
/// The most text in a file, counting each alias as all that it stands for.
pub const MAX_EXPANDED_BYTES: usize = 64 << 20;

/// Reads a UTF-8 file of at most [`MAX_BYTES`].
pub fn read_text(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > MAX_BYTES {
        return Err(io::Error::new(
            io::ErrorKind::FileTooLarge,
            format!("it is over {} MiB", MAX_BYTES >> 20),
        ));
    }
    String::from_utf8(bytes)
        .map_err(|_| io::Error::new(io::ErrorKind::InvalidData, "it is not saved as UTF-8"))
}

/// Parses one YAML document. Text with nothing but comments in it is null.
pub fn parse(text: &str) -> Result<Node, Rejection> {
    if text.len() > MAX_BYTES {
        return Err(faults::too_large("bytes", MAX_BYTES, None));
    }
    let mut options = Options::default();
    options.set_emit_comments(false);
    let mut parser =
        Parser::new_from_str_with_options(text.strip_prefix('\u{feff}').unwrap_or(text), options);
    let mut builder = Builder::default();
    while let Some(event) = parser.next_event() {
        let (event, span) = event.map_err(|error| scan_fault(&error, text))?;
        builder.take(event, position(&span.start))?;
    }
    Ok(builder.root.unwrap_or(Node {
        at: Some(Position { line: 1, column: 1 }),
        shape: Shape::Plain("".into()),
    }))
}

fn position(marker: &Marker) -> Position {
    let count = |number: usize| u32::try_from(number).unwrap_or(u32::MAX);
    Position { line: count(marker.line()), column: count(marker.col() + 1) }
}

fn scan_fault(error: &ScanError, text: &str) -> Rejection {
    let at = position(error.marker());
    match error.kind() {
        ErrorKind::RecursionLimitExceeded => faults::too_deep(at),
        _ => faults::with_likely_cause(faults::syntax(&error.info(), at), text, at),
    }
}

/// What a value costs once its aliases are expanded.
#[derive(Clone, Copy, Default)]
struct Weight {
    values: usize,
    bytes: usize,
}

/// A list or map whose end has not been seen. A map's keys and values alternate in `children`.
struct Open {
    at: Position,
    anchor: usize,
    is_map: bool,
    first_child: usize,
    spent_before: Weight,
    height: usize,
}

#[derive(Default)]
struct Builder {
    open: Vec<Open>,
    children: Vec<Node>,
    anchors: HashMap<usize, (Node, Weight, usize)>,
    spent: Weight,
    root: Option<Node>,
}

impl Builder {
    fn take(&mut self, event: Event<'_>, at: Position) -> Result<(), Rejection> {
        match event {
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                let text = if style.is_omitted() { "" } else { &*value };
                let shape = match tag_is_text(tag.as_deref(), at)?.unwrap_or(!style.is_plain()) {
                    true => Shape::Quoted(text.into()),
                    false => Shape::Plain(text.into()),
                };
                let weight = Weight { values: 1, bytes: text.len() };
                self.spend(weight, at)?;
                self.finish(Node { at: Some(at), shape }, anchor_id, weight, 0)
            }
            Event::SequenceStart { anchor_id, tag, .. } => {
                self.start(false, anchor_id, tag.as_deref(), at)
            }
            Event::MappingStart { anchor_id, tag, .. } => {
                self.start(true, anchor_id, tag.as_deref(), at)
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => self.end(),
            Event::Alias { anchor_id, .. } => {
                let Some((node, weight, height)) = self.anchors.get(&anchor_id).cloned() else {
                    return Err(faults::syntax(
                        "an alias stands inside the value that it names",
                        at,
                    ));
                };
                if self.open.len() + height > MAX_DEPTH {
                    return Err(faults::too_deep(at));
                }
                self.spend(weight, at)?;
                self.finish(Node { at: Some(at), ..node }, 0, weight, height)
            }
            _ => Ok(()),
        }
    }

    fn spend(&mut self, weight: Weight, at: Position) -> Result<(), Rejection> {
        self.spent.values += weight.values;
        self.spent.bytes += weight.bytes;
        if self.spent.values > MAX_VALUES {
            return Err(faults::too_large(
                "values, with its aliases expanded",
                MAX_VALUES,
                Some(at),
            ));
        }
        if self.spent.bytes > MAX_EXPANDED_BYTES {
            return Err(faults::too_large(
                "bytes, with its aliases expanded",
                MAX_EXPANDED_BYTES,
                Some(at),
            ));
        }
        Ok(())
    }

    fn start(
        &mut self,
        is_map: bool,
        anchor: usize,
        tag: Option<&Tag>,
        at: Position,
    ) -> Result<(), Rejection> {
        tag_is_text(tag, at)?;
        if self.open.len() == MAX_DEPTH {
            return Err(faults::too_deep(at));
        }
        self.open.push(Open {
            at,
            anchor,
            is_map,
            first_child: self.children.len(),
            spent_before: self.spent,
            height: 0,
        });
        self.spend(Weight { values: 1, bytes: 0 }, at)
    }

    fn end(&mut self) -> Result<(), Rejection> {
        let Some(open) = self.open.pop() else { return Ok(()) };
        let children = self.children.drain(open.first_child..);
        let shape = if open.is_map {
            Shape::Map(entries(children)?)
        } else {
            Shape::List(children.collect())
        };
        let weight = Weight {
            values: self.spent.values - open.spent_before.values,
            bytes: self.spent.bytes - open.spent_before.bytes,
        };
        self.finish(Node { at: Some(open.at), shape }, open.anchor, weight, open.height + 1)
    }

    fn finish(
        &mut self,
        node: Node,
        anchor: usize,
        weight: Weight,
        height: usize,
    ) -> Result<(), Rejection> {
        if anchor != 0 {
            self.anchors.insert(anchor, (node.clone(), weight, height));
        }
        match self.open.last_mut() {
            Some(parent) => {
                parent.height = parent.height.max(height);
                self.children.push(node);
            }
            // A stray `---` before or after the document starts an empty one, which says nothing.
            None if matches!(&node.shape, Shape::Plain(text) if text.is_empty()) => {}
            None if self.root.is_none() => self.root = Some(node),
            None => return Err(faults::second_document(node.at)),
        }
        Ok(())
    }
}

/// Whether a tag makes its scalar text. `None` leaves that to the scalar's quotes.
fn tag_is_text(tag: Option<&Tag>, at: Position) -> Result<Option<bool>, Rejection> {
    match tag.map(Tag::core_suffix) {
        None => Ok(None),
        Some(Some(suffix)) => Ok(Some(suffix == "str")),
        Some(None) => Err(faults::syntax(
            "tags are not supported; put a value that starts with `!` in quotes",
            at,
        )),
    }
}

/// Pairs keys with values. A key written in the map wins over a merged one, and an earlier merge
/// over a later.
fn entries(mut children: impl Iterator<Item = Node>) -> Result<Arc<[Entry]>, Rejection> {
    let mut own = Vec::new();
    let mut merges = Vec::new();
    while let (Some(key), Some(value)) = (children.next(), children.next()) {
        match key.shape {
            Shape::Plain(text) if &*text == "<<" => merges.push((own.len(), value)),
            Shape::Plain(text) | Shape::Quoted(text) => {
                own.push(Entry { key: text, key_at: key.at, value })
            }
            Shape::List(_) | Shape::Map(_) => return Err(faults::complex_key(key.at)),
        }
    }
    if let Some(repeated) = first_repeat(&own) {
        return Err(faults::duplicate_key(&repeated.key, repeated.key_at));
    }
    if merges.is_empty() {
        return Ok(own.into());
    }
    let mut seen: HashSet<&str> = own.iter().map(|entry| &*entry.key).collect();
    let (mut all, mut copied) = (Vec::new(), 0);
    for (place, merge) in &merges {
        all.extend_from_slice(&own[copied..*place]);
        copied = *place;
        let sources: &[Node] = match &merge.shape {
            Shape::List(sources) => sources,
            _ => std::slice::from_ref(merge),
        };
        for source in sources {
            let Shape::Map(merged) = &source.shape else {
                return Err(faults::bad_merge(source.at));
            };
            all.extend(merged.iter().filter(|entry| seen.insert(&entry.key)).cloned());
        }
    }
    all.extend_from_slice(&own[copied..]);
    Ok(all.into())
}

fn first_repeat(entries: &[Entry]) -> Option<&Entry> {
    // Nearly every map is a step with a few keys, for which a set would cost more than it saves.
    if entries.len() <= 8 {
        let repeats = |(index, entry): &(usize, &Entry)| {
            entries[..*index].iter().any(|other| other.key == entry.key)
        };
        return entries.iter().enumerate().find(repeats).map(|(_, entry)| entry);
    }
    let mut seen = HashSet::with_capacity(entries.len());
    entries.iter().find(|entry| !seen.insert(&*entry.key))
}
