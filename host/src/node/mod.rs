//! The Node backend: a fresh child for each step.
