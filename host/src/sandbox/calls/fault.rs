//! How a host call fails: with an error that the script may catch, or by ending the step.

use std::borrow::Cow;

use serde::Serialize;
use serde_json::{Map, Value};
use stepwell_runner::Access;

pub(crate) type OpResult<T> = Result<T, Fault>;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Fault {
    /// The script sees this as an exception.
    #[error("{}", .0.message)]
    Throw(Box<Exception>),
    /// The step is over its memory limit. The script never sees this.
    #[error("out of memory")]
    OutOfMemory,
    /// The host lacks something that it needs, which the text names. The script never sees this.
    #[error("{0}")]
    Exhausted(String),
    /// The step has ended, so the result is no longer wanted.
    #[error("stopped")]
    Stopped,
}

/// An error as the guest builds it.
#[derive(Debug, Serialize)]
pub(crate) struct Exception {
    class: &'static str,
    pub(crate) message: String,
    /// Own properties of the error, `code` among them.
    pub(crate) properties: Map<String, Value>,
    /// Set for the two errors that have their own failure codes when left uncaught.
    #[serde(skip)]
    pub(crate) blame: Option<Blame>,
}

#[derive(Clone, Debug)]
pub(crate) enum Blame {
    Denied(Option<Access>),
    Unsupported,
}

impl Fault {
    fn throw(
        class: &'static str,
        code: Cow<'static, str>,
        message: String,
        blame: Option<Blame>,
    ) -> Self {
        let properties = (!code.is_empty())
            .then(|| ("code".to_owned(), Value::from(code)))
            .into_iter()
            .collect();
        Self::Throw(Box::new(Exception { class, message, properties, blame }))
    }

    /// An `Error` with Node's `code`, or with none if that is empty.
    pub(crate) fn error(code: impl Into<Cow<'static, str>>, message: impl Into<String>) -> Self {
        Self::throw("Error", code.into(), message.into(), None)
    }

    pub(crate) fn type_error(code: &'static str, message: impl Into<String>) -> Self {
        Self::throw("TypeError", code.into(), message.into(), None)
    }

    pub(crate) fn range_error(code: &'static str, message: impl Into<String>) -> Self {
        Self::throw("RangeError", code.into(), message.into(), None)
    }

    pub(crate) fn syntax_error(message: impl Into<String>) -> Self {
        Self::throw("SyntaxError", "".into(), message.into(), None)
    }

    /// A denial. `grant` is the access that an `allow` line could admit, or `None` if no line can.
    pub(crate) fn denied(grant: Option<Access>, message: impl Into<String>) -> Self {
        Self::throw("Error", "ERR_ACCESS_DENIED".into(), message.into(), Some(Blame::Denied(grant)))
    }

    /// Something that Node has and the sandbox lacks, such as `the cipher des-cbc`.
    pub(crate) fn unsupported(what: impl std::fmt::Display) -> Self {
        let message = format!("{what} is not supported in the sandbox");
        Self::throw("Error", "ERR_UNSUPPORTED_API".into(), message, Some(Blame::Unsupported))
    }

    /// Adds a property to the error, such as `syscall`.
    pub(crate) fn with(mut self, name: &str, value: impl Into<Value>) -> Self {
        if let Self::Throw(exception) = &mut self {
            exception.properties.insert(name.to_owned(), value.into());
        }
        self
    }
}
