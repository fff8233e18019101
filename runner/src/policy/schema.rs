//! JSON Schemas of a policy file and of the user's config, for editors.

use serde_json::{Map, Value, json};

use super::Policy;
use super::limits::SETTINGS;
use crate::{Backend, Place};

const DIALECT: &str = "https://json-schema.org/draft/2020-12/schema";

impl Policy {
    /// The JSON Schema of a policy file.
    pub fn file_schema() -> Value {
        let secret = object(
            "A secret that steps may ask for.",
            json!({
                "hosts": texts("Binds it: scripts get a stand-in, and only these hosts get the value."),
                "in": {
                    "description": "Where in a request a bound secret may stand. The default is header.",
                    "type": "array",
                    "items": { "enum": Place::ALL },
                },
            }),
        );
        let properties = json!({
            "backends": {
                "description": "The backends that a step may ask for. The default is the sandbox.",
                "type": "array",
                "items": { "enum": Backend::ALL },
            },
            "roots": texts("Where named flows, scripts and recordings may lie. The default is the project."),
            "allow": object("A step may ask for these grants, or for less.", json!({
                "net": texts("Hosts: host, host:port, *.example.com or *."),
                "connect": texts("Hosts for raw TCP and TLS sockets, written as for net."),
                "read": texts("Folders or files, relative to the project."),
                "write": texts("Folders or files, relative to the project."),
            })),
            "env": texts("The host variables that {{env:NAME}} may name. An entry may end in *."),
            "secrets": { "type": "object", "additionalProperties": secret },
            "tools": texts("SERVER/TOOL. An entry may end in *."),
            "callbacks": texts("The hosts that a request may name in `host.url`."),
            "proxy": { "description": "The one proxy that the sandbox uses.", "type": "string", "format": "uri" },
            "scripts": scripts(),
        });
        document(
            "Stepwell policy",
            object(
                "The ceiling on what steps may ask for. What is left out is denied.",
                properties,
            ),
        )
    }

    /// The JSON Schema of the user's `config.yaml`.
    pub fn config_schema() -> Value {
        document(
            "Stepwell config",
            object("The user's own settings.", json!({ "scripts": scripts() })),
        )
    }
}

fn scripts() -> Value {
    let settings = SETTINGS.iter().map(|(key, range, meaning)| {
        let schema =
            json!({ "description": meaning, "type": "integer", "minimum": range.start(), "maximum": range.end() });
        ((*key).to_owned(), schema)
    });
    object("Caps on time, memory and slots.", settings.collect::<Map<_, _>>().into())
}

fn texts(description: &str) -> Value {
    json!({ "description": description, "type": "array", "items": { "type": "string" } })
}

fn object(description: &str, properties: Value) -> Value {
    json!({ "description": description, "type": ["object", "null"], "properties": properties, "additionalProperties": false })
}

fn document(title: &str, mut schema: Value) -> Value {
    schema["$schema"] = DIALECT.into();
    schema["title"] = title.into();
    schema
}
