//! What a tape holds.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// Headers in the order sent. Their text is Latin-1, one character a byte.
pub type Fields = Vec<(String, String)>;

/// What the steps of one command met outside themselves. Unless it was read from a file it holds
/// secrets, so it has no `Debug`.
#[derive(Clone, Default)]
pub struct Tape {
    pub(super) steps: Vec<TapedStep>,
    /// Whether names stand in the place of secrets.
    pub(super) is_masked: bool,
}

#[derive(Clone, Default)]
pub(super) struct TapedStep {
    pub(super) flow: String,
    pub(super) id: String,
    /// In the order in which they began.
    pub(super) entries: Vec<Entry>,
    pub(super) chance: Chance,
    pub(super) duration_ms: u64,
    /// The first thing that the step did which the tape lacks, in words.
    pub(super) gap: Option<String>,
}

#[derive(Clone)]
pub(super) struct Entry {
    pub(super) turn: Turn,
    pub(super) what: What,
}

#[derive(Clone)]
pub(super) enum What {
    Http(Box<Exchange>),
    Call(Call),
}

/// When an entry began and was answered, among the others of its step.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Turn {
    pub(super) began: u32,
    pub(super) answered: Option<u32>,
    pub(super) wait_ms: f64,
}

#[derive(Clone)]
pub(super) struct Exchange {
    pub(super) started: jiff::Timestamp,
    pub(super) receive_ms: f64,
    pub(super) request: Request,
    /// False if the request failed or was answered before all of its body had gone.
    pub(super) is_sent: bool,
    pub(super) answer: Answer,
    pub(super) coding: Coding,
}

/// The state of a reply's body on the tape.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Coding {
    /// Its `Content-Encoding`, if any, has been undone.
    #[default]
    Decoded,
    /// As it came.
    Raw,
    /// It could not be decoded, and so could not be searched for secrets.
    LeftOut,
}

/// A call to a tool or to a host function.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Call {
    /// `SERVER/TOOL`, or `host.NAME`.
    pub(super) name: String,
    /// JSON text.
    pub(super) argument: String,
    pub(super) returned: Option<Returned>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Returned {
    /// JSON text.
    Value(String),
    /// JSON text: what a failing tool answered, or the message of a host function's error.
    Error(String),
    /// A [`crate::Rejection`], as JSON text.
    Refusal(String),
}

/// An HTTP request, as its script made it.
#[derive(Clone, Default, Deserialize)]
pub struct Request {
    /// Such as `GET`.
    pub method: String,
    /// Absolute.
    pub url: String,
    /// Names and values, in order.
    pub headers: Fields,
    /// Empty if there was none.
    #[serde(default, with = "as_base64")]
    pub body: Vec<u8>,
}

/// The statuses of a reply that a tape can hold.
pub(super) const FINAL_STATUSES: std::ops::RangeInclusive<u16> = 200..=999;

/// An HTTP reply.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Reply {
    /// Such as 200.
    pub status: u16,
    /// The phrase after the status.
    pub reason: String,
    /// Names and values, in order.
    pub headers: Fields,
    /// As much of it as came.
    #[serde(default, with = "as_base64")]
    pub body: Vec<u8>,
}

/// What came of a request.
#[derive(Clone, Default, Serialize)]
pub struct Answer {
    /// `None` if no head came.
    pub reply: Option<Reply>,
    /// What followed.
    pub ending: Ending,
}

/// What followed as much of a reply as there is.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Ending {
    /// The body's proper end.
    Complete,
    /// An error of the network.
    Failed(NetError),
    /// Nothing, before the script gave up or ended.
    #[default]
    Unfinished,
}

/// An error as `node:http` gives it.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct NetError {
    /// The error's `message`.
    pub message: String,
    /// `code`, `syscall` and the like. A failure to connect may list its `attempts` in their place.
    pub properties: Map<String, Value>,
}

impl NetError {
    /// Its code, or that of its first attempt.
    pub fn code(&self) -> &str {
        let first_attempt = || self.properties.get("attempts")?.get(0)?.get("code");
        self.properties
            .get("code")
            .or_else(first_attempt)
            .and_then(Value::as_str)
            .unwrap_or("failed")
    }
}

/// What a script read of the clock and of randomness. `guest-shims/js/tape/chance.js` writes and
/// reads it.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Chance {
    /// Each time in milliseconds, with how often in a row it was read.
    pub clock: Vec<(i64, u32)>,
    /// The values drawn, by their kind. One that became a secret is `None`.
    pub draws: BTreeMap<String, Vec<Option<String>>>,
}

/// Something that happened in a step which is being recorded. The backend numbers its requests.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Note {
    /// A request has begun, with as much of its body as there is.
    Request(u64, Request),
    /// More of a request's body.
    Sent(u64, #[serde(with = "as_base64")] Vec<u8>),
    /// The end of a request's body.
    SentAll(u64),
    /// A reply's head, and whether its body will come with its `Content-Encoding` undone.
    Reply(u64, Reply, bool),
    /// More of a reply's body.
    Received(u64, #[serde(with = "as_base64")] Vec<u8>),
    /// The end of an exchange.
    Ended(u64, Ending),
    /// Something that no tape holds, such as `a raw socket to localhost:5432`.
    Untaped(String),
    /// A time in milliseconds, and how often in a row it was read.
    Clock(i64, u32),
    /// A random value's kind, and the value.
    Drew(String, String),
}

mod as_base64 {
    use base64::Engine;
    use base64::engine::general_purpose::STANDARD;
    use serde::{Deserialize, Deserializer, Serializer};

    pub(super) fn serialize<S: Serializer>(bytes: &[u8], to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(&STANDARD.encode(bytes))
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<u8>, D::Error> {
        STANDARD.decode(String::deserialize(from)?).map_err(serde::de::Error::custom)
    }
}

/// The value of the first header with this name.
pub(super) fn header<'a>(fields: &'a Fields, name: &str) -> Option<&'a str> {
    fields.iter().find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
}

impl TapedStep {
    pub(super) fn gap(&self) -> Option<String> {
        Some(format!("step {} {}", self.id, self.gap.as_ref()?))
    }
}
