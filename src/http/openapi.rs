//! The OpenAPI document, generated from the types and from the table of error codes.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};
use stepwell_flows::Report;
use stepwell_runner::{Kind, Rejection, codes};

use super::readiness::ServerReadiness;
use super::routes::{EXECUTE, METRICS, OPENAPI, READINESS, RUN_FLOW};
use crate::request::{ExecuteRequest, FlowRequest};

pub(super) fn document() -> &'static str {
    static TEXT: OnceLock<String> = OnceLock::new();
    TEXT.get_or_init(|| format!("{:#}", generate()))
}

fn generate() -> Value {
    let settings =
        SchemaSettings::draft2020_12().with(|settings| settings.definitions_path = "/components/schemas".into());
    let mut schemas = settings.for_serialize().into_generator();
    let (report, rejection) = (json!(schemas.subschema_for::<Report>()), json!(schemas.subschema_for::<Rejection>()));
    let run = |id: &str, summary: &str, request: Value| {
        let events = "The run's events, each named by its `event` field, and last `report` or `rejection`.";
        let mut passed = reply("The report, whatever the verdict of the script.", "application/json", &report);
        passed["content"]["text/event-stream"] = json!({ "schema": { "type": "string", "description": events } });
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
        EXECUTE: run("execute", "Run one script", json!(schemas.subschema_for::<ExecuteRequest>())),
        RUN_FLOW: run("runFlow", "Run a flow of the project", json!(schemas.subschema_for::<FlowRequest>())),
        READINESS: get("readiness", "Tell whether each backend can run a script", json!({
            "200": reply("Some backend is ready.", "application/json", &readiness),
            "503": reply("None is, or the server is shutting down.", "application/json", &readiness),
        })),
        METRICS: get("metrics", "Give metrics for Prometheus", json!({
            "200": reply("The metrics.", "text/plain", &json!({ "type": "string" })),
        })),
        OPENAPI: get("openapi", "Describe this service", json!({
            "200": reply("This document.", "application/json", &json!({ "type": "object" })),
        })),
    });
    json!({
        "openapi": "3.1.0",
        "info": { "title": "Stepwell", "version": env!("CARGO_PKG_VERSION"), "description": env!("CARGO_PKG_DESCRIPTION") },
        "paths": paths,
        "security": [{ "token": [] }, {}],
        "components": {
            "securitySchemes": { "token": { "type": "http", "scheme": "bearer", "description": "The server's STEPWELL_TOKEN, if it has one." } },
            "schemas": schemas.take_definitions(true),
        },
    })
}

fn reply(description: &str, kind: &str, schema: &Value) -> Value {
    json!({ "description": description, "content": { kind: { "schema": schema } } })
}

/// A response for each status that a rejection can have.
fn rejections(schema: &Value) -> BTreeMap<String, Value> {
    let refusing = codes::all().filter(|code| code.rejects || code.kind == Some(Kind::Queue));
    let response = |status| {
        let reason = axum::http::StatusCode::from_u16(status).ok().and_then(|status| status.canonical_reason());
        (
            status.to_string(),
            reply(&format!("{}: `error_code` says why.", reason.unwrap_or("Refused")), "application/json", schema),
        )
    };
    refusing.map(|code| response(code.http)).collect()
}
