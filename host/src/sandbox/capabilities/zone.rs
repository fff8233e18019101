//! A step's time zone.

use std::sync::{Mutex, PoisonError};

use jiff::tz::TimeZone;

use crate::sandbox::calls::Step;

#[derive(Default)]
struct Chosen(Mutex<Option<TimeZone>>);

/// The step's `TZ`, else the host's zone.
pub(super) fn time_zone(step: &Step) -> TimeZone {
    let variable = || step.job.env.iter().find(|(name, _)| name == "TZ").map(|(_, zone)| zone.as_str());
    let chosen = step.state::<Chosen>();
    chosen.0.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert_with(|| named(variable())).clone()
}

/// Follows a change that the script made to `process.env.TZ`.
pub(super) fn set_time_zone(step: &Step, name: Option<&str>) {
    *step.state::<Chosen>().0.lock().unwrap_or_else(PoisonError::into_inner) = Some(named(name));
}

/// As on Node, a name that is not known means UTC.
fn named(name: Option<&str>) -> TimeZone {
    name.map_or_else(TimeZone::system, |name| {
        TimeZone::get(name.trim_start_matches(':')).or_else(|_| TimeZone::posix(name)).unwrap_or(TimeZone::UTC)
    })
}
