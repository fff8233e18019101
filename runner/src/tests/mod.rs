//! The runner's tests. Those that need a backend use one that does as the test says, which a real
//! one would not.

mod admission;
mod codes;
mod json;
mod log;
mod net;
mod policy;
mod redact;
mod scripted;
mod secrets;
mod slots;
mod tape;
mod wrapper;

use proptest::test_runner::{Config, RngSeed};

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}
