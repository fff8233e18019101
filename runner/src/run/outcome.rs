//! How a script step ended.

use std::collections::BTreeMap;
use std::sync::OnceLock;
use std::time::Duration;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{Access, Backend, ByteSize, Failure, FileContent, Json, Scrubber, Status};

/// How a script step ended. All of it is masked, but for [`Output::real`] and `accesses`.
#[derive(Clone)]
#[non_exhaustive]
pub struct Outcome {
    /// Where it ran.
    pub backend: Backend,
    /// How it ended.
    pub status: Status,
    /// From getting a slot to the end, start-up included. It is zero if the step got none.
    pub duration: Duration,
    /// Both streams, in the order written, within the log budget.
    pub log: String,
    /// Whether the log was cut to its budget.
    pub log_truncated: bool,
    /// Present if the step passed.
    pub output: Option<Output>,
    /// What a script that did not pass had put in `output` by then, if that could be told.
    pub partial_output: Option<Output>,
    /// The files that its scope asked to collect, whatever the verdict.
    pub files: BTreeMap<String, FileContent>,
    /// What it used, for metering.
    pub usage: Usage,
    /// The cause in words, if the step did not pass.
    pub reason: Option<String>,
    /// Present if the step did not pass.
    pub failure: Option<Failure>,
    /// The most that the script held above the idle runtime, if its backend could tell.
    pub peak_memory: Option<ByteSize>,
    /// The granted accesses that a sandbox script used, sorted. They are not masked.
    pub accesses: Vec<Access>,
    /// Whether the script used more accesses than are listed.
    pub accesses_truncated: bool,
}

/// What a script step used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Usage {
    /// The CPU time of the script, and of the work that was done for it.
    pub cpu_ms: f64,
    /// How many network requests it made.
    pub requests: u64,
    /// The bytes that it received over the network.
    pub bytes_in: u64,
    /// The bytes that it sent over the network.
    pub bytes_out: u64,
}

impl Outcome {
    /// A step that got no further than this failure.
    pub(crate) fn unstarted(backend: Backend, reason: String, failure: Failure) -> Self {
        Self {
            backend,
            status: failure.status(),
            duration: Duration::ZERO,
            log: String::new(),
            log_truncated: false,
            output: None,
            partial_output: None,
            files: BTreeMap::new(),
            usage: Usage::default(),
            reason: Some(reason),
            failure: Some(failure),
            peak_memory: None,
            accesses: Vec::new(),
            accesses_truncated: false,
        }
    }

    /// Whether the status is [`Status::Pass`].
    pub fn passed(&self) -> bool {
        self.status == Status::Pass
    }

    /// The script's real `output` as your own type, if it passed.
    pub fn into_output<T: DeserializeOwned>(self) -> Result<T, OutputError> {
        let Some(output) = &self.output else {
            return Err(OutputError::DidNotPass(Box::new(self)));
        };
        output.real_json().read().map_err(|error| {
            // The error quotes the value at fault, in an escaping of its own that a mask might
            // miss.
            OutputError::WrongShape(match output.shown_json().read::<T>() {
                _ if output.masked.is_none() => error.to_string(),
                Err(masked) => masked.to_string(),
                Ok(_) => "a value that holds a secret does not fit".to_owned(),
            })
        })
    }
}

/// Why [`Outcome::into_output`] has no value. Its text is masked.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum OutputError {
    /// The step failed or errored.
    #[error("{}", .0.reason.as_deref().unwrap_or("the step did not pass"))]
    DidNotPass(Box<Outcome>),
    /// The step passed, but its `output` is not of the type asked for.
    #[error("the script's output has the wrong shape: {0}")]
    WrongShape(String),
}

impl std::fmt::Debug for Outcome {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter
            .debug_struct("Outcome")
            .field("backend", &self.backend)
            .field("status", &self.status)
            .field("log", &self.log)
            .field("output", &self.output)
            .field("reason", &self.reason)
            .field("failure", &self.failure)
            .finish_non_exhaustive()
    }
}

/// A script's `output`, which is an object. Its `Debug` is masked.
#[derive(Clone)]
pub struct Output {
    real: Form,
    /// `None` if it holds no secret.
    masked: Option<Form>,
}

#[derive(Clone)]
struct Form {
    json: Json,
    tree: OnceLock<Box<Map<String, Value>>>,
}

impl Form {
    fn new(json: Json) -> Self {
        Self { json, tree: OnceLock::new() }
    }

    fn tree(&self) -> &Map<String, Value> {
        self.tree.get_or_init(|| {
            Box::new(self.json.entries().map(|(key, value)| (key, value.to_value())).collect())
        })
    }
}

impl Output {
    pub(super) fn new(real: Json, scrubber: &Scrubber) -> Self {
        let masked = scrubber.json(&real);
        Self {
            masked: (masked.as_json() != real.as_json()).then(|| Form::new(masked)),
            real: Form::new(real),
        }
    }

    /// With secrets masked, to show or to store.
    pub fn shown_json(&self) -> &Json {
        &self.masked.as_ref().unwrap_or(&self.real).json
    }

    /// As the script left it, to pass to the next step.
    pub fn real_json(&self) -> &Json {
        &self.real.json
    }

    /// [`Output::shown_json`] as a tree, which is built on the first call as [`Json::to_value`]
    /// builds it.
    pub fn shown(&self) -> &Map<String, Value> {
        self.masked.as_ref().unwrap_or(&self.real).tree()
    }

    /// [`Output::real_json`] as a tree, which is built on the first call as [`Json::to_value`]
    /// builds it.
    pub fn real(&self) -> &Map<String, Value> {
        self.real.tree()
    }
}

impl std::fmt::Debug for Output {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.shown_json().fmt(formatter)
    }
}
