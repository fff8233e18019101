//! The JSON Schema of flow files, for editors. The parser is the authority, and a test holds the two together.

use serde_json::Value;

use crate::{Dialect, script_properties};

/// A JSON Schema (draft 7, which editors know best) for flow files.
pub fn schema() -> Value {
    let mut schema: Value = serde_json::from_str(include_str!("flow.schema.json")).expect("the schema is JSON");
    schema["definitions"]["script"]["properties"] = script_properties(Dialect::Flow).into();
    schema
}
