//! JSON as text, against serde_json's trees.

use proptest::prelude::*;
use serde_json::{Value, json};

use crate::{Json, codes};

fn read(text: &str) -> Json {
    Json::parse(text).unwrap()
}

#[test]
fn integers_keep_their_digits_and_are_compared_by_them() {
    let ids = read(
        "[ 89441000300012345671, 89441000300012345672, 9007199254740993, -89441000300012345671 ]",
    );
    assert_eq!(ids[0].as_json(), "89441000300012345671");
    assert_eq!(serde_json::to_string(&ids).unwrap(), ids.as_json());
    assert_eq!(ids[0].read::<u128>().unwrap(), 89441000300012345671);
    assert_eq!(ids[0].to_value(), json!("89441000300012345671"));
    assert!(ids[0] != ids[1] && ids[0].compare_numbers(&ids[1]).unwrap().is_lt());
    assert!(ids[3].compare_numbers(&read("-89441000300012345672")).unwrap().is_gt());
    assert_ne!(ids[2], read("9007199254740992.0"));
    assert_eq!(read("[1e21, 3.0, -0]"), read("[1000000000000000000000, 3, 0]"));
    assert_ne!(read("1e21"), read("1000000000000000000001"));
}

#[test]
fn numbers_are_put_into_text_as_javascript_writes_them() {
    let text = read("[2.5e-6, 2.5e19, 1e21, 1e-7, 3.0, -0, 1790000000000000123, \"3.0\"]")
        .to_text()
        .into_owned();
    assert_eq!(text, "[0.0000025,25000000000000000000,1e+21,1e-7,3,0,1790000000000000123,\"3.0\"]");
}

#[test]
fn half_a_surrogate_pair_is_replaced_and_a_whole_one_is_kept() {
    let read = read(r#"{"\ud83d": ["hi \ud83d", "\ude00\ud83d\ude00", "\ud83d\n\\ud83d\/"]}"#);
    assert_eq!(
        read.to_value(),
        json!({ "\u{fffd}": ["hi \u{fffd}", "\u{fffd}😀", "\u{fffd}\n\\ud83d/"] })
    );
}

#[test]
fn what_cannot_be_used_is_refused_with_its_place() {
    let deep = format!("\n{}{}", "[".repeat(100_000), "]".repeat(100_000));
    for (text, cause) in
        [("[1,\n2,]", "not valid JSON"), ("\n1e999", "too large"), (&deep, "nested more than 528")]
    {
        let rejection = crate::Rejection::from(Json::parse(text).unwrap_err());
        assert!(
            rejection.is(codes::JSON_INVALID) && rejection.message.contains(cause),
            "{rejection}"
        );
        assert_eq!(rejection.detail.line, Some(2));
    }
}

#[test]
fn a_fingerprint_ignores_the_order_of_keys_and_nothing_else() {
    let print = |text| read(text).fingerprint();
    assert_eq!(
        print(r#"{"a":[1.0,{"x":1,"y":2}],"b":null}"#),
        print(r#"{"b":null,"a":[1,{"y":2,"x":1}]}"#)
    );
    for (left, right) in
        [("[[1],2]", "[[1,2]]"), ("[1,2]", "[12]"), ("[[],[]]", "[[[]]]"), ("[{}]", "[[]]")]
    {
        assert_ne!(print(left), print(right));
    }
}

fn any_value() -> impl Strategy<Value = Value> {
    let text = r#"[a"\\/:,\[\]{}\n\x01 é😀u]{0,6}"#;
    let scalar = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        text.prop_map(Value::from),
    ];
    scalar.prop_recursive(4, 24, 4, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::vec((text, inner), 0..4).prop_map(Value::from_iter),
        ]
    })
}

fn rebuilt(json: &Json) -> Json {
    match (json.as_list(), json.as_map()) {
        (Some(items), _) => Json::list(items.iter().map(rebuilt)),
        (_, Some(map)) => Json::map(map.iter().map(|(key, value)| (key, rebuilt(value)))),
        _ => json.as_str().map_or_else(|| json.clone(), Json::from),
    }
}

proptest! {
    #![proptest_config(super::seeded(500))]

    #[test]
    fn it_agrees_with_serde_json(value in any_value()) {
        let (pretty, compact) = (serde_json::to_string_pretty(&value).unwrap(), value.to_string());
        let json = read(&pretty);
        prop_assert_eq!(json.as_json(), &compact);
        prop_assert_eq!(rebuilt(&json).to_string(), compact);
        prop_assert_eq!(json.pretty(), pretty);
        prop_assert_eq!(json.to_value(), value);
    }
}
