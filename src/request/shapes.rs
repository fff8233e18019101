//! The two requests as types, for writing one and for its schema.
//!
//! They are not read through serde, whose errors would name no field and no admitted values.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;
use stepwell_runner::{Allow, Backend};

/// Runs one script. Give exactly one of `code` and `path`.
#[derive(Clone, Default, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ExecuteRequest {
    /// The source of an ES module. It can import built-ins and packages, but no files.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<String>,
    /// A script file, relative to the server's project.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// The default is the sandbox.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub backend: Option<Backend>,
    /// Milliseconds that the script may take.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1))]
    pub timeout: Option<u64>,
    /// MiB that the script may hold.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1))]
    pub memory: Option<u64>,
    /// The script's global `input`. `{{...}}` in it is plain data.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input: Option<Value>,
    /// The script's variables. A value may hold `{{secret:NAME}}` or `{{env:NAME}}`, if the policy admits it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub env: Option<BTreeMap<String, String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub allow: Option<Allow>,
}

/// Runs a flow of the server's project.
#[derive(Clone, Default, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct FlowRequest {
    /// A path from the project, or a name under `.stepwell/flows/`.
    pub flow: String,
    /// What `{{input:...}}` reads. `{{...}}` in it is plain data.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input: Option<Value>,
    /// The backend of the steps that name none. The default is the sandbox.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub backend: Option<Backend>,
}
