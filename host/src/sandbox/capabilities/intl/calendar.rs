//! How a locale writes Gregorian dates, times and spans of time. Lists are joined by `|`.

use icu::datetime::provider::Baked;
use icu::datetime::provider::names::{
    DatetimeNamesDayperiodV1, DatetimeNamesMonthGregorianV1, DatetimeNamesWeekdayV1,
    DatetimeNamesYearGregorianV1, MonthNames, YearNames,
};
use icu::datetime::provider::packed_pattern::PackedPatterns;
use icu::datetime::provider::pattern::runtime::Pattern;
use icu::datetime::provider::pattern::{GenericPatternItem, PatternItem};
use icu::datetime::provider::semantic_skeletons::{
    DatetimePatternsDateGregorianV1, DatetimePatternsGlueV1, DatetimePatternsTimeV1,
};
use icu::experimental::provider::Baked as RelativeData;
use icu::experimental::relativetime::provider::*;
use icu_provider::prelude::*;
use writeable::Writeable;

use super::data::Table;

/// ICU4X's name for a width, and how many letters a pattern has for it.
const WIDTHS: [(&str, usize); 3] = [("3", 3), ("5", 4), ("4", 5)];
/// ICU4X's names for its sets of date fields.
const DATE_FIELDS: [&str; 9] = ["y", "ym0", "ym0d", "ym0de", "m0", "m0d", "m0de", "d", "de"];

fn joined<'a>(names: impl Iterator<Item = &'a str>) -> String {
    names.collect::<Vec<_>>().join("|")
}

pub(super) fn names_and_patterns(table: &mut Table) -> Option<()> {
    for (width, letters) in WIDTHS {
        for (attributes, month, weekday) in [(width, "M", "E"), (&format!("{width}s"), "L", "c")] {
            let months = table.load::<DatetimeNamesMonthGregorianV1>(&Baked, attributes)?;
            let MonthNames::Linear(names) = months.get() else { return None };
            table.set(&month.repeat(letters), joined(names.iter()));
            let weekdays = table.load::<DatetimeNamesWeekdayV1>(&Baked, attributes)?;
            table.set(&weekday.repeat(letters), joined(weekdays.get().names.iter()));
        }
        let eras = table.load::<DatetimeNamesYearGregorianV1>(&Baked, width)?;
        let YearNames::FixedEras(names) = eras.get() else { return None };
        table.set(&"G".repeat(letters), joined(names.iter()));
    }
    let periods = table.load::<DatetimeNamesDayperiodV1>(&Baked, "3")?;
    table.set("aaa", joined(periods.get().names.iter().take(2)));

    for fields in DATE_FIELDS {
        let patterns = table.load::<DatetimePatternsDateGregorianV1>(&Baked, fields)?;
        set_variants(table, &format!("date:{fields}"), patterns.get());
    }
    for cycle in ["j", "h", "h0"] {
        let patterns = table.load::<DatetimePatternsTimeV1>(&Baked, cycle)?;
        set_variants(table, &format!("time:{cycle}"), patterns.get());
    }
    for glue in ["ldt", "mdt", "sdt", "mtz", "mdz"] {
        let pattern = table.load::<DatetimePatternsGlueV1>(&Baked, glue)?;
        let items = pattern.get().pattern.items.iter().map(|item| match item {
            GenericPatternItem::Placeholder(index) => format!("{{{index}}}"),
            GenericPatternItem::Literal(letter) => letter.to_string(),
        });
        table.set(&format!("glue:{glue}"), items.collect::<String>());
    }
    Some(())
}

/// Nine patterns: long, medium and short, in three variants. For a date these are the usual year,
/// the full year and the year with its era; for a time, hours, minutes and seconds.
fn set_variants(table: &mut Table, key: &str, packed: &PackedPatterns) {
    let all = packed.to_builder();
    let variants = [Some(&all.standard), all.variant0.as_ref(), all.variant1.as_ref()];
    let patterns = variants.map(|variant| variant.unwrap_or(&all.standard)).map(|variant| {
        [&variant.long, &variant.medium, &variant.short].map(|forms| with_braces(forms.other()))
    });
    table.set(key, patterns.as_flattened().join("|"));
}

fn with_braces(pattern: &Pattern) -> String {
    let items = pattern.items.iter().map(|item| match item {
        PatternItem::Field(field) => format!("{{{}}}", field.write_to_string()),
        PatternItem::Literal(letter) => letter.to_string(),
    });
    items.collect()
}

pub(super) fn relative(table: &mut Table, width_and_unit: &str) -> Option<()> {
    macro_rules! pick {
        ($($unit:literal $long:ident $short:ident $narrow:ident)*) => {
            match width_and_unit.split_once('-')? {
                $(
                    ("long", $unit) => table.load::<$long>(&RelativeData, "")?.cast(),
                    ("short", $unit) => table.load::<$short>(&RelativeData, "")?.cast(),
                    ("narrow", $unit) => table.load::<$narrow>(&RelativeData, "")?.cast(),
                )*
                _ => return None,
            }
        };
    }
    let data: DataPayload<DatetimeRelativeDayLongV1> = pick! {
        "second" DatetimeRelativeSecondLongV1 DatetimeRelativeSecondShortV1 DatetimeRelativeSecondNarrowV1
        "minute" DatetimeRelativeMinuteLongV1 DatetimeRelativeMinuteShortV1 DatetimeRelativeMinuteNarrowV1
        "hour" DatetimeRelativeHourLongV1 DatetimeRelativeHourShortV1 DatetimeRelativeHourNarrowV1
        "day" DatetimeRelativeDayLongV1 DatetimeRelativeDayShortV1 DatetimeRelativeDayNarrowV1
        "week" DatetimeRelativeWeekLongV1 DatetimeRelativeWeekShortV1 DatetimeRelativeWeekNarrowV1
        "month" DatetimeRelativeMonthLongV1 DatetimeRelativeMonthShortV1 DatetimeRelativeMonthNarrowV1
        "quarter" DatetimeRelativeQuarterLongV1 DatetimeRelativeQuarterShortV1 DatetimeRelativeQuarterNarrowV1
        "year" DatetimeRelativeYearLongV1 DatetimeRelativeYearShortV1 DatetimeRelativeYearNarrowV1
    };
    table.set_patterns("past", &data.get().past.elements);
    table.set_patterns("future", &data.get().future.elements);
    for offset in -2..=2 {
        if let Some(phrase) = data.get().get_relative(offset) {
            table.set(&offset.to_string(), phrase);
        }
    }
    Some(())
}
