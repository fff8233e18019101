//! A set of texts, each with the mask that replaces it, and the search for them.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use aho_corasick::{AhoCorasick, AhoCorasickKind};

use super::overlap::repeats_of_start;

/// How much of either end of a secret gives it away.
const TELLING_END: usize = 16;
/// A longer form is found by this much of its start, which keeps the automaton small however long
/// the secret is.
const LONG_START: usize = 64;

/// How much of a text must be there for it to be masked.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Needs {
    All,
    LongStart,
    EitherEnd,
}

pub(super) struct Patterns {
    /// Sorted by their text.
    patterns: Vec<Pattern>,
    /// What the automaton looks for, in its order.
    anchors: Vec<Anchor>,
    pub(super) longest: usize,
    begins_one: [bool; 256],
    /// `None` if the patterns are too many to search for, in which case nothing may be shown.
    automaton: Option<AhoCorasick>,
}

struct Pattern {
    text: String,
    mask: Arc<str>,
}

/// One end of a pattern. A match of it is extended over as much of the rest as is there.
struct Anchor {
    pattern: usize,
    is_tail: bool,
    /// How the pattern overlaps itself, read from this end.
    repeats: OnceLock<Box<[usize]>>,
}

impl Anchor {
    fn new(pattern: usize, is_tail: bool) -> Self {
        Self { pattern, is_tail, repeats: OnceLock::new() }
    }

    /// How much of `whole` is known to be there for a hit that lies `shift` bytes into an earlier
    /// match, which is `matched` long.
    fn known(&self, whole: &str, shift: usize, matched: usize) -> usize {
        if shift >= matched {
            return 0;
        }
        let repeats = self.repeats.get_or_init(|| match self.is_tail {
            true => repeats_of_start(&whole.bytes().rev().collect::<Vec<_>>()),
            false => repeats_of_start(whole.as_bytes()),
        });
        repeats[shift].min(matched - shift)
    }
}

/// Bytes `start..end` are to be replaced by a mask.
pub(super) struct Found<'a> {
    pub(super) start: usize,
    pub(super) end: usize,
    pub(super) is_whole: bool,
    pub(super) mask: &'a Arc<str>,
}

impl Patterns {
    pub(super) fn new(texts: BTreeMap<String, (Arc<str>, Needs)>) -> Self {
        let (mut anchors, mut needles) = (Vec::new(), Vec::new());
        let mut begins_one = [false; 256];
        for (pattern, (text, (_, needs))) in texts.iter().enumerate() {
            begins_one[usize::from(text.as_bytes()[0])] = true;
            let head = match needs {
                Needs::All => text.len(),
                Needs::LongStart => LONG_START,
                Needs::EitherEnd => TELLING_END,
            };
            anchors.push(Anchor::new(pattern, false));
            needles.push(&text[..text.ceil_char_boundary(head)]);
            // Each line is a pattern too. Waiting for the tail of several would hold back every
            // line break.
            if *needs == Needs::EitherEnd && text.len() > TELLING_END && !text.contains('\n') {
                anchors.push(Anchor::new(pattern, true));
                needles.push(&text[text.floor_char_boundary(text.len() - TELLING_END)..]);
            }
        }
        let automaton =
            AhoCorasick::builder().kind(Some(AhoCorasickKind::ContiguousNFA)).build(needles).ok();
        let longest = texts.keys().map(String::len).max().unwrap_or(0);
        let patterns = texts.into_iter().map(|(text, (mask, _))| Pattern { text, mask }).collect();
        Self { patterns, anchors, longest, begins_one, automaton }
    }

    pub(super) fn occur_in(&self, text: &[u8]) -> bool {
        self.automaton.as_ref().is_none_or(|automaton| automaton.is_match(text))
    }

    /// Adds every occurrence, overlapping ones too.
    pub(super) fn find<'a>(&'a self, text: &[u8], found: &mut Vec<Found<'a>>) {
        let Some(automaton) = &self.automaton else {
            return found.push(Found {
                start: 0,
                end: text.len(),
                is_whole: true,
                mask: &self.patterns[0].mask,
            });
        };
        let (tails, heads): (Vec<_>, Vec<_>) = automaton
            .find_overlapping_iter(text)
            .partition(|hit| self.anchors[hit.pattern().as_usize()].is_tail);
        // The match of each anchor that reaches furthest so far.
        let mut furthest: HashMap<_, Range<usize>> = HashMap::new();
        for hit in heads.into_iter().chain(tails.into_iter().rev()) {
            let anchor = &self.anchors[hit.pattern().as_usize()];
            let Pattern { text: whole, mask } = &self.patterns[anchor.pattern];
            let (mut start, mut end) = (hit.start(), hit.end());
            if hit.len() < whole.len() && anchor.is_tail {
                let earlier = furthest.entry(hit.pattern()).or_insert(end..end);
                let known = anchor.known(whole, earlier.end - end, earlier.len());
                start = extend_back(text, whole, start.min(end - known), end);
                if start < earlier.start {
                    *earlier = start..end;
                }
            } else if hit.len() < whole.len() {
                let earlier = furthest.entry(hit.pattern()).or_insert(start..start);
                let known = anchor.known(whole, start - earlier.start, earlier.len());
                end = extend_on(text, whole, start, end.max(start + known));
                if end > earlier.end {
                    *earlier = start..end;
                }
            }
            found.push(Found { start, end, is_whole: end - start == whole.len(), mask });
        }
    }

    /// Where the earliest occurrence that later bytes could complete begins, or else the end of
    /// `text`.
    pub(super) fn earliest_partial(&self, text: &[u8], counts_tails: bool) -> usize {
        let begins_a_pattern = |rest: &[u8]| {
            let next = self.patterns.partition_point(|pattern| pattern.text.as_bytes() <= rest);
            self.patterns.get(next).is_some_and(|pattern| pattern.text.as_bytes().starts_with(rest))
        };
        let mut earliest = (text.len().saturating_sub(self.longest)..text.len())
            .find(|&start| {
                self.begins_one[usize::from(text[start])] && begins_a_pattern(&text[start..])
            })
            .unwrap_or(text.len());
        for anchor in self.anchors.iter().filter(|anchor| anchor.is_tail && counts_tails) {
            earliest = earliest_part_of(&self.patterns[anchor.pattern].text, text, earliest);
        }
        earliest
    }
}

/// `text[start..end]` is the start of `whole`. Gives the end of as much of `whole` as is there.
fn extend_on(text: &[u8], whole: &str, start: usize, end: usize) -> usize {
    let more = text[end..]
        .iter()
        .zip(&whole.as_bytes()[end - start..])
        .take_while(|(a, b)| a == b)
        .count();
    start + whole.floor_char_boundary(end - start + more)
}

/// `text[start..end]` is the end of `whole`. Gives the start of as much of `whole` as is there.
fn extend_back(text: &[u8], whole: &str, start: usize, end: usize) -> usize {
    let rest = &whole.as_bytes()[..whole.len() - (end - start)];
    let more =
        text[..start].iter().rev().zip(rest.iter().rev()).take_while(|(a, b)| a == b).count();
    end - (whole.len() - whole.ceil_char_boundary(rest.len() - more))
}

/// The earliest place up to `latest` from which the rest of `text` lies somewhere in `whole`, and
/// so may go on to its end.
fn earliest_part_of(whole: &str, text: &[u8], latest: usize) -> usize {
    let lies_within =
        |start: usize| memchr::memmem::find(whole.as_bytes(), &text[start..]).is_some();
    let (mut low, mut high) = (text.len().saturating_sub(whole.len()), latest);
    if low >= high || !lies_within(high - 1) {
        return latest;
    }
    while low < high {
        let middle = low.midpoint(high);
        if lies_within(middle) { high = middle } else { low = middle + 1 }
    }
    high
}
