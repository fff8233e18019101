//! Tool steps.
