//! Where the top-level keys of a flow, and the items of their lists, stand in its text.

use std::ops::Range;

use serde_saphyr::granit_parser::{Event, Options, Parser};

/// One top-level key. Offsets are in bytes.
pub(super) struct Entry {
    pub key: String,
    pub key_start: usize,
    /// Its end is exact only for a scalar or something in brackets.
    pub value: Range<usize>,
    pub items: Vec<Range<usize>>,
    /// The start of the next key, or the end of the document.
    pub limit: usize,
}

/// Reads text that is known to be a YAML map. Nothing here is trusted: each edit is checked by
/// parsing it again.
pub(super) fn entries(text: &str) -> Vec<Entry> {
    let mut options = Options::default();
    options.set_emit_comments(false);
    let mut parser = Parser::new_from_str_with_options(text, options);
    let mut entries: Vec<Entry> = Vec::new();
    let mut starts = Vec::new();
    let mut wants_value = false;
    while let Some(Ok((event, span))) = parser.next_event() {
        let at = span.byte_range().unwrap_or(text.len()..text.len());
        let (node, name) = match event {
            Event::SequenceStart { .. } | Event::MappingStart { .. } => {
                starts.push(at.start);
                continue;
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                (starts.pop().unwrap_or(0)..at.end, String::new())
            }
            Event::Scalar { value, .. } if starts.len() == 1 => (at, value.to_string()),
            Event::Scalar { .. } | Event::Alias { .. } => (at, String::new()),
            _ => continue,
        };
        match (starts.len(), entries.last_mut()) {
            (0, Some(last)) => last.limit = node.end,
            (1, Some(last)) if wants_value => (last.value, wants_value) = (node, false),
            (1, last) => {
                if let Some(last) = last {
                    last.limit = node.start;
                }
                let (key_start, limit) = (node.start, text.len());
                entries.push(Entry { key: name, key_start, value: node, items: Vec::new(), limit });
                wants_value = true;
            }
            (2, Some(last)) => last.items.push(node),
            _ => {}
        }
    }
    entries
}

pub(super) fn line_start(text: &str, at: usize) -> usize {
    text[..at].rfind('\n').map_or(0, |end| end + 1)
}

pub(super) fn line_end(text: &str, at: usize) -> usize {
    text[at..].find('\n').map_or(text.len(), |end| at + end + 1)
}

/// The spaces that begin the line at `start`.
pub(super) fn indent(text: &str, start: usize) -> &str {
    let line = &text[start..];
    &line[..line.len() - line.trim_start_matches(' ').len()]
}

/// The start of the line that holds the dash of the item at `at`.
pub(super) fn dash_line(text: &str, at: usize) -> usize {
    let mut start = line_start(text, at);
    while start > 0 && !text[start..].trim_start_matches(' ').starts_with('-') {
        start = line_start(text, start - 1);
    }
    start
}

/// Steps back from `end` over whole lines that are blank, or that `is_aside` picks.
pub(super) fn back_over(text: &str, end: usize, is_aside: impl Fn(&str) -> bool) -> usize {
    let lines = text[..end].split_inclusive('\n').rev();
    end - lines
        .take_while(|line| line.trim().is_empty() || is_aside(line))
        .map(str::len)
        .sum::<usize>()
}
