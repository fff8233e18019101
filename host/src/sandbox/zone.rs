//! A step's time zone.

use std::sync::OnceLock;

use jiff::tz::TimeZone;

use super::step::Step;

#[derive(Default)]
struct Chosen(OnceLock<TimeZone>);

/// The step's `TZ`, else the host's zone. As on Node, a name that is not known means UTC.
pub(crate) fn time_zone(step: &Step) -> TimeZone {
    let choose = || match step.job.env.iter().find(|(name, _)| name == "TZ") {
        Some((_, name)) => {
            TimeZone::get(name.trim_start_matches(':')).or_else(|_| TimeZone::posix(name)).unwrap_or(TimeZone::UTC)
        }
        None => TimeZone::system(),
    };
    step.state::<Chosen>().0.get_or_init(choose).clone()
}
