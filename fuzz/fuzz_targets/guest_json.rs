//! The real sandbox reads and writes JSON as serde_json does: by `JSON.parse` and `JSON.stringify`,
//! and as `input` and `output`. The guest has no counters, so it is the host's readers of the same
//! text that guide the search.

#![no_main]

use std::sync::{Arc, LazyLock};

use serde::de::IgnoredAny;
use serde_json::{Value, json};
use stepwell_host::sandbox::{Sandbox, SandboxOptions};
use stepwell_runner::{Admitted, Backend, Call, CancellationToken, Json, Runner, cache_dir};

const SCRIPT: &str = "
    try { output.written = JSON.stringify(JSON.parse(input.text)) } catch (error) { output.error = error.name }
    if ('value' in input) output.value = input.value";
/// `output` may not have the first as a key, and serde_json gives the second a meaning of its own.
const SPECIAL_KEYS: [&str; 2] = ["__proto__", "$serde_json::private"];

static STEP: LazyLock<(Runner, Admitted)> = LazyLock::new(|| {
    let options = SandboxOptions { cache_dir: cache_dir(), slots: 1, is_brief: false };
    let runner = stepwell_fuzz::runner(Some(Arc::new(Sandbox::new(options))));
    let admitted = stepwell_fuzz::admit(&runner, Backend::Sandbox, SCRIPT, 10_000);
    (runner, admitted)
});

libfuzzer_sys::fuzz_target!(|text: &str| {
    let is_special = |json: Json| SPECIAL_KEYS.iter().any(|key| json.as_json().contains(key));
    let expected = serde_json::from_str::<Value>(text).ok();
    let expected = expected.filter(|_| !Json::parse(text).is_ok_and(is_special));
    let input = match expected {
        Some(_) => format!(r#"{{"text":{},"value":{text}}}"#, json!(text)),
        None => json!({ "text": text }).to_string(),
    };
    let (runner, admitted) = &*STEP;
    let run = runner.begin(CancellationToken::new());
    let call = Call::new(Some(Json::parse(&input).unwrap()), Vec::new());
    let outcome = stepwell_fuzz::block_on(run.script(admitted, call));
    let output = outcome.output.as_ref().unwrap_or_else(|| panic!("{outcome:?}")).real_json();

    let is_json = serde_json::from_str::<IgnoredAny>(text).is_ok();
    assert_eq!(output["error"].as_str(), (!is_json).then_some("SyntaxError"));
    if let Some(expected) = expected {
        for found in [output["written"].as_str().unwrap(), output["value"].as_json()] {
            assert_eq!(
                as_doubles(serde_json::from_str(found).unwrap()),
                as_doubles(expected.clone())
            );
        }
    }
});

/// With each number as JavaScript holds it.
fn as_doubles(value: Value) -> Value {
    match value {
        Value::Number(number) => json!(number.as_f64()),
        Value::Array(items) => items.into_iter().map(as_doubles).collect(),
        Value::Object(entries) => {
            entries.into_iter().map(|(key, value)| (key, as_doubles(value))).collect()
        }
        other => other,
    }
}
