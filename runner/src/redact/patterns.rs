//! A set of byte patterns, each with the mask that replaces it.

use std::collections::BTreeMap;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

pub(super) struct Patterns {
    /// Sorted, each with the index of its mask.
    patterns: Vec<(Vec<u8>, usize)>,
    pub(super) masks: Vec<String>,
    pub(super) longest: usize,
    begins_one: [bool; 256],
    /// `None` if the patterns are too many to search for, in which case nothing may be shown.
    automaton: Option<AhoCorasick>,
}

/// Bytes `start..end` are to be replaced by a mask.
pub(super) struct Found {
    pub(super) start: usize,
    pub(super) end: usize,
    pub(super) mask: usize,
}

impl Patterns {
    pub(super) fn new(patterns: BTreeMap<Vec<u8>, usize>, masks: Vec<String>) -> Self {
        let mut begins_one = [false; 256];
        patterns.keys().filter_map(|pattern| pattern.first()).for_each(|&byte| begins_one[usize::from(byte)] = true);
        // A DFA over the forms of one private key would take tens of megabytes.
        let automaton = AhoCorasick::builder().kind(Some(AhoCorasickKind::ContiguousNFA)).build(patterns.keys()).ok();
        let longest = patterns.keys().map(Vec::len).max().unwrap_or(0);
        Self { patterns: patterns.into_iter().collect(), masks, longest, begins_one, automaton }
    }

    pub(super) fn occur_in(&self, text: &[u8]) -> bool {
        self.automaton.as_ref().is_none_or(|automaton| automaton.is_match(text))
    }

    /// Every occurrence, overlapping ones too: the earliest first, and of those the longest.
    pub(super) fn find(&self, text: &[u8]) -> Vec<Found> {
        let Some(automaton) = &self.automaton else {
            return vec![Found { start: 0, end: text.len(), mask: 0 }];
        };
        let mut found: Vec<_> = automaton
            .find_overlapping_iter(text)
            .map(|hit| Found { start: hit.start(), end: hit.end(), mask: self.patterns[hit.pattern().as_usize()].1 })
            .collect();
        found.sort_unstable_by_key(|hit| (hit.start, std::cmp::Reverse(hit.end)));
        found
    }

    /// Where the earliest occurrence that later bytes could complete begins, or else the end of `text`.
    pub(super) fn earliest_partial(&self, text: &[u8]) -> usize {
        let is_partial = |rest: &[u8]| {
            let next = self.patterns.partition_point(|(pattern, _)| pattern.as_slice() <= rest);
            self.patterns.get(next).is_some_and(|(pattern, _)| pattern.starts_with(rest))
        };
        (text.len().saturating_sub(self.longest)..text.len())
            .find(|&start| self.begins_one[usize::from(text[start])] && is_partial(&text[start..]))
            .unwrap_or(text.len())
    }
}
