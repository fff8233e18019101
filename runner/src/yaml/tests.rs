use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::{Field, MAX_DEPTH, Node, Position, parse};
use crate::{Rejection, codes};

fn read(text: &str) -> Result<Value, Rejection> {
    Field::root(&parse(text)?).json().map(|json| json.to_value())
}

#[test]
fn scalars_follow_the_core_schema_as_json_and_stay_as_typed_as_text() {
    let tree = parse(
        "[3.10, 0080, no, 48213e7, ~, True, 0x1F, 1_000, inf, -.5, '7', !!str 8, 2024-01-02]",
    )
    .unwrap();
    let root = Field::root(&tree);
    let json = json!([
        3.1,
        80,
        "no",
        48213e7,
        null,
        true,
        31,
        "1_000",
        "inf",
        -0.5,
        "7",
        "8",
        "2024-01-02"
    ]);
    assert_eq!(root.json().unwrap(), json);
    let texts: Vec<_> = root.list().unwrap().map(|item| item.text().unwrap()).collect();
    assert_eq!(texts[..6], ["3.10", "0080", "no", "48213e7", "~", "True"]);
}

#[test]
fn a_number_that_json_would_change_is_refused() {
    for number in [".inf", ".nan", "1e999", "0x123456789012345678901234567890"] {
        let rejection = read(&format!("a: [{number}]")).unwrap_err();
        assert_eq!(rejection.detail.field.as_deref(), Some("a[0]"), "{number}");
    }
    let long = parse("[-00123456789012345678901234567890]").unwrap();
    assert_eq!(Field::root(&long).json().unwrap().as_json(), "[-123456789012345678901234567890]");
}

#[test]
fn a_file_saved_on_windows_reads_like_a_clean_one() {
    let saved = "\u{feff}---\r\n# note\r\na: |\r\n  one\r\n  two\r\nb: 1 # why\r\n...\r\n---\r\n";
    assert_eq!(read(saved).unwrap(), json!({ "a": "one\ntwo\n", "b": 1 }));
    assert_eq!(read("# nothing\n").unwrap(), Value::Null);
}

#[test]
fn a_written_key_beats_a_merged_one_and_an_earlier_merge_beats_a_later() {
    let merged =
        read("- &a { x: 1, y: 1 }\n- &b { y: 2, z: 2 }\n- { x: 0, <<: [*a, *b] }\n- { '<<': *a }")
            .unwrap();
    assert_eq!(merged[2], json!({ "x": 0, "y": 1, "z": 2 }));
    assert_eq!(merged[3], json!({ "<<": { "x": 1, "y": 1 } }));
}

#[test]
fn faults_have_a_code_and_a_line() {
    let wide: String = (0..20).map(|n| format!("k{n}: 1\n")).collect();
    for (text, code, line) in [
        ("a: 1\nb: 2\na: 3".to_owned(), codes::DUPLICATE_KEY, 3),
        (wide + "k3: 2", codes::DUPLICATE_KEY, 21),
        ("a: 1\n---\nb: 2".to_owned(), codes::YAML_INVALID, 3),
        ("a: 1\nb: {{output:x}}".to_owned(), codes::YAML_INVALID, 2),
        ("a: &a [*a]".to_owned(), codes::YAML_INVALID, 1),
        ("a: !include b".to_owned(), codes::YAML_INVALID, 1),
        ("a:\n  <<: 3".to_owned(), codes::YAML_INVALID, 2),
        ("[".repeat(100_000), codes::YAML_TOO_DEEP, 1),
    ] {
        let rejection = read(&text).unwrap_err();
        assert_eq!(
            (&*rejection.error_code, rejection.detail.line),
            (code.name, Some(line)),
            "{text:.40}"
        );
    }
}

#[test]
fn a_cause_that_cannot_be_seen_is_named() {
    for (text, cause) in [
        ("a:\u{a0}1\nb: 2", "Line 1 has a no-break"),
        ("a:\n\tb: 1", "tabs"),
        ("echo: note: hi", "quotes"),
    ] {
        let recovery = read(text).unwrap_err().recovery;
        assert!(recovery.contains(cause), "{recovery}");
    }
}

#[test]
fn aliases_count_as_what_they_stand_for() {
    let levels = |count, item: fn(usize) -> String| -> String {
        (1..count).map(|n| format!("- &a{n} [{}]\n", item(n - 1))).collect()
    };
    let wide = format!("- &a0 x\n{}", levels(30, |below| format!("*a{below}, ").repeat(9)));
    assert!(parse(&wide).unwrap_err().is(codes::YAML_TOO_LARGE));
    let long = format!("- &a {}\n{}", "x".repeat(1 << 16), "- *a\n".repeat(2000));
    assert!(parse(&long).unwrap_err().is(codes::YAML_TOO_LARGE));
    let deep = |count| format!("- &a0 x\n{}", levels(count, |below| format!("*a{below}")));
    assert!(parse(&deep(MAX_DEPTH)).is_ok());
    assert!(parse(&deep(MAX_DEPTH + 1)).unwrap_err().is(codes::YAML_TOO_DEEP));
}

#[test]
fn a_misspelt_key_is_named_with_its_place_and_the_admitted_ones() {
    let tree = parse("steps:\n  - timout: 5\n").unwrap();
    let root = Field::root(&tree);
    let steps = root.fields(&["steps"]).unwrap().require("steps").unwrap();
    let step = steps.list().unwrap().next().unwrap();
    let detail = step.fields(&["path", "timeout"]).err().unwrap().detail;
    assert_eq!(detail.field.as_deref(), Some("steps[0].timout"));
    assert_eq!((detail.line, detail.column), (Some(2), Some(5)));
    assert_eq!(detail.suggestion.as_deref(), Some("timeout"));
    assert_eq!(tree.locate("steps[0].timout"), Some(Position { line: 2, column: 13 }));
    assert_eq!(tree.locate("steps[0].absent"), Some(Position { line: 2, column: 5 }));
}

#[test]
fn json_survives_the_tree() {
    let value = json!({ "text": ["3.10", "null", ""], "numbers": [1, -1, 0.1, 1e300, u64::MAX], "none": null });
    assert_eq!(Field::root(&Node::from_json(&(&value).into())).json().unwrap(), value);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, ..ProptestConfig::default() })]

    #[test]
    fn any_text_is_read_or_refused_with_a_line(text in r#"([-:?,\[\]{}&*!|>'"%#<a1. \t\r\n\u{feff}é]|<<: |- |: |---){0,40}"#) {
        if let Err(rejection) = read(&text) {
            prop_assert!(rejection.detail.line.is_some());
        }
    }
}
