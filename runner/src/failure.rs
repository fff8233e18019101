//! A request that was refused, and a step that did not pass.

use std::borrow::Cow;
use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::detail::{defuse, echo_long};
use crate::{
    Code, Detail, Disposition, Json, JsonError, Kind, Ran, RequestSummary, Status, codes,
    did_you_mean, echo,
};

/// A request that was refused, with nothing run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct Rejection {
    /// Always false.
    ok: bool,
    status: RejectionStatus,
    /// A stable name for the cause.
    pub error_code: Cow<'static, str>,
    /// The cause, for a person.
    pub message: String,
    /// What a caller should do about it.
    pub disposition: Disposition,
    /// The next move, in one line.
    pub recovery: Cow<'static, str>,
    /// The parts of the message that a program can use.
    pub detail: Box<Detail>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum RejectionStatus {
    InvalidRequest,
}

/// Why a step did not pass. The cause in words is the step's `reason`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Failure {
    /// Absent for a failed `assert` or `tool`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kind: Option<Kind>,
    /// A stable name for the cause.
    pub error_code: Cow<'static, str>,
    /// Whether the script had begun, and so may have had effects.
    pub ran: Ran,
    /// What a caller should do about it.
    pub disposition: Disposition,
    /// The next move, in one line.
    pub recovery: Cow<'static, str>,
    /// The parts of the reason that a program can use.
    pub detail: Box<Detail>,
    /// The script's own frames, one a line, with paths relative to the project.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stack: Option<String>,
    /// The script's last ten HTTP requests, oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub requests: Box<Vec<RequestSummary>>,
}

impl From<JsonError> for Rejection {
    fn from(error: JsonError) -> Self {
        Self::new(codes::JSON_INVALID, error.message).line(error.line).column(error.column)
    }
}

impl Rejection {
    /// Control characters in `message` are escaped. Pass a caller's text through [`echo`] to keep
    /// it short.
    pub fn new(code: &'static Code, message: impl Into<String>) -> Self {
        Self {
            ok: false,
            status: RejectionStatus::InvalidRequest,
            error_code: code.name.into(),
            message: defuse(message),
            disposition: code.disposition,
            recovery: code.recovery.into(),
            detail: Box::default(),
        }
    }

    /// `given` is not among `admitted`: says so, lists them and suggests the nearest. `what` is a
    /// noun, such as `key`.
    pub fn not_among<T: AsRef<str>>(
        code: &'static Code,
        what: &str,
        given: &str,
        admitted: &[T],
    ) -> Self {
        let hint = did_you_mean(given, admitted)
            .map(|near| format!("; did you mean `{}`?", echo(near.as_ref())));
        Self::new(code, format!("unknown {what} `{}`{}", echo(given), hint.unwrap_or_default()))
            .among(given, admitted)
    }

    /// A file or folder could not be used. `doing` is a verb, such as `read`.
    pub fn io(doing: &str, path: &Path, error: &std::io::Error) -> Self {
        Self::new(codes::IO_ERROR, format!("cannot {doing} {}: {error}", path.display())).file(path)
    }

    /// The same fault met in mid-run: the step's `reason`, and its failure.
    pub fn into_failure(self) -> (String, Failure) {
        let failure = Failure::new(self.code());
        let Self { error_code, message, disposition, recovery, detail, .. } = self;
        (message, Failure { error_code, disposition, recovery, detail, ..failure })
    }
}

impl Failure {
    /// A failure as the table has it.
    pub fn new(code: &'static Code) -> Self {
        Self {
            kind: code.kind,
            error_code: code.name.into(),
            ran: code.ran,
            disposition: code.disposition,
            recovery: code.recovery.into(),
            detail: Box::default(),
            stack: None,
            requests: Box::default(),
        }
    }

    /// The status of the step that failed this way.
    pub fn status(&self) -> Status {
        self.kind.map_or_else(|| self.code().status, Kind::status)
    }

    /// Overrides the table's `ran`. What may have run is never `retry`.
    #[must_use]
    pub fn ran(mut self, ran: Ran) -> Self {
        self.ran = ran;
        if ran != Ran::No && self.disposition == Disposition::Retry {
            self.disposition = Disposition::Inspect;
        }
        self
    }

    /// The same fault as a refusal of the whole request, such as a full queue.
    pub fn into_rejection(self, message: impl Into<String>) -> Rejection {
        let rejection = Rejection::new(self.code(), message);
        let Self { error_code, disposition, recovery, detail, .. } = self;
        Rejection { error_code, disposition, recovery, detail, ..rejection }
    }
}

macro_rules! detail_builders {
    ($($owner:ty),+) => {$(
        impl $owner {
            /// Its row of the table.
            pub fn code(&self) -> &'static Code {
                codes::find(&self.error_code)
            }

            /// Whether it has this code.
            pub fn is(&self, code: &Code) -> bool {
                self.error_code == code.name
            }

            /// Replaces the table's recovery with a more specific one.
            #[must_use]
            pub fn recovery(mut self, line: impl Into<String>) -> Self {
                self.recovery = defuse(line).replace('\n', " ").into();
                self
            }

            /// Names the field at fault.
            #[must_use]
            pub fn field(mut self, path: impl AsRef<str>) -> Self {
                if self.is(codes::MISSING_FIELD) && self.recovery == codes::MISSING_FIELD.recovery {
                    self = self.recovery(format!("Add the key `{}`.", echo(path.as_ref())));
                }
                self.detail.field = Some(echo_long(path.as_ref()));
                self
            }

            /// Puts `parent` before the field: `timeout` within `steps[0].script` is
            /// `steps[0].script.timeout`.
            #[must_use]
            pub fn within(self, parent: impl AsRef<str>) -> Self {
                let parent = parent.as_ref();
                match self.detail.field.clone() {
                    _ if parent.is_empty() => self,
                    Some(field) if field.starts_with('[') => self.field(format!("{parent}{field}")),
                    Some(field) => self.field(format!("{parent}.{field}")),
                    None => self.field(parent),
                }
            }

            /// Says what the value must be.
            #[must_use]
            pub fn constraint(mut self, rule: impl AsRef<str>) -> Self {
                let is_general = self.is(codes::INVALID_VALUE) || self.is(codes::FLAG_INVALID);
                if is_general && self.recovery == self.code().recovery {
                    self = self.recovery(format!("Give {}.", echo_long(rule.as_ref())));
                }
                self.detail.constraint = Some(echo_long(rule.as_ref()));
                self
            }

            /// Lists the values that would do, up to a cap.
            #[must_use]
            pub fn admitted<T: AsRef<str>>(mut self, values: impl IntoIterator<Item = T>) -> Self {
                self.detail.set_admitted(values);
                self
            }

            /// Sets `given`, `admitted` and, if one of them is near, `suggestion`.
            #[must_use]
            pub fn among<T: AsRef<str>>(mut self, given: &str, admitted: &[T]) -> Self {
                self.detail.suggestion = did_you_mean(given, admitted).map(|near| echo(near.as_ref()));
                self.given(given).admitted(admitted)
            }

            /// Gives the limit that was passed.
            #[must_use]
            pub fn max(mut self, limit: u64) -> Self {
                self.detail.max = Some(limit);
                self
            }

            /// Echoes the value at fault. It is cut, so redact it first if it may hold a secret.
            #[must_use]
            pub fn given(mut self, value: impl Into<Json>) -> Self {
                self.detail.set_given(value.into());
                self
            }

            /// Names the file at fault.
            #[must_use]
            pub fn file(mut self, path: impl AsRef<Path>) -> Self {
                self.detail.set_file(path.as_ref());
                self
            }

            /// Gives the line, counted from 1.
            #[must_use]
            pub fn line(mut self, line: u32) -> Self {
                self.detail.line = Some(line);
                self
            }

            /// Gives the column, counted from 1.
            #[must_use]
            pub fn column(mut self, column: u32) -> Self {
                self.detail.column = Some(column);
                self
            }
        }
    )+};
}
detail_builders!(Rejection, Failure);
