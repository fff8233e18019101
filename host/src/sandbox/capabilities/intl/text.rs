//! Ordering, joining, splitting and recasing text.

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

use super::locales;
use crate::sandbox::calls::{Fault, OpResult, Step, wire_words};

const CACHED_COLLATORS: NonZeroUsize = NonZeroUsize::new(16).unwrap();

/// A step's collators, by their description: a tag, a sensitivity and whether punctuation counts, between spaces.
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
    options.alternate_handling =
        Some(if words.next() == Some("true") { AlternateHandling::Shifted } else { AlternateHandling::NonIgnorable });
    Collator::try_new((&locale).into(), options).map_err(|_| Fault::unsupported(format_args!("Collation for {locale}")))
}

pub(super) fn compare(step: &Step, (description, left, right): (String, String, String)) -> OpResult<i8> {
    const MAX_DESCRIPTION: usize = 512;
    if description.len() > MAX_DESCRIPTION {
        return Err(Fault::range_error("", "Incorrect locale information provided"));
    }
    let collators = step.state::<Collators>();
    let mut cache = collators.0.lock().unwrap_or_else(PoisonError::into_inner);
    let found = cache.try_get_or_insert_ref(description.as_str(), || collator(&description).map(Arc::new))?.clone();
    drop(cache);
    Ok(found.compare(&left, &right) as i8)
}

/// What the locale itself says about `caseFirst` and `ignorePunctuation`.
pub(super) fn collator_defaults(_: &Step, (tag,): (String,)) -> OpResult<(&'static str, bool)> {
    let options = collator(&tag)?.resolved_options();
    Ok((options.case_first.as_str(), options.alternate_handling == AlternateHandling::Shifted))
}

/// A list of `count` items, where each but the last is a NUL. In some languages the last word chooses the conjunction.
pub(super) fn list_template(_: &Step, args: (String, String, String, u8, String)) -> OpResult<String> {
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

/// A byte for each UTF-16 unit: 0 within a segment, 1 at the last unit of one, and 2 at the last unit of a word.
pub(super) fn segment(step: &Step, (granularity, text): (Granularity, String)) -> OpResult<ByteBuf> {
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
        Granularity::Grapheme => {
            GraphemeClusterSegmenter::new().segment_utf16(&units).try_for_each(|end| mark((end, false)))
        }
        Granularity::Sentence => {
            SentenceSegmenter::new(Default::default()).segment_utf16(&units).try_for_each(|end| mark((end, false)))
        }
        Granularity::Word => WordSegmenter::new_for_non_complex_scripts(Default::default())
            .segment_utf16(&units)
            .iter_with_word_type()
            .try_for_each(|(end, kind)| mark((end, kind.is_word_like()))),
    }?;
    Ok(marks.into())
}

pub(super) fn change_case(step: &Step, (tag, upper, text): (String, bool, String)) -> OpResult<String> {
    let _held = step.hold(text.len() * 3)?;
    let (mapper, language) = (CaseMapper::new(), locales::parse(&tag)?.id);
    let changed =
        if upper { mapper.uppercase_to_string(&text, &language) } else { mapper.lowercase_to_string(&text, &language) };
    Ok(changed.into_owned())
}
