//! Runs on Temporal.

codes! {}
