//! How much log a step may keep, and where to cut it.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::redact::mask_around;

/// The most log that one step keeps.
pub const STEP_LOG_BYTES: usize = 64 << 10;
/// The most log that one run keeps.
pub const RUN_LOG_BYTES: usize = 256 << 10;
/// The part of a run's budget that passing steps cannot use.
const RESERVE: usize = 32 << 10;

pub(super) const GAP: &str = "\n[... log truncated ...]\n";

/// The bytes of log that a run has used.
#[derive(Default)]
pub(crate) struct RunBudget(AtomicUsize);

impl RunBudget {
    /// What a step would get if it passed now.
    pub(crate) fn available(&self) -> usize {
        allowance(self.0.load(Relaxed), false)
    }

    /// Takes up to `wanted` bytes.
    pub(crate) fn take(&self, wanted: usize, failing: bool) -> usize {
        let share = |used| allowance(used, failing).min(wanted);
        let (Ok(used) | Err(used)) =
            self.0.fetch_update(Relaxed, Relaxed, |used| Some(used + share(used)));
        share(used)
    }
}

/// A failing step takes only a part of the reserve, since cleanup steps may fail after it.
fn allowance(used: usize, failing: bool) -> usize {
    let left = RUN_LOG_BYTES - used;
    left.saturating_sub(RESERVE).max(if failing { left / 4 } else { 0 }).min(STEP_LOG_BYTES)
}

/// The start of `head` and the end of `tail`, with a gap between them, within `max` bytes.
pub(super) fn join_within(head: &str, tail: &str, max: usize) -> String {
    let Some(room) = max.checked_sub(GAP.len()) else { return tail_of(tail, max).to_owned() };
    let tail = tail_of(tail, room / 2);
    [head_of(head, room - tail.len()), GAP, tail].concat()
}

/// The longest start of `text` within `max` bytes that splits no character and no mask.
pub(crate) fn head_of(text: &str, max: usize) -> &str {
    if text.len() <= max {
        return text;
    }
    let end = text.floor_char_boundary(max);
    &text[..mask_around(text, end).map_or(end, |mask| mask.start)]
}

fn tail_of(text: &str, max: usize) -> &str {
    let start = text.ceil_char_boundary(text.len().saturating_sub(max));
    &text[mask_around(text, start).map_or(start, |mask| mask.end)..]
}
