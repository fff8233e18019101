//! One tool: its name, the keys that it takes, and what it does.

use futures::FutureExt;
use futures::future::BoxFuture;
use rmcp::model::ToolAnnotations;
use serde::Serialize;
use serde_json::{Map, Value, json};
use stepwell_runner::{Json, Object, Rejection, codes};

use super::call::Call;
use crate::request::{RequestKind, properties};

type Handler = Box<dyn Fn(Call) -> BoxFuture<'static, Result<Answer, Rejection>> + Send + Sync>;

pub(super) struct Tool {
    pub name: &'static str,
    description: String,
    /// The JSON Schema of each key.
    keys: Map<String, Value>,
    required: Vec<&'static str>,
    is_read_only: bool,
    pub handler: Handler,
}

/// A tool's result: an object, or plain text.
pub(super) struct Answer {
    pub value: Json,
    pub is_error: bool,
    /// Whether nothing ran, so that a repeat of the call should be tried afresh.
    pub ran_nothing: bool,
}

impl Answer {
    pub fn new(value: &impl Serialize, ok: bool) -> Self {
        Self { value: Json::of(value), is_error: !ok, ran_nothing: false }
    }

    pub fn refusal(rejection: &Rejection) -> Self {
        Self { ran_nothing: true, ..Self::new(rejection, false) }
    }
}

impl Tool {
    /// A tool that may be given `project_root` and `request_id`, which the server deals with.
    pub fn new<F>(name: &'static str, description: &'static str, handler: fn(Call) -> F) -> Self
    where
        F: Future<Output = Result<Answer, Rejection>> + Send + 'static,
    {
        Self::bare(name, description, handler)
            .key(
                "project_root",
                "string",
                "Absolute path of the server's project, or of a folder inside it.",
            )
            .key(
                "request_id",
                "string",
                "Any unique text. A repeat of it returns the first result and runs nothing.",
            )
    }

    /// A tool that takes no key yet.
    pub fn bare<F>(
        name: &'static str,
        description: impl Into<String>,
        handler: fn(Call) -> F,
    ) -> Self
    where
        F: Future<Output = Result<Answer, Rejection>> + Send + 'static,
    {
        let (description, handler) =
            (description.into(), Box::new(move |call| handler(call).boxed()));
        Self {
            name,
            description,
            keys: Map::new(),
            required: Vec::new(),
            is_read_only: false,
            handler,
        }
    }

    /// Has it take a flow's `name`, and insist on `project_root`.
    pub fn of_a_flow(mut self) -> Self {
        self.required.push("project_root");
        self.required(
            "name",
            "string",
            "A flow's name under .stepwell/flows/, or its path from project_root.",
        )
    }

    /// Adds a key. `kind` is a JSON Schema type, or empty for any.
    pub fn key(self, name: &str, kind: &str, description: &str) -> Self {
        let kind = (!kind.is_empty()).then_some(("type", kind));
        self.key_with_schema(name, kind.into_iter().chain([("description", description)]).collect())
    }

    pub fn key_with_schema(mut self, name: &str, schema: Value) -> Self {
        self.keys.insert(name.to_owned(), schema);
        self
    }

    pub fn required(mut self, name: &'static str, kind: &str, description: &str) -> Self {
        self.required.push(name);
        self.key(name, kind, description)
    }

    pub fn read_only(self) -> Self {
        Self { is_read_only: true, ..self }
    }

    /// A key with no type would be sent as text by some clients. Any other JSON value is taken too.
    pub fn input_key(self, description: &str) -> Self {
        self.key("input", "object", description)
    }

    /// Adds those keys of a request that it has not got, but for `left_out`.
    pub fn request_keys(mut self, kind: RequestKind, left_out: impl Fn(&str) -> bool) -> Self {
        for (name, schema) in properties(kind).iter().filter(|(name, _)| !left_out(name)) {
            self.keys.entry(name).or_insert_with(|| schema.clone());
        }
        self
    }

    pub(super) fn listing(&self) -> rmcp::model::Tool {
        let schema = [
            ("type", json!("object")),
            ("properties", json!(self.keys)),
            ("required", json!(self.required)),
            ("additionalProperties", json!(false)),
        ];
        let schema: Map<_, _> =
            schema.into_iter().map(|(key, value)| (key.to_owned(), value)).collect();
        let hints = ToolAnnotations::new().read_only(self.is_read_only);
        rmcp::model::Tool::new(self.name, self.description.clone(), schema).with_annotations(hints)
    }

    /// Refuses a key that it does not take, and a missing one. Each value is judged by whoever
    /// reads it.
    pub(super) fn check_keys(&self, args: &Object) -> Result<(), Rejection> {
        if let Some(unknown) = args.keys().find(|key| !self.keys.contains_key(*key)) {
            let admitted: Vec<_> = self.keys.keys().collect();
            return Err(Rejection::not_among(codes::UNKNOWN_FIELD, "key", unknown, &admitted)
                .field(unknown));
        }
        match self.required.iter().find(|key| args.get(**key).is_none_or(Json::is_null)) {
            Some(key) => {
                Err(Rejection::new(codes::MISSING_FIELD, format!("the key `{key}` is missing"))
                    .field(key))
            }
            None => Ok(()),
        }
    }
}
