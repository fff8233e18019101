//! Which log a script wrote to.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// One of a script's two log streams.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[allow(
    missing_docs,
    reason = "the names say it, and with no comments its schema is a plain `enum`"
)]
pub enum Stream {
    Stdout,
    Stderr,
}
