//! Where two backends' logs differ, apart from the words and lines that differ between runs on one.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use similar::{Algorithm, DiffTag, capture_diff_slices};

/// One backend's logs for one step: the first, and the lines of it that later ones changed.
#[derive(Default)]
pub struct Logs {
    first: Option<String>,
    varying: BTreeMap<usize, Variation>,
    /// Lines that only later runs had.
    occasional: BTreeSet<String>,
}

enum Variation {
    /// The words at these positions change, as in `took 12 ms`.
    Words(BTreeSet<usize>),
    Line,
}

impl Logs {
    pub fn add(&mut self, log: &str) {
        let Some(first) = &self.first else { return self.first = Some(log.to_owned()) };
        for (old, new) in changes(first, log) {
            let words = old.zip(new).and_then(|((_, old), (_, new))| changed_words(old, new));
            if let (Some((_, line)), None) = (new, &words) {
                self.occasional.insert(line.to_owned());
            }
            let Some((number, _)) = old else { continue };
            match (self.varying.entry(number).or_insert(Variation::Words(BTreeSet::new())), words) {
                (Variation::Words(known), Some(words)) => known.extend(words),
                (variation, _) => *variation = Variation::Line,
            }
        }
    }

    pub fn varies(&self) -> bool {
        !self.varying.is_empty() || !self.occasional.is_empty()
    }

    /// The lines that differ, each after `-` for the sandbox or `+` for Node and its number.
    /// `None` unless the step ran on both backends.
    pub fn diff(sandbox: &Self, node: &Self) -> Option<String> {
        let mut diff = String::new();
        for (left, right) in changes(sandbox.first.as_ref()?, node.first.as_ref()?) {
            let sides = [('-', left, sandbox, node), ('+', right, node, sandbox)];
            let variations =
                || sides.iter().filter_map(|(_, line, own, _)| own.varying.get(&line.as_ref()?.0));
            let word_varies = |word| {
                variations()
                    .any(|known| matches!(known, Variation::Words(at) if at.contains(&word)))
            };
            let words =
                left.zip(right).and_then(|((_, left), (_, right))| changed_words(left, right));
            let is_set_apart = variations().any(|variation| matches!(variation, Variation::Line))
                || words.is_some_and(|words| words.into_iter().all(word_varies))
                || sides.iter().all(|(_, line, _, other)| {
                    line.is_none_or(|(_, line)| other.occasional.contains(line))
                });
            if !is_set_apart {
                for (sign, line, ..) in sides.into_iter() {
                    if let Some((number, line)) = line {
                        let _ = match line.strip_suffix('\n') {
                            Some(line) => writeln!(diff, "{sign} {}: {line}", number + 1),
                            None => writeln!(diff, "{sign} {}: {line} (no line break)", number + 1),
                        };
                    }
                }
            }
        }
        Some(diff)
    }
}

/// A line and its index, or nothing where only the other log has one.
type Line<'a> = Option<(usize, &'a str)>;

/// The lines that two logs do not share, paired in order within each changed stretch.
fn changes<'a>(old: &'a str, new: &'a str) -> Vec<(Line<'a>, Line<'a>)> {
    let [old, new] = [old, new].map(|log| log.split_inclusive('\n').collect::<Vec<_>>());
    let mut pairs = Vec::new();
    for operation in capture_diff_slices(Algorithm::Myers, &old, &new) {
        let (tag, mut left, mut right) = operation.as_tag_tuple();
        while tag != DiffTag::Equal && !(left.is_empty() && right.is_empty()) {
            pairs.push((left.next().map(|at| (at, old[at])), right.next().map(|at| (at, new[at]))));
        }
    }
    pairs
}

/// The positions at which two lines' words differ, if they have as many.
fn changed_words(left: &str, right: &str) -> Option<Vec<usize>> {
    let [left, right] = [left, right].map(|line| line.split([' ', ',', '\t']).collect::<Vec<_>>());
    (left.len() == right.len())
        .then(|| (0..left.len()).filter(|&at| left[at] != right[at]).collect())
}
