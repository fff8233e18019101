//! A set of secrets to mask.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::patterns::{Found, Needs, Patterns};
use super::{ScrubStream, forms};
use crate::Secret;
use crate::secret::MAX_NAME;

const MASK_START: &str = "{{secret:";
const MASK_END: &str = "}}";
/// Bounds the work of compiling a layer again when a secret is added.
const MAX_MERGED: usize = 64;

/// Masks secrets as `{{secret:NAME}}`. It is cheap to make and to clone; the default masks nothing.
#[derive(Clone, Default)]
pub struct Scrubber {
    layers: Option<Arc<[Arc<Layer>]>>,
    spares_cut_ends: bool,
}

/// Secrets that are compiled together, once, and shared by every scrubber that has them.
struct Layer {
    secrets: Vec<(String, Secret)>,
    patterns: OnceLock<Patterns>,
}

impl Scrubber {
    /// Masks each value, in all its forms, by its name.
    pub fn new(secrets: impl IntoIterator<Item = (String, Secret)>) -> Self {
        let secrets: Vec<_> = secrets.into_iter().collect();
        let layers = (!secrets.is_empty())
            .then(|| [Arc::new(Layer { secrets, patterns: OnceLock::new() })].into());
        Self { layers, spares_cut_ends: false }
    }

    /// The same, for data that will be used and not only shown. It leaves alone what merely shares
    /// an end with a secret, as two JWTs do. Masking that would change the data, and its length
    /// would tell a script that had guessed one end how far its guess was right.
    #[must_use]
    pub fn whole_only(self) -> Self {
        Self { spares_cut_ends: true, ..self }
    }

    /// Masks all that either does, without compiling anything again.
    #[must_use]
    pub fn and(&self, other: &Self) -> Self {
        match (&self.layers, &other.layers) {
            (Some(own), Some(others)) => Self {
                layers: Some(own.iter().chain(others.iter()).cloned().collect()),
                spares_cut_ends: self.spares_cut_ends && other.spares_cut_ends,
            },
            (Some(_), None) => self.clone(),
            (None, _) => other.clone(),
        }
    }

    /// Masks one more. Small layers are merged as a binary counter carries, so many secrets make
    /// few layers.
    pub(crate) fn with(&self, name: &str, secret: Secret) -> Self {
        let (mut layers, mut secrets) = (self.layers().to_vec(), vec![(name.to_owned(), secret)]);
        while let Some(last) =
            layers.pop_if(|last| last.secrets.len() <= secrets.len() && secrets.len() < MAX_MERGED)
        {
            secrets.extend_from_slice(&last.secrets);
        }
        layers.push(Arc::new(Layer { secrets, patterns: OnceLock::new() }));
        Self { layers: Some(layers.into()), ..*self }
    }

    /// Each secret that it masks, with its name.
    pub(crate) fn secrets(&self) -> Vec<(String, Secret)> {
        self.layers().iter().flat_map(|layer| layer.secrets.iter().cloned()).collect()
    }

    /// Whether it has no secrets, and so changes nothing.
    pub fn is_empty(&self) -> bool {
        self.layers.is_none()
    }

    /// The length of the longest form that it masks, which a stream never holds back more than.
    pub fn longest(&self) -> usize {
        self.patterns().map(|patterns| patterns.longest).max().unwrap_or(0)
    }

    /// Begins a stream of bytes.
    pub fn stream(&self) -> ScrubStream {
        ScrubStream::new(self.clone())
    }

    /// Masks a whole text. Masks that are already in it stay as they are.
    pub fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        if !self.occurs_in(text) {
            return Cow::Borrowed(text);
        }
        let (mut stream, mut out) = (self.stream(), Vec::new());
        stream.push(text.as_bytes(), &mut out);
        stream.finish(&mut out);
        Cow::Owned(String::from_utf8_lossy(&out).into_owned())
    }

    /// Masks a text whose end was cut off, dropping any ending that could be the start of a secret.
    pub fn cut_text(&self, text: &str) -> String {
        // A cut through a character leaves a replacement, which would hide that the text ends in
        // mid-secret.
        let mut out = Vec::new();
        self.stream().push(text.trim_end_matches(char::REPLACEMENT_CHARACTER).as_bytes(), &mut out);
        String::from_utf8_lossy(&out).into_owned()
    }

    pub(super) fn occurs_in(&self, text: &str) -> bool {
        let has_an_end =
            !text.is_empty() && self.patterns().any(|patterns| patterns.occur_in(text.as_bytes()));
        has_an_end && !(self.spares_cut_ends && self.find(text.as_bytes()).is_empty())
    }

    /// Every occurrence: the earliest first, of those the longest, and of those a whole one.
    pub(super) fn find(&self, text: &[u8]) -> Vec<Found<'_>> {
        let mut found = Vec::new();
        for patterns in self.patterns() {
            patterns.find(text, &mut found);
        }
        found.retain(|hit| hit.is_whole || !self.spares_cut_ends);
        found.sort_by_key(|hit| (hit.start, std::cmp::Reverse(hit.end), !hit.is_whole));
        found
    }

    /// Where the earliest occurrence that later bytes could complete begins, or else the end of
    /// `text`.
    pub(super) fn earliest_partial(&self, text: &[u8]) -> usize {
        let earliest =
            self.patterns().map(|patterns| patterns.earliest_partial(text, !self.spares_cut_ends));
        earliest.min().unwrap_or(text.len())
    }

    fn layers(&self) -> &[Arc<Layer>] {
        self.layers.as_deref().unwrap_or_default()
    }

    fn patterns(&self) -> impl Iterator<Item = &Patterns> {
        self.layers().iter().map(|layer| layer.patterns.get_or_init(|| compile(&layer.secrets)))
    }
}

fn compile(secrets: &[(String, Secret)]) -> Patterns {
    let masks: Vec<Arc<str>> =
        secrets.iter().map(|(name, _)| format!("{MASK_START}{name}{MASK_END}").into()).collect();
    let mut patterns = BTreeMap::new();
    for ((_, secret), mask) in secrets.iter().zip(&masks) {
        patterns.extend(
            forms::of(secret.expose())
                .into_iter()
                .map(|(form, needs)| (form, (mask.clone(), needs))),
        );
    }
    // A secret's own value outranks the same text as a part of another. A mask stands for itself,
    // so that masking twice is harmless even if a secret is a part of a mask.
    for ((_, secret), mask) in secrets.iter().zip(&masks) {
        patterns
            .entry(secret.expose().trim().into())
            .and_modify(|entry| *entry = (mask.clone(), Needs::EitherEnd));
        patterns.insert(mask.to_string(), (mask.clone(), Needs::All));
    }
    Patterns::new(patterns)
}

/// The mask that a cut of `text` at `at` would split, if any.
pub(crate) fn mask_around(text: &str, at: usize) -> Option<Range<usize>> {
    let longest = MASK_START.len() + MAX_NAME + MASK_END.len();
    let bytes = text.as_bytes();
    let start = (at.saturating_sub(longest)..at)
        .rfind(|&start| bytes[start..].starts_with(MASK_START.as_bytes()))?;
    let window = &bytes[start..bytes.len().min(start + longest)];
    let end = start + memchr::memmem::find(window, MASK_END.as_bytes())? + MASK_END.len();
    (end > at).then_some(start..end)
}
