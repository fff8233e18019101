//! The values that a run's scripts have passed to `mask()`.

use crate::redact::count_parts;
use crate::{Scrubber, Secret};

const NAME: &str = "masked";
pub(crate) const MAX_VALUES: usize = 1024;
pub(crate) const MAX_BYTES: usize = 1 << 20;
pub(crate) const MAX_VALUE_BYTES: usize = 16 << 10;

#[derive(Default)]
pub(super) struct Masks {
    pub(super) values: Vec<Secret>,
    pub(super) scrubber: Scrubber,
    bytes: usize,
    /// Each value within JSON, and each credential in a URL, counts as a value too.
    parts: usize,
}

impl Masks {
    /// Says whether the value is masked from now on, which it is unless a limit has been reached.
    pub(super) fn add(&mut self, value: &str) -> bool {
        if value.trim().is_empty() || self.values.iter().any(|known| known.expose() == value) {
            return true;
        }
        if value.len() > MAX_VALUE_BYTES || self.bytes + value.len() > MAX_BYTES {
            return false;
        }
        let parts = self.parts + count_parts(value);
        if parts > MAX_VALUES {
            return false;
        }
        self.parts = parts;
        let secret = Secret::new(value);
        self.scrubber = self.scrubber.with(NAME, secret.clone());
        self.values.push(secret);
        self.bytes += value.len();
        true
    }
}
