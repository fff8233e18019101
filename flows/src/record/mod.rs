//! Builds a flow by running it.
