//! Time zones: offsets from the zone database, and names from ICU4X.

use icu::datetime::NoCalendarFormatter;
use icu::datetime::fieldsets::enums::ZoneFieldSet;
use icu::datetime::fieldsets::zone;
use icu::locale::{Locale, locale};
use icu::time::zone::iana::IanaParserExtended;
use icu::time::zone::{UtcOffset, ZoneNameTimestamp};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::Deserialize;
use writeable::Writeable;

use super::locales;
use crate::sandbox::calls::{Fault, OpResult, Step, wire_words};
use crate::sandbox::capabilities::zone::{bundled, time_zone};

const MAX_NAME: usize = 64;
const SECONDS_IN_400_YEARS: i64 = 146_097 * 86_400;
const SECONDS_IN_A_YEAR: i64 = SECONDS_IN_400_YEARS / 400;

/// The values of `timeZoneName`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Style {
    Long,
    Short,
    LongOffset,
    ShortOffset,
}
wire_words!(Style);

/// The usual name of the zone that has this name, or of the step's own zone; `None` if there is
/// none.
pub(super) fn canonical(step: &Step, (name,): (Option<String>,)) -> OpResult<Option<&'static str>> {
    let own = time_zone(step);
    let name = name.as_deref().or(own.iana_name()).filter(|name| name.len() <= MAX_NAME);
    let found = name.map(|name| IanaParserExtended::new().parse(name));
    Ok(found.filter(|found| !found.time_zone.is_unknown()).map(|found| found.canonical))
}

fn zone_named(step: &Step, name: Option<String>) -> OpResult<TimeZone> {
    let Some(name) = name else { return Ok(time_zone(step)) };
    let known = canonical(step, (Some(name),))?.unwrap_or("Etc/Unknown");
    bundled(known).ok_or_else(|| Fault::unsupported(format_args!("The time zone {known}")))
}

/// JavaScript's dates reach further than jiff's. Rules repeat with the calendar, and before them
/// nothing changes.
fn instant(epoch_ms: i64) -> Timestamp {
    let second = epoch_ms.div_euclid(1000);
    let beyond = second - 2 * SECONDS_IN_400_YEARS;
    let second =
        if beyond > 0 { 2 * SECONDS_IN_400_YEARS + beyond % SECONDS_IN_400_YEARS } else { second };
    Timestamp::from_second(second).unwrap_or(Timestamp::MIN)
}

/// Seconds east of Greenwich.
pub(super) fn offset(step: &Step, (name, epoch_ms): (Option<String>, f64)) -> OpResult<i32> {
    Ok(zone_named(step, name)?.to_offset(instant(epoch_ms as i64)).seconds())
}

pub(super) fn name(step: &Step, args: (String, Style, Option<String>, f64)) -> OpResult<String> {
    let (tag, style, name, epoch_ms) = args;
    name_at(&locales::parse(&tag)?, style, &zone_named(step, name)?, instant(epoch_ms as i64))
        .ok_or_else(|| Fault::unsupported(format_args!("The name of a time zone in {tag}")))
}

fn name_at(locale: &Locale, style: Style, zone: &TimeZone, at: Timestamp) -> Option<String> {
    let fields = match style {
        Style::Long => ZoneFieldSet::SpecificLong(zone::SpecificLong),
        Style::Short => ZoneFieldSet::SpecificShort(zone::SpecificShort),
        Style::LongOffset => ZoneFieldSet::LocalizedOffsetLong(zone::LocalizedOffsetLong),
        Style::ShortOffset => ZoneFieldSet::LocalizedOffsetShort(zone::LocalizedOffsetShort),
    };
    let info = icu::time::TimeZone::from_iana_id(zone.iana_name().unwrap_or_default())
        .with_offset(UtcOffset::try_from_seconds(zone.to_offset(at).seconds()).ok())
        .with_zone_name_timestamp(ZoneNameTimestamp::from_epoch_seconds(at.as_second()));
    let formatter = NoCalendarFormatter::try_new(locale.into(), fields).ok()?;
    Some(formatter.format(&info).write_to_string().into_owned())
}

/// What `Date#toString` puts in brackets. Node gives the zone's present name, for summer or for
/// winter as the date has it.
pub(in crate::sandbox::capabilities) fn zone_long_name(zone: &TimeZone, epoch_ms: i64) -> String {
    // Outside the years 1970 to 2038, V8 looks at the same season of a recent year.
    let second = epoch_ms.div_euclid(1000);
    let in_range = (0..=i64::from(i32::MAX)).contains(&second);
    let second = if in_range {
        second
    } else {
        50 * SECONDS_IN_A_YEAR + second.rem_euclid(SECONDS_IN_A_YEAR)
    };
    let (then, now) = (instant(second * 1000), Timestamp::now().as_second());
    let seasons = [now, now + SECONDS_IN_A_YEAR / 2].map(|second| instant(second * 1000));
    let alike = seasons
        .into_iter()
        .find(|at| zone.to_offset_info(*at).dst() == zone.to_offset_info(then).dst());
    name_at(&locale!("en-US"), Style::Long, zone, alike.unwrap_or(then)).unwrap_or_default()
}
