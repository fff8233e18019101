//! The JSON Schema of flow files, for editors. The parser is the authority, and a test holds the two together.

use serde_json::Value;

/// A JSON Schema (draft 7, which editors know best) for flow files.
pub fn schema() -> Value {
    serde_json::from_str(include_str!("flow.schema.json")).expect("a test parses the same text")
}
