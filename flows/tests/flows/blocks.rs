//! `retry`, `each`, and `run` with a document of its own.

use std::sync::Mutex;

use serde_json::{Value, json};
use stepwell_flows::{Event, Interrupt, Replay, Report};

use crate::project::{Project, SECRET, trace};

fn ids(report: &Report) -> Vec<&str> {
    report.steps.iter().map(|step| &*step.id).collect()
}

#[tokio::test]
async fn only_the_last_attempt_is_counted_and_the_others_are_kept() {
    let flow = "steps: [{ retry: { times: 3 }, steps: [{ wait: 0 }, { assert: { value: 1, equals: 2 } }] }, { echo: x }]";
    let report = Project::with(&[]).replay(flow, json!({})).await;
    assert_eq!(trace(&report), ["pass retry", "  pass wait", "  fail assert", "skip echo"]);
    assert_eq!(ids(&report), ["0", "0#3.0", "0#3.1", "1"]);
    assert_eq!((report.passed, report.failed, report.steps[2].attempt), (1, 1, Some(3)));
    let earlier: Vec<_> =
        report.steps[0].earlier_attempts.iter().map(|steps| &*steps[1].id).collect();
    assert_eq!(earlier, ["0#1.1", "0#2.1"]);
}

#[tokio::test]
async fn every_item_is_tried_and_told_in_order_however_many_run_at_once() {
    for jobs in [1, 3] {
        let flow = format!(
            "steps:
  - each: [{{ ms: 30, in: [1, 2] }}, {{ ms: 1, in: [] }}, {{ ms: 0, in: [3] }}]
    jobs: {jobs}
    steps:
      - {{ name: 'after {{{{item:ms}}}}', wait: '{{{{item:ms}}}}' }}
      - {{ each: '{{{{item:in}}}}', steps: [{{ assert: {{ value: '{{{{item:}}}}', greaterThan: 1 }} }}] }}"
        );
        let told = Mutex::new(Vec::new());
        let listener = |event: Event<'_>| {
            if let Event::StepEnded(step) = event {
                told.lock().unwrap().push(step.clone());
            }
        };
        let report = Project::with(&[])
            .check(&flow)
            .unwrap()
            .replay(Replay::new().events(&listener))
            .await
            .report;
        let first = ["0", "0[0].0", "0[0].1", "0[0].1[0].0", "0[0].1[1].0"];
        let rest = ["0[1].0", "0[1].1", "0[1].1.0", "0[2].0", "0[2].1", "0[2].1[0].0"];
        assert_eq!(ids(&report), [&first[..], &rest].concat());
        assert_eq!((report.passed, report.failed, report.skipped), (5, 1, 2));
        assert_eq!(
            (report.steps[1].item.as_deref(), &*report.steps[4].iteration),
            (Some("after 30"), &[0, 1][..])
        );
        assert_eq!(*told.lock().unwrap(), report.steps);
    }
}

#[tokio::test]
async fn an_interrupt_ends_a_retry_and_begins_no_more_items() {
    for (block, wanted) in [
        ("retry: { times: 9 }", &["pass retry", "  error wait", "pass echo"][..]),
        (
            "each: [1, 2, 3]",
            &["pass each", "  error wait", "  skip wait", "  skip wait", "pass echo"],
        ),
    ] {
        let flow = format!(
            "steps: [{{ {block}, steps: [{{ wait: 600000 }}] }}]\ncleanup: [{{ echo: bye }}]"
        );
        let interrupt = Interrupt::new();
        let listener = |event: Event<'_>| {
            if let Event::StepStarted { .. } = event {
                interrupt.raise();
            }
        };
        let replay = Replay::new().interrupt(interrupt.clone()).events(&listener);
        assert_eq!(
            trace(&Project::with(&[]).check(&flow).unwrap().replay(replay).await.report),
            wanted
        );
    }
}

#[tokio::test]
async fn cleanup_runs_after_a_panic_between_steps() {
    let listener = |event: Event<'_>| {
        assert!(!matches!(event, Event::StepEnded(step) if step.target == "trap"))
    };
    let flow = "steps: [{ each: [1], steps: [{ echo: trap }] }]\ncleanup: [{ wait: 0 }]";
    let report = Project::with(&[])
        .check(flow)
        .unwrap()
        .replay(Replay::new().events(&listener))
        .await
        .report;
    assert_eq!(trace(&report), ["pass each", "error run", "pass wait"]);
}

#[tokio::test]
async fn a_csv_cell_compares_as_typed_and_a_json_item_by_its_type() {
    let files = [
        ("a.csv", "n,price,ok,code\n2,39.50,TRUE,007\n"),
        ("a.json", r#"[{ "n": "2" }]"#),
        ("a.yaml", "- n: 2"),
    ];
    let project = Project::with(&files);
    for (file, condition, holds) in [
        ("a.csv", "value: '{{item:n}}', equals: 2", true),
        ("a.csv", "value: '{{item:n}}', equals: '2'", true),
        ("a.csv", "value: '{{item:code}}', equals: 007", true),
        ("a.csv", "value: '{{item:code}}', equals: 7", false),
        ("a.csv", "value: '{{item:price}}', lessThan: 40", true),
        ("a.csv", "value: '{{item:price}}', equals: '{{output:total}}'", true),
        ("a.csv", "value: '{{output:total}}', equals: '{{item:price}}'", true),
        ("a.csv", "value: '{{output:total}}', equals: '{{item:n}}'", false),
        ("a.csv", "value: true, equals: '{{item:ok}}'", true),
        ("a.csv", "value: [1, 2], contains: '{{item:n}}'", true),
        ("a.json", "value: '{{item:n}}', equals: 2", false),
        ("a.yaml", "value: '{{item:n}}', equals: 2", true),
    ] {
        let flow = format!(
            "steps: [{{ each: {{ file: {file} }}, steps: [{{ assert: {{ {condition} }} }}] }}]"
        );
        let report = project.replay(&flow, json!({ "total": 39.5 })).await;
        assert_eq!(
            (report.passed, report.failed),
            (holds.into(), (!holds).into()),
            "{file} {condition}"
        );
    }
}

#[test]
fn what_could_only_pass_without_running_is_refused() {
    let project = Project::with(&[
        ("header.csv", "a,b\n,\n"),
        ("empty.json", "[]"),
        ("empty.yaml", ""),
        ("map.json", "{}"),
        ("notes.txt", "a"),
        (".env.json", "[1]"),
        ("login.yaml", "steps: [{ echo: '{{input:user}}' }]"),
        ("item.yaml", "steps: [{ echo: '{{item:}}' }]"),
    ]);
    let files = ["header.csv", "empty.json", "empty.yaml", "map.json", "notes.txt", "absent.csv"];
    let from_files = files
        .map(|file| (format!("each: {{ file: {file} }}, steps: [{{ wait: 0 }}]"), "items_invalid"));
    let others = [
        ("each: { file: .env.json }, steps: [{ wait: 0 }]", "policy_denied"),
        ("each: [], steps: [{ wait: 0 }]", "invalid_value"),
        ("each: [1], steps: []", "invalid_value"),
        ("retry: { times: 0 }, steps: [{ wait: 0 }]", "invalid_value"),
        ("echo: '{{item:a}}'", "reference_not_allowed"),
        ("echo: '{{run:id}}'", "reference_not_allowed"),
        ("each: [1], steps: [{ echo: '{{item.a}}' }]", "reference_invalid"),
        ("each: [1], steps: [{ run: item, input: {} }]", "reference_not_allowed"),
        ("run: login, input: { usr: ada }", "reference_not_found"),
    ];
    for (step, code) in
        from_files.into_iter().chain(others.map(|(step, code)| (step.to_owned(), code)))
    {
        assert_eq!(
            project.check(&format!("steps: [{{ {step} }}]")).unwrap_err().error_code,
            code,
            "{step}"
        );
    }
}

#[tokio::test]
async fn a_list_that_is_none_or_is_too_long_fails_its_step() {
    let flow = "steps: [{ each: '{{output:list}}', steps: [{ wait: 0 }, { wait: 0 }, { wait: 0 }, { wait: 0 }] }]";
    for (list, code) in
        [(json!({}), "items_invalid"), (Value::from(vec![0; 250_001]), "flow_too_large")]
    {
        let report = Project::with(&[]).replay(flow, json!({ "list": list })).await;
        assert_eq!(
            (&*report.steps[0].failure.as_ref().unwrap().error_code, report.passed),
            (code, 0)
        );
    }
}

#[tokio::test]
async fn a_secret_in_an_item_is_masked_in_its_name() {
    let flow = "steps: [{ each: [{ key: '{{secret:S}}' }], steps: [{ assert: { value: '{{item:key}}', equals: x } }] }]";
    let report = Project::with(&[]).replay(flow, json!({})).await;
    assert_eq!(report.steps[1].item.as_deref(), Some(r#"{"key":"{{secret:S}}"}"#));
    assert!(!serde_json::to_string(&report).unwrap().contains(SECRET));
}

#[tokio::test]
async fn a_failed_equals_shows_where_the_values_part() {
    let long = "x".repeat(500);
    let lead = "x".repeat(40);
    for (actual, wanted, reason) in [
        (
            json!({ "a": [long, { "b.c": 1 }] }),
            json!({ "a": [long, { "b.c": 2 }] }),
            "expected 2 at `a[1][\"b.c\"]`, but it is 1".to_owned(),
        ),
        (json!([1]), json!([1, 2]), "expected 2 at `[1]`, but there is none".to_owned()),
        (
            json!({ "a": 1, "b": 2 }),
            json!({ "a": 1 }),
            "expected nothing at `b`, but it is 2".to_owned(),
        ),
        (
            json!(format!("{long}a")),
            json!(format!("{long}b")),
            format!(
                "expected \"...{lead}b\" (from character 501 on, they differ), but it is \"...{lead}a\""
            ),
        ),
    ] {
        let flow =
            "steps: [{ assert: { value: '{{output:actual}}', equals: '{{output:wanted}}' } }]";
        let report =
            Project::with(&[]).replay(flow, json!({ "actual": actual, "wanted": wanted })).await;
        assert_eq!(report.steps[0].reason.as_deref(), Some(&*reason));
    }
}

#[tokio::test]
async fn what_is_not_a_number_fails_an_order_even_under_not_and_when() {
    for step in [
        "assert: { value: '{{output:s}}', not: { greaterThan: 1 } }",
        "when: { value: '{{output:s}}', lessThan: 1 }, steps: []",
    ] {
        let report =
            Project::with(&[]).replay(&format!("steps: [{{ {step} }}]"), json!({ "s": "5" })).await;
        assert_eq!(report.failed, 1, "{step}");
    }
}

#[tokio::test]
async fn a_cleanup_reference_that_names_nothing_is_an_error_only_if_every_step_ran_and_passed() {
    for (step, last) in [
        ("wait: 0", "error echo"),
        ("assert: { value: 1, equals: 2 }", "skip echo"),
        ("when: { value: 1, equals: 2 }, steps: []", "skip echo"),
    ] {
        let flow = format!("steps: [{{ {step} }}]\ncleanup: [{{ echo: '{{{{output:ordr}}}}' }}]");
        assert_eq!(trace(&Project::with(&[]).replay(&flow, json!({})).await).last().unwrap(), last);
    }
}
