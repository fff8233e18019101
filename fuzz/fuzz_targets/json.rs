//! `Json` reads what serde_json reads, to the same value, whole and part by part.

#![no_main]

use serde_json::Value;
use stepwell_runner::Json;

/// serde_json gives an object with this key a meaning of its own.
const PRIVATE_KEY: &str = "$serde_json::private";

libfuzzer_sys::fuzz_target!(|text: &str| {
    let ours = Json::parse(text);
    if let Ok(json) = &ours {
        assert_eq!(Json::parse(json.as_json()).unwrap().as_json(), json.as_json());
    }
    if let Ok(theirs) = serde_json::from_str::<Value>(text) {
        let ours = ours.unwrap();
        if !ours.as_json().contains(PRIVATE_KEY) {
            assert_same(&ours, &theirs);
        }
    }
});

fn assert_same(ours: &Json, theirs: &Value) {
    match theirs {
        Value::Array(items) => {
            let own_items = ours.as_list().unwrap();
            assert_eq!(own_items.len(), items.len());
            for (own, item) in own_items.iter().zip(items) {
                assert_same(own, item);
            }
        }
        Value::Object(entries) => {
            assert_eq!(ours.as_map().unwrap().len(), entries.len());
            for (key, value) in entries {
                assert_same(ours.get(key).unwrap(), value);
            }
        }
        Value::Number(number) => assert_eq!(ours.as_f64(), number.as_f64()),
        _ => assert_eq!(&ours.to_value(), theirs),
    }
}
