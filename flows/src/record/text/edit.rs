//! The edits that the recorder makes. Each proposes splices, and takes the first that parses to the
//! intended flow.

use std::ops::Range;

use stepwell_runner::{Rejection, codes, yaml};

use super::Written;
use super::layout::{self, Entry, back_over, dash_line, indent, line_end, line_start};

const BYTE_ORDER_MARK: &str = "\u{feff}";
const PREREQUISITE: &str = "executionPrerequisite";

/// Ranges in ascending order, each with the text that takes its place.
type Splice = Vec<(Range<usize>, String)>;

/// The text of a flow that has `steps`.
pub(in crate::record) struct FlowText {
    mark: &'static str,
    body: String,
    tree: Written,
}

impl FlowText {
    pub fn fresh(prerequisite: Option<&str>) -> Result<Self, Rejection> {
        let line =
            prerequisite.map(|text| format!("{PREREQUISITE}: {}\n", Written::Text(text.into())));
        Self::parse(&format!("{}steps: []\n", line.unwrap_or_default()))
    }

    pub fn parse(text: &str) -> Result<Self, Rejection> {
        let tree = Written::of(&yaml::parse(text)?);
        // `steps:` with nothing under it is an empty list too.
        if !matches!(tree.get("steps"), Some(Written::List(_) | Written::Bare(_)))
            || tree.get("phases").is_some()
        {
            crate::outline(text)?;
            let message =
                "the recorder appends to a flow's top-level `steps`, and this flow has `phases`";
            return Err(Rejection::new(codes::FLOW_NOT_APPENDABLE, message)
                .recovery("Record into another flow, and call that from a phase with `run`."));
        }
        let mark = if text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK } else { "" };
        Ok(Self { mark, body: text[mark.len()..].to_owned(), tree })
    }

    pub fn text(&self) -> String {
        [self.mark, &self.body].concat()
    }

    pub fn steps(&self) -> &[Written] {
        if let Some(Written::List(steps)) = self.tree.get("steps") { steps } else { &[] }
    }

    pub fn defaults(&self) -> Option<&Written> {
        self.tree.get("defaults")
    }

    pub fn with_step(&self, step: &Written) -> Result<Self, Rejection> {
        let steps = [self.steps(), std::slice::from_ref(step)].concat();
        self.edit("steps", Written::List(steps), |text, entry| {
            let Some(entry) = entry else { return Vec::new() };
            let block = |indent: &str| {
                step.item_lines().iter().map(|line| format!("{indent}{line}\n")).collect()
            };
            let insert_lines = |at: usize, lines: String| {
                (at..at, if text[..at].ends_with('\n') { lines } else { format!("\n{lines}") })
            };
            let Some(last) = entry.items.last() else {
                let Range { start, end } = entry.value;
                let brackets = if text[start..].starts_with('[') {
                    text[..start].trim_end().len()..end
                } else {
                    0..0
                };
                let below = line_end(text, brackets.end.max(entry.key_start));
                let deeper = format!("{}  ", indent(text, line_start(text, entry.key_start)));
                let inside = (start + 1..start + 1, step.to_string());
                let keeps_comments = !text[brackets.clone()].contains('#');
                let as_block = vec![(brackets, String::new()), insert_lines(below, block(&deeper))];
                return keeps_comments
                    .then_some(as_block)
                    .into_iter()
                    .chain([vec![inside]])
                    .collect();
            };
            if text[entry.value.start..].starts_with('[') {
                return vec![vec![(last.end..last.end, format!(", {step}"))]];
            }
            // A comment at the margin above the next key is about that key.
            let end = end_of(text, entry);
            let is_last = end == text.len();
            let tidy = back_over(text, end, |line| !is_last && line.starts_with('#'));
            let lines: String = block(indent(text, dash_line(text, entry.items[0].start)));
            [tidy, end].map(|at| vec![insert_lines(at, lines.clone())]).into()
        })
    }

    pub fn without_step(&self, index: usize) -> Result<Self, Rejection> {
        let mut steps = self.steps().to_vec();
        steps.remove(index);
        self.edit("steps", Written::List(steps), |text, entry| {
            let Some((entry, item)) =
                entry.and_then(|entry| Some((entry, entry.items.get(index)?)))
            else {
                return Vec::new();
            };
            let cut = |range: Range<usize>| (range, String::new());
            if text[entry.value.start..].starts_with('[') {
                let joint = index.checked_sub(1).map(|before| entry.items[before].end..item.start);
                let with_joint = joint
                    .filter(|joint| !text[joint.clone()].contains('#'))
                    .map(|joint| joint.start..item.end);
                let with_comma =
                    text[item.end..].find(',').map(|comma| item.start..item.end + comma + 1);
                let ranges = with_joint.into_iter().chain([item.clone()]).chain(with_comma);
                return ranges.map(|range| vec![cut(range)]).collect();
            }
            let end = entry
                .items
                .get(index + 1)
                .map_or_else(|| end_of(text, entry), |next| dash_line(text, next.start));
            let colon =
                text[entry.key_start..].find(':').map_or(0, |colon| entry.key_start + colon + 1);
            let brackets = (entry.items.len() == 1).then(|| (colon..colon, " []".to_owned()));
            let ends = [back_over(text, end, |line| line.trim_start().starts_with('#')), end];
            ends.map(|end| {
                brackets
                    .clone()
                    .into_iter()
                    .chain([cut(dash_line(text, item.start)..end)])
                    .collect()
            })
            .into()
        })
    }

    pub fn with_prerequisite(&self, prerequisite: &str) -> Result<Self, Rejection> {
        let value = Written::Text(prerequisite.to_owned());
        self.edit(PREREQUISITE, value.clone(), |text, entry| match entry {
            Some(entry) => {
                let end =
                    back_over(text, end_of(text, entry), |line| line.trim_start().starts_with('#'));
                let whole = (entry.key_start..end, format!("{PREREQUISITE}: {value}\n"));
                vec![vec![(entry.value.clone(), value.to_string())], vec![whole]]
            }
            None => {
                let first = layout::entries(text).first().map_or(0, |entry| entry.key_start);
                let joints =
                    [format!("\n{}", indent(text, line_start(text, first))), ", ".to_owned()];
                joints
                    .map(|joint| vec![(first..first, format!("{PREREQUISITE}: {value}{joint}"))])
                    .into()
            }
        })
    }

    fn edit(
        &self,
        key: &str,
        value: Written,
        propose: impl FnOnce(&str, Option<&Entry>) -> Vec<Splice>,
    ) -> Result<Self, Rejection> {
        // Where a lone CR ends each line, an LF in its place keeps every offset.
        let text = if self.line_break() == "\r" {
            self.body.replace('\r', "\n")
        } else {
            self.body.clone()
        };
        let entries = layout::entries(&text);
        let splices = propose(&text, entries.iter().find(|entry| entry.key == key));
        let mut others = self.tree.clone();
        others.set(key, None);
        let wanted = value.to_string();
        let is_intended = |edited: &Self| {
            let mut tree = edited.tree.clone();
            tree.set(key, None);
            tree == others && edited.tree.get(key).is_some_and(|found| found.to_string() == wanted)
        };
        splices.iter().filter_map(|splice| self.spliced(splice)).find(is_intended).ok_or_else(
            || {
                let message = format!(
                    "`{key}` cannot be edited without changing what the rest of the file means"
                );
                Rejection::new(codes::FLOW_NOT_APPENDABLE, message).field(key)
            },
        )
    }

    fn line_break(&self) -> &'static str {
        ["\r\n", "\n", "\r"].into_iter().find(|kind| self.body.contains(kind)).unwrap_or("\n")
    }

    fn spliced(&self, splice: &Splice) -> Option<Self> {
        let line_break = self.line_break();
        let (mut text, mut kept) = (self.mark.to_owned(), 0);
        for (range, new) in splice {
            text.extend([self.body.get(kept..range.start)?, &new.replace('\n', line_break)]);
            kept = range.end;
        }
        Self::parse(&(text + self.body.get(kept..)?)).ok()
    }
}

/// The start of the line that follows a key's value, or the end of the text.
fn end_of(text: &str, entry: &Entry) -> usize {
    if entry.limit >= text.len() { text.len() } else { line_start(text, entry.limit) }
}
