//! The JSON Schema of flow files, for editors. The parser is the authority, and a test holds the
//! two together.

use serde_json::{Value, json};

use crate::keys::DEFAULTABLE;
use crate::{Dialect, script_properties};

/// A JSON Schema (draft 7, which editors know best) for flow files.
pub fn schema() -> Value {
    let mut schema: Value =
        serde_json::from_str(include_str!("flow.schema.json")).expect("the schema is JSON");
    let mut keys = script_properties(Dialect::Flow);
    schema["definitions"]["script"]["properties"] = keys.clone().into();
    keys.retain(|key, _| DEFAULTABLE.contains(&key.as_str()));
    schema["properties"]["defaults"]["properties"] = keys.into();
    for step in schema["definitions"]["step"]["anyOf"].as_array_mut().into_iter().flatten() {
        let name = json!({ "$ref": "#/definitions/optionalName" });
        step["properties"]["name"] =
            json!({ "description": "What reports call the step.", "allOf": [name] });
    }
    schema
}
