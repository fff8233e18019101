//! The OpenAPI document, generated from the types and from the table of error codes.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};
use stepwell_flows::Report;
use stepwell_runner::{Kind, Rejection, codes};

use super::metrics::OPEN_METRICS;
use super::readiness::ServerReadiness;
use super::routes::{EXECUTE, METRICS, OPENAPI, READINESS, RUN_FLOW};
use crate::request::{RequestKind, properties};

pub(super) fn document() -> &'static str {
    static TEXT: OnceLock<String> = OnceLock::new();
    TEXT.get_or_init(|| format!("{:#}", generate()))
}

fn generate() -> Value {
    let settings = SchemaSettings::draft2020_12()
        .with(|settings| settings.definitions_path = "/components/schemas".into());
    let mut schemas = settings.for_serialize().into_generator();
    let (report, rejection) =
        (json!(schemas.subschema_for::<Report>()), json!(schemas.subschema_for::<Rejection>()));
    let run = |id: &str, summary: &str, request: Value| {
        // Events are only described: as a second media type, they would make a generated client's
        // report a union.
        let meaning = "The report, whatever the verdict of the script. With `Accept: text/event-stream`, the run's \
                       events come instead, each named by its `event` field, and last `report` or `rejection`.";
        let passed = reply(meaning, "application/json", &report);
        let mut responses = Map::from_iter([("200".to_owned(), passed)]);
        responses.extend(rejections(&rejection));
        json!({ "post": {
            "operationId": id,
            "summary": summary,
            "parameters": [{
                "name": "Idempotency-Key",
                "in": "header",
                "description": "A request that repeats a key gets the first one's answer, and does not run.",
                "schema": { "type": "string", "minLength": 1, "maxLength": 255 },
            }],
            "requestBody": { "required": true, "content": { "application/json": { "schema": request } } },
            "responses": responses,
        } })
    };
    let get = |id: &str, summary: &str, responses: Value| json!({ "get": { "operationId": id, "summary": summary, "responses": responses } });
    let readiness = json!(schemas.subschema_for::<ServerReadiness>());
    let paths = json!({
        EXECUTE: run("execute", "Run one script", named("ExecuteRequest")),
        RUN_FLOW: run("runFlow", "Run a flow of the project", named("FlowRequest")),
        READINESS: get("readiness", "Tell whether each backend can run a script", json!({
            "200": reply("Some backend is ready.", "application/json", &readiness),
            "503": reply("None is, or the server is shutting down.", "application/json", &readiness),
        })),
        METRICS: get("metrics", "Give metrics for Prometheus", json!({
            "200": reply("The metrics.", OPEN_METRICS, &json!({ "type": "string" })),
        })),
        OPENAPI: get("openapi", "Describe this service", json!({
            "200": reply("This document.", "application/json", &json!({ "type": "object" })),
        })),
    });
    let mut definitions = schemas.take_definitions(true);
    definitions.values_mut().for_each(as_enum);
    definitions.extend(requests());
    json!({
        "openapi": "3.1.0",
        "info": { "title": "Stepwell", "version": env!("CARGO_PKG_VERSION"), "description": env!("CARGO_PKG_DESCRIPTION") },
        "paths": paths,
        "security": [{ "token": [] }, {}],
        "components": {
            "securitySchemes": { "token": { "type": "http", "scheme": "bearer", "description": "The server's STEPWELL_TOKEN, if it has one." } },
            "schemas": definitions,
        },
    })
}

fn named(definition: &str) -> Value {
    json!({ "$ref": format!("#/components/schemas/{definition}") })
}

fn requests() -> Map<String, Value> {
    let request = |kind, description: &str, required: &[&str]| {
        json!({
            "description": description,
            "type": "object",
            "properties": properties(kind),
            "required": required,
            "additionalProperties": false,
        })
    };
    // Two whole objects, since generators do not read a `oneOf` that has only `required` in it.
    let script = |description, key, without: &[&str]| {
        let mut schema = request(RequestKind::Execute, description, &[key]);
        if let Some(keys) = schema["properties"].as_object_mut() {
            keys.retain(|name, _| !without.contains(&name.as_str()));
        }
        schema
    };
    let all = [
        ("ExecuteRequest", json!({ "oneOf": [named("CodeRequest"), named("PathRequest")] })),
        ("CodeRequest", script("Runs inline code.", "code", &["path"])),
        ("PathRequest", script("Runs a script file.", "path", &["code", "language"])),
        (
            "FlowRequest",
            request(RequestKind::Flow, "Runs a flow of the server's project.", &["flow"]),
        ),
    ];
    all.into_iter().map(|(name, schema)| (name.to_owned(), schema)).collect()
}

/// Turns a `oneOf` of words, which schemars writes for an enum with documented variants, into an
/// `enum`. Generators read only that. Each word's meaning joins the description.
fn as_enum(schema: &mut Value) {
    let Some(variants) = schema["oneOf"].as_array() else { return };
    let (mut words, mut description) =
        (Vec::new(), schema["description"].as_str().unwrap_or_default().to_owned());
    for variant in variants {
        match (variant["const"].as_str(), variant["enum"].as_array()) {
            (Some(word), _) => {
                description += &format!(
                    "\n\n- `{word}`: {}",
                    variant["description"].as_str().unwrap_or_default()
                );
                words.push(json!(word));
            }
            (None, Some(undocumented)) => words.extend_from_slice(undocumented),
            (None, None) => return,
        }
    }
    *schema = json!({ "description": description, "type": "string", "enum": words });
}

fn reply(description: &str, kind: &str, schema: &Value) -> Value {
    json!({ "description": description, "content": { kind: { "schema": schema } } })
}

/// A response for each status that a rejection can have.
fn rejections(schema: &Value) -> BTreeMap<String, Value> {
    let refusing = codes::all().filter(|code| code.rejects || code.kind == Some(Kind::Queue));
    let response = |status| {
        let reason = axum::http::StatusCode::from_u16(status)
            .ok()
            .and_then(|status| status.canonical_reason());
        (
            status.to_string(),
            reply(
                &format!("{}: `error_code` says why.", reason.unwrap_or("Refused")),
                "application/json",
                schema,
            ),
        )
    };
    refusing.map(|code| response(code.http)).collect()
}
