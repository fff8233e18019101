//! A locale's data, as small tables of text. In a pattern, what stands in braces is to be filled
//! in.

use std::collections::BTreeMap;

use fixed_decimal::Decimal;
use icu::locale::Locale;
use icu::pattern::SinglePlaceholderPattern;
use icu::plurals::provider::PluralElementsPackedULE;
use icu::plurals::{PluralOperands, PluralRules};
use icu_provider::prelude::*;
use serde::Deserialize;

use super::{calendar, digits, locales, numbers};
use crate::sandbox::calls::{Fault, OpResult, Step, wire_words};

const MAX_DETAIL: usize = 64;
/// Between them these meet every plural category. Zero and one come last, since they may have forms
/// of their own.
const PLURAL_SAMPLES: [&str; 14] =
    ["2", "3", "5", "6", "11", "20", "21", "100", "1000000", "0.5", "1.5", "2.5", "0", "1"];

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Topic {
    /// The detail is a numbering system, or empty for the locale's own.
    Number,
    /// `short` or `long`.
    Compact,
    /// A currency's code.
    Currency,
    /// A width and a unit: `long-meter`.
    Unit,
    /// A width and a unit: `long-day`.
    Relative,
    Calendar,
}
wire_words!(Topic);

pub(super) struct Table {
    pub(super) locale: Locale,
    entries: BTreeMap<String, String>,
}

/// Empty where ICU4X has nothing on the topic.
pub(super) fn table(
    _: &Step,
    (tag, topic, detail): (String, Topic, String),
) -> OpResult<BTreeMap<String, String>> {
    if detail.len() > MAX_DETAIL {
        return Err(Fault::range_error("", "Incorrect locale information provided"));
    }
    let mut table = Table { locale: locales::parse(&tag)?, entries: BTreeMap::new() };
    let found = match topic {
        Topic::Number => numbers::symbols(&mut table, &detail),
        Topic::Compact => numbers::compact(&mut table, &detail),
        Topic::Currency => numbers::currency(&mut table, &detail),
        Topic::Unit => numbers::unit(&mut table, &detail),
        Topic::Relative => calendar::relative(&mut table, &detail),
        Topic::Calendar => calendar::names_and_patterns(&mut table),
    };
    Ok(found.map(|()| table.entries).unwrap_or_default())
}

impl Table {
    pub(super) fn load<M: DataMarker>(
        &self,
        provider: &dyn DataProvider<M>,
        attributes: &str,
    ) -> Option<DataPayload<M>> {
        let locale = M::INFO.make_locale((&self.locale).into());
        let attributes = DataMarkerAttributes::try_from_str(attributes).ok()?;
        let id = DataIdentifierBorrowed::for_marker_attributes_and_locale(attributes, &locale);
        Some(provider.load(DataRequest { id, ..DataRequest::default() }).ok()?.payload)
    }

    pub(super) fn set(&mut self, key: &str, value: impl Into<String>) {
        self.entries.insert(key.to_owned(), value.into());
    }

    /// `key` holds the form for "other"; `key.one`, `key.=1` and so on hold those that differ from
    /// it. ICU4X gives a form only for a number, so `form_for` is asked about one number of each
    /// category.
    pub(super) fn set_plural(
        &mut self,
        key: &str,
        form_for: &dyn Fn(PluralOperands, &PluralRules) -> String,
    ) {
        let Ok(rules) = PluralRules::try_new_cardinal((&self.locale).into()) else { return };
        let mut forms = BTreeMap::new();
        for sample in PLURAL_SAMPLES {
            let Ok(number) = Decimal::try_from_str(sample) else { continue };
            let (category, form) =
                (digits::name_of(rules.category_for(&number)), form_for((&number).into(), &rules));
            if *forms.entry(category).or_insert_with(|| form.clone()) != form {
                self.set(&format!("{key}.={sample}"), form);
            }
        }
        let other = forms.remove("other").unwrap_or_default();
        for (category, form) in forms.into_iter().filter(|(_, form)| *form != other) {
            self.set(&format!("{key}.{category}"), form);
        }
        self.set(key, other);
    }

    pub(super) fn set_patterns(
        &mut self,
        key: &str,
        packed: &PluralElementsPackedULE<SinglePlaceholderPattern>,
    ) {
        self.set_plural(key, &|number, rules| {
            packed.get(number, rules).1.interpolate_to_string(["{0}"])
        });
    }
}
