//! What the parser takes and refuses, and that the published schema agrees with it.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use stepwell_flows::{Checker, References, outline, schema};
use stepwell_runner::yaml::{self, Field};

use crate::project::Project;

/// Between them they use every key.
const GOOD: &[&str] = &[
    r#"
executionPrerequisite: the shop is up
idempotent: true
name: Checkout
tags: [smoke]
x-anchors: [1]
defaults: { env: { A: b }, allow: { read: [c] }, timeout: 5, backend: node }
steps:
  - script:
      path: seed.mjs
      backend: node
      timeout: 60000
      memory: "{{input:memory}}"
      input: { qty: "{{input:qty}}" }
      env: { TOKEN: "{{secret:T}}", PORT: 0080 }
      allow: { net: ["localhost:3000"], read: [fixtures], write: [out] }
  - assert: { value: "{{output:total}}", equals: 39.5 }
  - assert: { value: "{{output:tags}}", contains: new }
  - assert: { value: "{{output:id}}", matches: ^ord }
  - echo: "order {{output:id}}"
  - wait: 250
  - run: shared/login
  - { name: Log in, run: shared/login, input: { user: ada }, as: ada }
  - { retry: { times: 3, every: 100 }, steps: [{ assert: { value: 1, greaterThan: 0 } }] }
  - { each: [1], as: all, jobs: 2, steps: [{ assert: { value: 1, not: { lessThan: 0 } } }] }
  - { each: { file: rows.csv }, steps: [{ assert: { not: { value: 1, equals: 2 } } }] }
  - when: { value: "{{output:paid}}", exists: false }
    steps: [{ script: { path: pay.mjs } }]
  - { tool: browser/navigate, args: { url: x }, as: page, timeout: 5 }
cleanup: [{ echo: bye }]
"#,
    r#"
schema_version: 1
max_phase: auto
decision_min_phase: auto
phases:
  - id: plan
    name: Draft
    steps: [{ decide: { type: read, subject: s, note: n } }]
    artifacts_out: [out/plan.json]
    prerequisites:
      - file_validates: [out/plan.json, schema.json]
      - any: [{ decision_exists: read }, { all: [{ all_approved: change }, { decision_subject_exists: [read, s] }] }]
    advance: kind:phase
"#,
];

fn as_json(text: &str) -> Value {
    Field::root(&yaml::parse(text).unwrap()).json().unwrap().to_value()
}

/// Each document that differs from `value` in one place: a key dropped, a key added, or a value
/// replaced.
fn variations(value: &Value) -> Vec<Value> {
    let mut found =
        vec![json!(null), json!(0), json!(-1), json!([]), json!({}), json!(""), json!([["x"]])];
    match value {
        Value::Object(map) => {
            let with = |key: &str, inner: Value| {
                let mut changed = value.clone();
                changed[key] = inner;
                changed
            };
            found.push(with("surplus", json!(1)));
            for (key, inner) in map {
                found.push(map.clone().into_iter().filter(|(other, _)| other != key).collect());
                found.extend(variations(inner).into_iter().map(|inner| with(key, inner)));
            }
        }
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                found.extend(variations(item).into_iter().map(|inner| {
                    let mut changed = value.clone();
                    changed[index] = inner;
                    changed
                }));
            }
        }
        _ => {}
    }
    found
}

#[test]
fn the_schema_and_the_parser_agree() {
    let validator = jsonschema::validator_for(&schema()).unwrap();
    let (mut taken, mut refused) = (0, 0);
    for good in GOOD.iter().map(|text| as_json(text)) {
        assert!(validator.is_valid(&good) && outline(&good.to_string()).is_ok());
        for document in variations(&good) {
            let parsed = outline(&document.to_string());
            assert_eq!(validator.is_valid(&document), parsed.is_ok(), "{parsed:?}\n{document}");
            *if parsed.is_ok() { &mut taken } else { &mut refused } += 1;
        }
    }
    assert!(taken > 100 && refused > 100, "{taken} taken, {refused} refused");
}

#[test]
fn a_refusal_names_its_code_field_and_place() {
    let project = Project::with(&[
        ("s.mjs", ""),
        ("Shared/login.yaml", "steps: []"),
        ("gated.yaml", "phases: [{ id: a }]"),
    ]);
    for (step, code, field, column) in [
        ("{ ecoh: hi }", "unknown_directive", "ecoh", 7),
        ("{ echo: hi, wait: 1 }", "unknown_field", "wait", 17),
        ("{ script: s.mjs }", "invalid_value", "script", 15),
        ("{ script: {} }", "missing_field", "script.path", 15),
        ("{ script: { path: s.mjs, timeout: 1.5 } }", "timeout_invalid", "script.timeout", 39),
        ("{ script: { path: s.mjs, memory: 99999 } }", "memory_over_cap", "script.memory", 38),
        (
            "{ script: { path: s.mjs, allow: { net: [ok, 'a b'] } } }",
            "allow_invalid",
            "script.allow.net[1]",
            49,
        ),
        ("{ script: { path: s.mjs, env: { A: [1] } } }", "invalid_value", "script.env.A", 40),
        (
            "{ script: { path: s.mjs, env: { A: '{{secret:NO_SUCH}}' } } }",
            "secret_not_found",
            "script.env.A",
            40,
        ),
        (
            "{ script: { path: s.mjs, input: { '{{input:k}}': 1 } } }",
            "reference_not_allowed",
            "script.input.{{input:k}}",
            54,
        ),
        ("{ script: { path: '{{input:p}}' } }", "reference_not_allowed", "script.path", 23),
        ("{ script: { path: '{{env:NO_SUCH_VARIABLE}}' } }", "env_not_found", "script.path", 23),
        ("{ script: { path: Shared } }", "script_not_found", "script.path", 23),
        ("{ echo: '{{secret:S}}' }", "reference_not_allowed", "echo", 13),
        ("{ echo: '{{ouput:a}}' }", "reference_invalid", "echo", 13),
        ("{ echo: '{{output:a' }", "reference_invalid", "echo", 13),
        ("{ echo: '{{output:a..b}}' }", "reference_invalid", "echo", 13),
        ("{ wait: 1s }", "invalid_value", "wait", 13),
        ("{ assert: { value: 1 } }", "missing_field", "assert", 15),
        ("{ assert: { value: 1, equals: 1, exists: true } }", "invalid_value", "assert.exists", 38),
        ("{ assert: { value: 1, matches: '(?=a)' } }", "pattern_invalid", "assert.matches", 36),
        ("{ run: shared/login }", "path_case_mismatch", "run", 12),
        ("{ run: absent }", "flow_not_found", "run", 12),
        ("{ run: gated }", "phases_not_supported", "run", 12),
        ("{ tool: navigate }", "invalid_value", "tool", 13),
        ("{ tool: a/b }", "tools_unavailable", "tool", 13),
    ] {
        let rejection = project.check(&format!("steps:\n  - echo: first\n  - {step}")).unwrap_err();
        let detail = &rejection.detail;
        let found = (
            &*rejection.error_code,
            detail.field.clone(),
            detail.file.as_deref(),
            detail.line,
            detail.column,
        );
        assert_eq!(
            found,
            (code, Some(format!("steps[1].{field}")), Some("flow.yaml"), Some(3), Some(column)),
            "{step}"
        );
    }
}

#[test]
fn a_fault_in_a_nested_flow_is_placed_in_that_flow() {
    let project = Project::with(&[
        ("lib/a.yaml", "steps:\n  - run: b"),
        ("lib/b.yml", "steps:\n\n  - script: { path: x.mjs }"),
    ]);
    let detail = project.check("steps: [{ run: lib/a }]").unwrap_err().detail;
    assert_eq!((detail.file.as_deref(), detail.line), (Some("lib/b.yml"), Some(3)));
    assert_eq!(detail.field.as_deref(), Some("steps[0].script.path"));
}

#[test]
fn a_cycle_is_refused_and_a_flow_that_is_run_twice_is_not_one() {
    let files = [
        ("a.yaml", "steps: [{ run: b }]"),
        ("b.yaml", "steps: []\ncleanup: [{ run: ./a }]"),
        ("c.yaml", "steps: []"),
    ];
    let project = Project::with(&files);
    assert_eq!(
        project.check("steps: [{ run: a }]").unwrap_err().message,
        "a flow runs itself: a.yaml -> b.yaml -> a.yaml"
    );
    let flow = project.check("steps: [{ run: c }, { run: c.yaml }]").unwrap();
    assert_eq!(
        flow.files(),
        ["flow.yaml", "c.yaml"].map(|name| project.runner.project().join(name))
    );
}

#[test]
fn a_flows_files_are_listed_once_however_they_are_spelled() {
    let flow = "steps: [{ script: { path: ../s.mjs } }, { script: { path: link.mjs } }, { run: ../flows/./b }]";
    let project =
        Project::with(&[("flows/a.yaml", flow), ("flows/b.yaml", "steps: []"), ("s.mjs", "")]);
    let root = project.runner.project();
    std::os::unix::fs::symlink("../s.mjs", root.join("flows/link.mjs")).unwrap();
    let files = Checker::new(&project.runner).files("flows/a.yaml".as_ref()).unwrap();
    let wanted = ["flows/a.yaml", "s.mjs", "flows/b.yaml"].map(|name| root.join(name));
    assert_eq!(files, wanted);
}

#[test]
fn short_files_cannot_stand_for_endless_steps() {
    let levels = |count: usize, runs: usize| {
        let text = |level| {
            format!(
                "steps: [{}]",
                format!("{{ run: f{} }}, ", level + 1).repeat(if level < count { runs } else { 0 })
            )
        };
        let files: Vec<_> =
            (0..=count).map(|level| (format!("f{level}.yaml"), text(level))).collect();
        let project =
            Project::with(&files.iter().map(|(name, text)| (&**name, &**text)).collect::<Vec<_>>());
        project
            .check("steps: [{ run: f0 }]")
            .map(|flow| flow.step_count())
            .map_err(|no| (no.error_code, no.detail.max))
    };
    assert_eq!(levels(60, 1), Ok(61));
    assert_eq!(levels(70, 1), Err(("flow_too_large".into(), Some(64))));
    let project =
        Project::with(&[("many.yaml", &format!("steps: [{}]", "{ wait: 0 }, ".repeat(1000)))]);
    let rejection =
        project.check(&format!("steps: [{}]", "{ run: many }, ".repeat(1000))).unwrap_err();
    assert_eq!((&*rejection.error_code, rejection.detail.max), ("flow_too_large", Some(1_000_000)));
}

#[test]
fn a_step_made_in_code_takes_a_callers_input_as_data() {
    let project = Project::with(&[]);
    let check = |keys: Value, input_is| {
        Checker::new(&project.runner).script(serde_json::from_value(keys).unwrap(), input_is)
    };
    let keys = json!({ "code": "output.a = '{{secret:NO}}'", "input": { "a": "{{secret:NO}}" } });
    assert_eq!(check(keys.clone(), References::Nowhere).unwrap().name(), "inline");
    assert_eq!(check(keys, References::Everywhere).unwrap_err().error_code, "secret_not_found");
    let detail =
        check(json!({ "code": "", "timeout": 900_000 }), References::Nowhere).unwrap_err().detail;
    assert_eq!((detail.field.as_deref(), detail.line, detail.file), (Some("timeout"), None, None));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(2), cases: 600, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_damaged_flow_is_read_or_refused_with_a_line(
        which in 0..GOOD.len(),
        edits in prop::collection::vec((any::<prop::sample::Index>(), 0..6usize, r#"[-:,.\[\]{}&*!|"'#é0a \n\t]{0,3}"#), 1..4),
    ) {
        let mut text: Vec<char> = GOOD[which].chars().collect();
        for (place, cut, put) in edits {
            let start = place.index(text.len());
            text.splice(start..(start + cut).min(text.len()), put.chars());
        }
        if let Err(rejection) = outline(&String::from_iter(text)) {
            prop_assert!(rejection.detail.line.is_some(), "{rejection:?}");
        }
    }

    #[test]
    fn any_reference_is_read_or_refused_as_one(text in r#"(\{\{|\}\}|output:|env:|[\[\]."\\ é0a{}]){0,12}"#) {
        if let Err(rejection) = outline(&json!({ "steps": [{ "echo": text }] }).to_string()) {
            prop_assert_eq!(rejection.error_code, "reference_invalid");
        }
    }
}

#[test]
fn a_reference_in_another_spelling_is_refused_with_the_right_one() {
    let project = Project::with(&[]);
    let check = |text: &str| project.check(&json!({ "steps": [{ "echo": text }] }).to_string());
    for (text, meant) in [
        ("{{output.a}}", "{{output:a}}"),
        ("Bearer ${{ secrets.TOKEN }}", "{{secret:TOKEN}}"),
        ("{{ inputs.a[0].b }}", "{{input:a[0].b}}"),
        ("{{output[\"a b\"]}}", "{{output:[\"a b\"]}}"),
        ("{{process.env.HOME}}", "{{env:HOME}}"),
    ] {
        assert_eq!(check(text).unwrap_err().detail.suggestion.as_deref(), Some(meant));
    }
    assert!(check("{{input}} {{user.name}} {{environment.name}} {{\"{{\"}}output.a}}").is_ok());
    let no_source = project
        .check("steps: [{ when: { value: '{{order.paid}}', equals: true }, steps: [wait: 1] }]");
    assert_eq!(no_source.unwrap_err().error_code, "reference_invalid");
    assert_eq!(check(&"{{input:}}".repeat(10_001)).unwrap_err().detail.max, Some(10_000));
}
