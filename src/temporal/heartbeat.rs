//! How often a run tells Temporal that it is alive.
//!
//! Temporal Cloud bills each heartbeat and limits their rate. But a cancellation arrives only in
//! the reply to one, so they begin often, for a person who gives up at once, and thin out as the
//! run goes on.

use std::time::Duration;

const SHORTEST_PAUSE: Duration = Duration::from_secs(1);
/// For a caller that set no heartbeat timeout, or a long one.
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

/// The pause before the next heartbeat of a run that has lasted `elapsed`, and is lost after
/// `timeout` of silence.
pub fn pause(elapsed: Duration, timeout: Option<Duration>) -> Duration {
    let pause = elapsed.clamp(SHORTEST_PAUSE, LONGEST_PAUSE);
    match timeout {
        Some(timeout) if !timeout.is_zero() => pause.min(timeout / 2),
        _ => pause,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn beats_in_a_minute(timeout: Option<Duration>) -> Vec<u64> {
        let next = |&elapsed: &Duration| Some(elapsed + pause(elapsed, timeout));
        let beats = std::iter::successors(Some(Duration::ZERO), next).skip(1);
        beats.map(|beat| beat.as_secs()).take_while(|&second| second <= 60).collect()
    }

    #[test]
    fn they_thin_out_and_stay_within_the_timeout() {
        let within_ten = beats_in_a_minute(Some(Duration::from_secs(10)));
        assert_eq!(within_ten, [1, 2, 4, 8, 13, 18, 23, 28, 33, 38, 43, 48, 53, 58]);
        assert_eq!(beats_in_a_minute(None), [1, 2, 4, 8, 16, 32]);
        assert_eq!(pause(Duration::ZERO, Some(Duration::from_secs(1))), Duration::from_millis(500));
    }
}
