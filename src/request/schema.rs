//! The keys of the two requests. The reader admits these, and OpenAPI and MCP publish them.

use std::sync::LazyLock;

use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Map, Value, json};
use stepwell_flows::{Dialect, script_properties};
use stepwell_runner::FileContent;

use super::RequestKind;

/// The JSON Schema of each key of a request.
pub fn properties(kind: RequestKind) -> &'static Map<String, Value> {
    static EXECUTE: LazyLock<Map<String, Value>> = LazyLock::new(|| {
        let mut keys = script_properties(Dialect::Request);
        keys.extend(scope("Each becomes the variable of that name.").into_iter().chain(files()));
        keys
    });
    static FLOW: LazyLock<Map<String, Value>> = LazyLock::new(|| {
        let mut backend = properties(RequestKind::Execute)["backend"].clone();
        backend["description"] =
            "Where the scripts that name no backend run. The default is the sandbox.".into();
        let own = [
            key(
                "flow",
                "A path from the project, or a name under .stepwell/flows/.",
                json!({ "type": "string" }),
            ),
            key("input", "What {{input:...}} reads.", json!({})),
            ("backend".to_owned(), backend),
        ];
        own.into_iter().chain(scope("The flow reads each as {{secret:KEY}}.")).collect()
    });
    match kind {
        RequestKind::Execute => &EXECUTE,
        RequestKind::Flow => &FLOW,
    }
}

fn key(name: &str, meaning: &str, mut schema: Value) -> (String, Value) {
    schema["description"] = meaning.into();
    (name.to_owned(), schema)
}

fn object<const N: usize>(keys: [(String, Value); N], required: &[&str]) -> Value {
    json!({ "type": "object", "properties": Map::from_iter(keys), "required": required, "additionalProperties": false })
}

fn map_of(values: &Value) -> Value {
    json!({ "type": "object", "additionalProperties": values })
}

fn list_of(items: &Value) -> Value {
    json!({ "type": "array", "items": items })
}

fn scope(use_of_secrets: &str) -> [(String, Value); 3] {
    let text = json!({ "type": "string" });
    let places = json!({ "type": "string", "enum": ["header", "query", "body"] });
    let secret = [
        key("name", "One of the server's secrets, which the policy must admit.", text.clone()),
        key(
            "value",
            "In place of `name`: a secret of the caller's own, for this request alone.",
            text.clone(),
        ),
        key(
            "hosts",
            "Binds a `value`: the script gets a stand-in, and only these hosts get the value.",
            list_of(&text),
        ),
        key(
            "in",
            "Where in a request a bound `value` may be sent. The default is header.",
            list_of(&places),
        ),
    ];
    let host = [
        key(
            "url",
            "Gets a POST of { function, argument } for each call. The policy's `callbacks` must admit it.",
            text.clone(),
        ),
        key("headers", "Sent with each call, and hidden from the script.", map_of(&text)),
        key("functions", "The names that the script may call.", list_of(&text)),
    ];
    [
        key(
            "tenant",
            "Whose request it is. Tenants share the slots and the queue fairly.",
            text.clone(),
        ),
        key(
            "secrets",
            &format!("Secrets, which are masked. {use_of_secrets}"),
            map_of(&object(secret, &[])),
        ),
        key(
            "host",
            "The caller's application, for `await host.NAME(json)`.",
            object(host, &["url", "functions"]),
        ),
    ]
}

fn files() -> [(String, Value); 2] {
    let content = FileContent::json_schema(&mut SchemaGenerator::default()).to_value();
    [
        key(
            "files",
            "By path: the files of a private folder that the script runs in.",
            map_of(&content),
        ),
        key(
            "collect",
            "Files, folders or globs in that folder, to return if the script wrote them.",
            list_of(&json!({ "type": "string" })),
        ),
    ]
}
