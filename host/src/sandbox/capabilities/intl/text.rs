//! Ordering, joining, splitting and recasing text.

use std::fmt;
use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex, PoisonError};

use icu::casemap::CaseMapper;
use icu::collator::options::{AlternateHandling, CaseLevel, CollatorOptions, Strength};
use icu::collator::{Collator, CollatorBorrowed};
use icu::list::ListFormatter;
use icu::list::options::{ListFormatterOptions, ListLength};
use icu::segmenter::{GraphemeClusterSegmenter, SentenceSegmenter, WordSegmenter};
use lru::LruCache;
use serde::Deserialize;
use serde_bytes::ByteBuf;
use writeable::Writeable;

use super::{effort, locales};
use crate::sandbox::calls::{Fault, OpResult, Step, wire_words};

const CACHED_COLLATORS: NonZeroUsize = NonZeroUsize::new(16).unwrap();

/// A step's collators, by their description: a tag, a sensitivity and whether punctuation counts,
/// between spaces.
struct Collators(Mutex<LruCache<String, Arc<CollatorBorrowed<'static>>>>);

impl Default for Collators {
    fn default() -> Self {
        Self(Mutex::new(LruCache::new(CACHED_COLLATORS)))
    }
}

fn collator(description: &str) -> OpResult<CollatorBorrowed<'static>> {
    let mut words = description.split(' ');
    let locale = locales::parse(words.next().unwrap_or_default())?;
    let sensitivity = words.next();
    let mut options = CollatorOptions::default();
    options.strength = Some(match sensitivity {
        Some("base" | "case") => Strength::Primary,
        Some("accent") => Strength::Secondary,
        _ => Strength::Tertiary,
    });
    options.case_level = (sensitivity == Some("case")).then_some(CaseLevel::On);
    options.alternate_handling = Some(if words.next() == Some("true") {
        AlternateHandling::Shifted
    } else {
        AlternateHandling::NonIgnorable
    });
    Collator::try_new((&locale).into(), options)
        .map_err(|_| Fault::unsupported(format_args!("Collation for {locale}")))
}

pub(super) fn compare(
    step: &Step,
    (description, mut left, mut right): (String, String, String),
) -> OpResult<i8> {
    const MAX_DESCRIPTION: usize = 512;
    const ELEMENT_BYTES: usize = 8;
    const LONG_PREFIX: usize = 512;
    if description.len() > MAX_DESCRIPTION {
        return Err(Fault::range_error("", "Incorrect locale information provided"));
    }
    let collators = step.state::<Collators>();
    let mut cache = collators.0.lock().unwrap_or_else(PoisonError::into_inner);
    let found = cache
        .try_get_or_insert_ref(description.as_str(), || collator(&description).map(Arc::new))?
        .clone();
    drop(cache);
    if left == right {
        return Ok(0);
    }
    let _held = step.hold(effort::collation_elements(step, [&left, &right])? * ELEMENT_BYTES)?;
    // The collator skips a shared prefix, and may then back up through all of it in quadratic time.
    // Two different characters that it ignores leave it none.
    if left.as_bytes().get(..LONG_PREFIX).is_some_and(|prefix| right.as_bytes().starts_with(prefix))
    {
        left.insert(0, '\u{1}');
        right.insert(0, '\u{2}');
    }
    Ok(found.compare(&left, &right) as i8)
}

/// What the locale itself says about `caseFirst` and `ignorePunctuation`.
pub(super) fn collator_defaults(_: &Step, (tag,): (String,)) -> OpResult<(&'static str, bool)> {
    let options = collator(&tag)?.resolved_options();
    Ok((options.case_first.as_str(), options.alternate_handling == AlternateHandling::Shifted))
}

/// A list of `count` items, where each but the last is a NUL. In some languages the last word
/// chooses the conjunction.
pub(super) fn list_template(
    _: &Step,
    args: (String, String, String, u8, String),
) -> OpResult<String> {
    const MAX_LAST: usize = 64;
    let (tag, kind, width, count, last) = args;
    let preferences = (&locales::parse(&tag)?).into();
    let options = ListFormatterOptions::default().with_length(match width.as_str() {
        "short" => ListLength::Short,
        "narrow" => ListLength::Narrow,
        _ => ListLength::Wide,
    });
    let formatter = match kind.as_str() {
        "disjunction" => ListFormatter::try_new_or(preferences, options),
        "unit" => ListFormatter::try_new_unit(preferences, options),
        _ => ListFormatter::try_new_and(preferences, options),
    };
    let formatter = formatter.ok().filter(|_| last.len() <= MAX_LAST);
    let formatter = formatter.ok_or_else(|| Fault::unsupported(format_args!("A list in {tag}")))?;
    let items = std::iter::repeat_n("\0", count.saturating_sub(1).into()).chain([last.as_str()]);
    Ok(formatter.format_to_string(items))
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Granularity {
    Grapheme,
    Word,
    Sentence,
}
wire_words!(Granularity);

/// A byte for each UTF-16 unit: 0 within a segment, 1 at the last unit of one, and 2 at the last
/// unit of a word.
pub(super) fn segment(
    step: &Step,
    (granularity, text): (Granularity, String),
) -> OpResult<ByteBuf> {
    // The segmenter cannot be stopped within a segment, and the whole text may be one.
    const MAX_TEXT: usize = 8 << 20;
    if text.len() > MAX_TEXT {
        return Err(Fault::unsupported(format_args!(
            "Segmenting more than {} MiB of text at once",
            MAX_TEXT >> 20
        )));
    }
    let _held = step.hold(text.len() * 3)?;
    let units: Vec<u16> = text.encode_utf16().collect();
    let mut marks = vec![0; units.len()];
    let mut mark = |(end, word): (usize, bool)| {
        if let Some(last) = end.checked_sub(1).and_then(|index| marks.get_mut(index)) {
            *last = 1 + u8::from(word);
        }
        step.check_stop()
    };
    match granularity {
        Granularity::Grapheme => GraphemeClusterSegmenter::new()
            .segment_utf16(&units)
            .try_for_each(|end| mark((end, false))),
        Granularity::Sentence => SentenceSegmenter::new(Default::default())
            .segment_utf16(&units)
            .try_for_each(|end| mark((end, false))),
        Granularity::Word => WordSegmenter::new_for_non_complex_scripts(Default::default())
            .segment_utf16(&units)
            .iter_with_word_type()
            .try_for_each(|(end, kind)| mark((end, kind.is_word_like()))),
    }?;
    Ok(marks.into())
}

pub(super) fn change_case(
    step: &Step,
    (tag, upper, text): (String, bool, String),
) -> OpResult<String> {
    let _held = step.hold(text.len() * 3)?;
    let (mapper, language) = (CaseMapper::new(), locales::parse(&tag)?.id);
    effort::check_stacked_marks(step, &text)?;
    let mut changed = UntilStopped { step, text: String::with_capacity(text.len()) };
    let written = match upper {
        true => mapper.uppercase(&text, &language).write_to(&mut changed),
        false => mapper.lowercase(&text, &language).write_to(&mut changed),
    };
    written.map(|()| changed.text).map_err(|_| Fault::Stopped)
}

/// Takes text for as long as the step lasts.
struct UntilStopped<'a> {
    step: &'a Step,
    text: String,
}

impl fmt::Write for UntilStopped<'_> {
    fn write_str(&mut self, more: &str) -> fmt::Result {
        self.text.push_str(more);
        self.step.check_stop().map_err(|_| fmt::Error)
    }
}
