use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;
use stepwell_runner::{codes, yaml};

use super::{FlowText, Written};

fn step(text: &str) -> Written {
    Written::of(&yaml::parse(text).unwrap())
}

/// Files as people save them, with `@` where the new step belongs.
const SAVED: &[(&str, &str)] = &[
    ("steps:\n  - wait: 1\n@", "  - echo: new\n"),
    ("# top\nsteps:\n- wait: 1 # why\n@\n# about cleanup\ncleanup:\n- wait: 2\n", "- echo: new\n"),
    ("steps:\n    -   wait: 1\n    # next, log in\n@cleanup: []\n", "    - echo: new\n"),
    ("steps:\n  - wait: 1\n# a note\n@\n\n", "  - echo: new\n"),
    ("\u{feff}steps:\r\n  - echo: é\r\n@cleanup: []\r\n", "  - echo: new\r\n"),
    ("steps:\r  - wait: 1\r@cleanup: []\r", "  - echo: new\r"),
    ("---\nsteps:\n  -\n    wait: 1\n@...\n", "  - echo: new\n"),
    ("steps:\n  - echo: |\n      a\n      # b\n@\ncleanup: []\n", "  - echo: new\n"),
    ("steps:\n  - echo: |+\n      a\n\n@cleanup: []\n", "  - echo: new\n"),
    ("steps:\n  - &first { wait: 1 }\n  - *first\n@", "  - echo: new\n"),
    (
        "cleanup:\n  - wait: 2\nsteps:\n  - when: { value: 1, equals: 1 }\n    steps:\n      - wait: 1\n@",
        "  - echo: new\n",
    ),
    ("steps: [{ wait: 1 }@] # short\n", ", { echo: new }"),
    ("steps: [\n  { wait: 1 }@, # why\n]\n", ", { echo: new }"),
    ("{\"steps\": [{\"wait\": 1}@]}", ", { echo: new }"),
    ("{\"steps\": [@]}\n", "{ echo: new }"),
];

#[test]
fn appending_keeps_every_other_byte_and_undoing_restores_them() {
    for (file, new) in SAVED {
        let before = FlowText::parse(&file.replace('@', "")).unwrap();
        let after = before.with_step(&step("echo: new")).expect(file);
        assert_eq!(after.text(), file.replace('@', new));
        assert_eq!(after.without_step(before.steps().len()).expect(file).text(), before.text());
    }
}

#[test]
fn an_empty_list_becomes_a_block_and_back() {
    for (before, after, undone) in [
        ("steps: []\n", "steps:\n  - echo: new\n", "steps: []\n"),
        (
            "steps: [] # none\ncleanup: []",
            "steps: # none\n  - echo: new\ncleanup: []",
            "steps: [] # none\ncleanup: []",
        ),
        ("steps:", "steps:\n  - echo: new\n", "steps: []\n"),
        (
            "steps:\ncleanup: []\n",
            "steps:\n  - echo: new\ncleanup: []\n",
            "steps: []\ncleanup: []\n",
        ),
    ] {
        let appended =
            FlowText::parse(before).unwrap().with_step(&step("echo: new")).expect(before);
        assert_eq!(appended.text(), after);
        assert_eq!(appended.without_step(0).unwrap().text(), undone);
    }
}

#[test]
fn a_step_is_removed_from_between_others() {
    let flow = FlowText::parse("steps:\n  - wait: 1\n  - wait: 2\n  # mine\n  - wait: 3").unwrap();
    assert_eq!(flow.without_step(1).unwrap().text(), "steps:\n  - wait: 1\n  # mine\n  - wait: 3");
}

#[test]
fn an_edit_that_would_change_another_key_is_refused() {
    let flow = FlowText::parse("steps: &all\n  - wait: 1\ncleanup: *all\n").unwrap();
    assert!(flow.with_step(&step("echo: new")).err().unwrap().is(codes::FLOW_NOT_APPENDABLE));
}

#[test]
fn the_prerequisite_is_added_or_replaced() {
    for (before, after) in [
        ("# top\nsteps: []\n", "# top\nexecutionPrerequisite: \"no\"\nsteps: []\n"),
        (
            "executionPrerequisite: up # why\nsteps: []\n",
            "executionPrerequisite: \"no\" # why\nsteps: []\n",
        ),
        (
            "executionPrerequisite: >\n  up\nsteps: []\n",
            "executionPrerequisite: \"no\"\nsteps: []\n",
        ),
    ] {
        assert_eq!(FlowText::parse(before).unwrap().with_prerequisite("no").unwrap().text(), after);
    }
}

#[test]
fn scalars_keep_their_spelling() {
    let given =
        step("script:\n  path: a.mjs\n  env: { V: 3.10, P: 0080, Q: '1' }\n  input:\n    none:\n");
    let lines = [
        "- script:",
        "    path: a.mjs",
        "    env: { V: 3.10, P: 0080, Q: \"1\" }",
        "    input: { none:  }",
    ];
    assert_eq!(given.item_lines(), lines);
    assert_eq!(FlowText::fresh(None).unwrap().with_step(&given).unwrap().steps(), [given]);
}

fn awkward_text() -> impl Strategy<Value = String> {
    let pieces = [
        "no", "3.10", "~", "<<", "- ", ": ", " #", "\"", "'", "\\", "\n", "\r", "\t", " ", "../",
        "a", "\u{85}", "\u{feff}", "\0",
    ];
    let piece = prop_oneof![
        prop::sample::select(pieces.to_vec()).prop_map(String::from),
        any::<char>().prop_map(String::from)
    ];
    prop::collection::vec(piece, 0..5).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_text_reads_back_as_it_was_given(text in awkward_text()) {
        let steps = [json!({ "echo": text }), json!({ "script": { "path": text, "input": { &text: [text] } } })];
        let mut flow = FlowText::fresh(Some(&text)).unwrap();
        for step in &steps {
            flow = flow.with_step(&Written::from_json(&step.into())).unwrap();
        }
        let read = yaml::Field::root(&yaml::parse(&flow.text()).unwrap()).json().unwrap();
        prop_assert_eq!(read, json!({ "executionPrerequisite": text, "steps": steps }));
    }
}
