//! What a failure says of the requests that led up to it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// One of a failing step's last HTTP requests. Its text is masked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct RequestSummary {
    /// Such as `GET`.
    pub method: String,
    /// With secrets masked.
    pub url: String,
    /// Absent if no reply came.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
    /// The code of the network's error, such as `ECONNREFUSED`, if the request failed before its
    /// reply.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// Until the reply's head or the error came, or else until the step ended.
    pub duration_ms: f64,
}

impl std::fmt::Display for RequestSummary {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{} {} -> ", self.method, self.url)?;
        match (self.status, &self.error) {
            (Some(status), _) => write!(formatter, "{status}"),
            (None, Some(error)) => formatter.write_str(error),
            (None, None) => formatter.write_str("no reply"),
        }?;
        write!(formatter, " ({:.0} ms)", self.duration_ms)
    }
}
