//! Flows with phases.

codes! {}
