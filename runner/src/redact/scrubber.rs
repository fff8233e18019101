//! A set of secrets to mask.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::patterns::Patterns;
use super::{ScrubStream, forms};
use crate::Secret;
use crate::secrets::MAX_NAME;

const MASK_START: &str = "{{secret:";
const MASK_END: &str = "}}";

/// Masks secrets as `{{secret:NAME}}`. It is cheap to make and to clone; the default masks nothing.
#[derive(Clone, Default)]
pub struct Scrubber(Option<Arc<Shared>>);

struct Shared {
    secrets: Vec<(String, Secret)>,
    patterns: OnceLock<Patterns>,
}

impl Scrubber {
    /// Masks each value, in all its forms, by its name.
    pub fn new(secrets: impl IntoIterator<Item = (String, Secret)>) -> Self {
        let secrets: Vec<_> = secrets.into_iter().collect();
        Self((!secrets.is_empty()).then(|| Arc::new(Shared { secrets, patterns: OnceLock::new() })))
    }

    /// Whether it has no secrets, and so changes nothing.
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    /// The length of the longest form that it masks, which a stream never holds back as much as.
    pub fn longest(&self) -> usize {
        self.patterns().map_or(0, |patterns| patterns.longest)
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
        // A cut through a character leaves a replacement, which would hide that the text ends in mid-secret.
        let mut out = Vec::new();
        self.stream().push(text.trim_end_matches(char::REPLACEMENT_CHARACTER).as_bytes(), &mut out);
        String::from_utf8_lossy(&out).into_owned()
    }

    pub(super) fn occurs_in(&self, text: &str) -> bool {
        !text.is_empty() && self.patterns().is_some_and(|patterns| patterns.occur_in(text.as_bytes()))
    }

    pub(super) fn patterns(&self) -> Option<&Patterns> {
        self.0.as_deref().map(|shared| shared.patterns.get_or_init(|| compile(&shared.secrets)))
    }
}

fn compile(secrets: &[(String, Secret)]) -> Patterns {
    let masks: Vec<_> = secrets.iter().map(|(name, _)| format!("{MASK_START}{name}{MASK_END}")).collect();
    let mut patterns = BTreeMap::new();
    for (index, (_, secret)) in secrets.iter().enumerate() {
        patterns.extend(forms::of(secret.expose()).into_iter().map(|form| (form.into_bytes(), index)));
    }
    // A secret's own value outranks the same text as a part of another. A mask stands for itself, so that masking
    // twice is harmless even if a secret is a part of a mask.
    for (index, (_, secret)) in secrets.iter().enumerate() {
        patterns.entry(secret.expose().trim().into()).and_modify(|mask| *mask = index);
        patterns.insert(masks[index].clone().into_bytes(), index);
    }
    Patterns::new(patterns, masks)
}

/// The mask that a cut of `text` at `at` would split, if any.
pub(crate) fn mask_around(text: &str, at: usize) -> Option<Range<usize>> {
    let longest = MASK_START.len() + MAX_NAME + MASK_END.len();
    let bytes = text.as_bytes();
    let start = (at.saturating_sub(longest)..at).rfind(|&start| bytes[start..].starts_with(MASK_START.as_bytes()))?;
    let window = &bytes[start..bytes.len().min(start + longest)];
    let end = start + memchr::memmem::find(window, MASK_END.as_bytes())? + MASK_END.len();
    (end > at).then_some(start..end)
}
