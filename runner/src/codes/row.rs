//! One row of the table, and the words in its columns.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Gives a fieldless enum `as_str` and `Display`, in the words that its JSON uses.
macro_rules! words {
    ($name:ident { $($variant:ident => $word:literal),+ $(,)? }) => {
        impl $name {
            /// The word that JSON uses.
            pub const fn as_str(self) -> &'static str {
                match self { $(Self::$variant => $word),+ }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.pad(self.as_str())
            }
        }
    };
}
pub(crate) use words;

/// How a step ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// It did what it was asked.
    Pass,
    /// It ran to a verdict of its own, which was a failure.
    Fail,
    /// It was stopped, or never started.
    Error,
    /// It was not tried.
    Skip,
}
words!(Status { Pass => "pass", Fail => "fail", Error => "error", Skip => "skip" });

/// The way in which a script did not pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Kind {
    /// It did not parse or resolve.
    Load,
    /// Its `output` is unusable.
    Output,
    /// It threw, or can never settle.
    Runtime,
    /// It exited with a code other than zero.
    Exit,
    /// It ran past its deadline.
    Timeout,
    /// It held more than its memory limit.
    Heap,
    /// A signal or a trap ended it.
    Signal,
    /// Its channel broke.
    Protocol,
    /// The caller gave up.
    Cancelled,
    /// It got no slot.
    Queue,
    /// Its backend did not start.
    Spawn,
    /// The step was unusable once its references were resolved.
    Invalid,
}
words!(Kind {
    Load => "load", Output => "output", Runtime => "runtime", Exit => "exit", Timeout => "timeout", Heap => "heap",
    Signal => "signal", Protocol => "protocol", Cancelled => "cancelled", Queue => "queue", Spawn => "spawn",
    Invalid => "invalid",
});

impl Kind {
    /// The status of a step that ends this way.
    pub const fn status(self) -> Status {
        match self {
            Self::Load | Self::Output | Self::Runtime | Self::Exit => Status::Fail,
            _ => Status::Error,
        }
    }
}

/// What the caller should do next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Disposition {
    /// Change the request; the same one will fail again.
    FixRequest,
    /// Nothing ran, and the same request may succeed.
    Retry,
    /// Look before trying again: something may have happened.
    Inspect,
    /// The backend is absent from this host.
    Unavailable,
}
words!(Disposition { FixRequest => "fix_request", Retry => "retry", Inspect => "inspect", Unavailable => "unavailable" });

/// Whether any of the step's work was done.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Ran {
    /// It started, so it may have had effects.
    Yes,
    /// It had no effects.
    No,
    /// There is no telling.
    Unknown,
}
words!(Ran { Yes => "yes", No => "no", Unknown => "unknown" });

/// One row of the table in [`codes`](crate::codes).
#[derive(Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Code {
    /// The `error_code`.
    pub name: &'static str,
    /// What happened, in one line.
    pub meaning: &'static str,
    /// Whether it refuses a request. Met once a run is under way, such a code fails a step as [`Kind::Invalid`].
    pub rejects: bool,
    /// The kind of a failure with this code, if it has one.
    pub kind: Option<Kind>,
    /// The status of a step that ends with it.
    pub status: Status,
    /// Whether the script had begun, unless a failure says otherwise.
    pub ran: Ran,
    /// What a caller should do about it.
    pub disposition: Disposition,
    /// The next move, in one line.
    pub recovery: &'static str,
    /// The HTTP status of a rejection with this code.
    pub http: u16,
}

type Text = &'static str;

impl Code {
    pub(super) const fn rejected(
        meaning: Text,
        name: Text,
        http: u16,
        next: Disposition,
        recovery: Text,
    ) -> Self {
        Self {
            rejects: true,
            http,
            ..Self::script(meaning, name, Kind::Invalid, Ran::No, next, recovery)
        }
    }

    pub(super) const fn script(
        meaning: Text,
        name: Text,
        kind: Kind,
        ran: Ran,
        next: Disposition,
        recovery: Text,
    ) -> Self {
        let http = match kind {
            Kind::Invalid => 400,
            Kind::Queue => 429,
            Kind::Spawn => 503,
            _ => 500,
        };
        Self {
            kind: Some(kind),
            http,
            ..Self::step(meaning, name, kind.status(), ran, next, recovery)
        }
    }

    pub(super) const fn step(
        meaning: Text,
        name: Text,
        status: Status,
        ran: Ran,
        disposition: Disposition,
        recovery: Text,
    ) -> Self {
        let meaning = meaning.trim_ascii();
        Self {
            name,
            meaning,
            rejects: false,
            kind: None,
            status,
            ran,
            disposition,
            recovery,
            http: 500,
        }
    }
}
