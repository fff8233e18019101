//! The one table of a script step's keys. The parser and every schema read it.

use serde_json::{Map, Value, json};
use stepwell_runner::{Allow, Backend, Language};

#[derive(Clone, Copy)]
enum Form {
    Path,
    Code,
    Language,
    Backend,
    /// A whole number, from this.
    Amount(u64),
    Any,
    Variables,
    Grants,
}

const KEYS: &[(&str, Form, &str)] = &[
    (
        "path",
        Form::Path,
        "A script file: relative to the flow file, or in a request to the project.",
    ),
    (
        "code",
        Form::Code,
        "The script itself, in place of `path`. It can import built-ins and packages.",
    ),
    ("language", Form::Language, "What `code` is written in. The default is js."),
    (
        "backend",
        Form::Backend,
        "Where the script runs. The default is the sandbox; Node is bounded, not confined.",
    ),
    ("timeout", Form::Amount(1), "Milliseconds that the script may take."),
    ("cpuTime", Form::Amount(1), "Milliseconds of CPU time that the script may use."),
    ("memory", Form::Amount(1), "MiB that the script may hold."),
    ("maxRequests", Form::Amount(0), "How many network requests the sandbox may make."),
    ("input", Form::Any, "The script's global `input`, and the argument of its default export."),
    ("env", Form::Variables, "The script's variables."),
    ("allow", Form::Grants, "What the script may reach. On Node only `tools` has force."),
];

/// The keys that a file's `defaults` may have.
pub(crate) const DEFAULTABLE: &[&str] = &["env", "allow", "timeout", "backend"];

/// Who reads a schema.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// A flow file, whose values may be references. It refers to the definitions of the flow
    /// schema.
    Flow,
    /// A request, whose values are data.
    Request,
}

pub(crate) fn names() -> Vec<&'static str> {
    KEYS.iter().map(|(name, ..)| *name).collect()
}

/// The JSON Schema of each key of a script step.
pub fn script_properties(dialect: Dialect) -> Map<String, Value> {
    KEYS.iter()
        .map(|&(name, form, meaning)| (name.to_owned(), described(schema(form, dialect), meaning)))
        .collect()
}

fn described(mut schema: Value, meaning: &str) -> Value {
    schema["description"] = meaning.into();
    schema
}

fn schema(form: Form, dialect: Dialect) -> Value {
    let defined = |name: &str| json!({ "allOf": [{ "$ref": format!("#/definitions/{name}") }] });
    let kind =
        |name: &str| if dialect == Dialect::Flow { json!([name, "null"]) } else { json!(name) };
    match (form, dialect) {
        (Form::Path, Dialect::Flow) => defined("name"),
        (Form::Path | Form::Code, _) => json!({ "type": "string" }),
        (Form::Language, _) => json!({ "type": "string", "enum": Language::ALL }),
        (Form::Backend, Dialect::Flow) => json!({
            "anyOf": [{ "enum": ["sandbox", "node", "", null] }, { "type": "string", "pattern": "\\{\\{ *env *:" }],
        }),
        (Form::Backend, Dialect::Request) => json!({ "type": "string", "enum": Backend::ALL }),
        (Form::Amount(least), Dialect::Flow) => {
            json!({ "anyOf": [{ "type": "integer", "minimum": least }, { "$ref": "#/definitions/amount" }] })
        }
        (Form::Amount(least), Dialect::Request) => json!({ "type": "integer", "minimum": least }),
        (Form::Any, _) => json!({}),
        (Form::Variables, Dialect::Flow) => json!({
            "type": kind("object"),
            "propertyNames": { "pattern": "^[^=]+$" },
            "additionalProperties": defined("text"),
        }),
        (Form::Variables, Dialect::Request) => {
            json!({ "type": "object", "additionalProperties": { "type": "string" } })
        }
        (Form::Grants, _) => {
            let list = json!({ "type": kind("array"), "items": schema(Form::Path, dialect) });
            let lists = Allow::KEYS
                .iter()
                .map(|(key, _, meaning)| (*key, described(list.clone(), meaning)));
            json!({ "type": kind("object"), "properties": lists.collect::<Value>(), "additionalProperties": false })
        }
    }
}
