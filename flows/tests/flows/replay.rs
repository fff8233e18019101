//! References, conditions, and the order in which steps run.

use std::sync::Mutex;

use serde_json::{Value, json};
use stepwell_flows::phases::Resume;
use stepwell_flows::{Event, Interrupt, Replay, Report, StepKind, reference_paths};
use stepwell_runner::Json;

use crate::project::{Project, SECRET, trace};

fn document() -> Value {
    json!({ "n": 3, "s": "ord_3.10", "none": null, "list": [1, { "a": 2.0 }], "map": { "a": 1, "b.c": { "}}": true } } })
}

#[tokio::test]
async fn references_resolve_and_their_values_are_not_scanned_again() {
    let project = Project::with(&[]);
    let mut document = document();
    document["trap"] = "{{output:n}}".into();
    for (text, shown) in [
        ("{{output:n}} of {{ output: s }}", "3 of ord_3.10"),
        ("{{output:list[1].a}} {{output:list.0}} {{output:none}}", "2 1 null"),
        (r#"{{output:map["b.c"]}} {{output:map["b.c"]["}}"]}}"#, r#"{"}}":true} true"#),
        ("{{{output:n}}}", "{3}"),
        ("{{output:trap}}", "{{output:n}}"),
        (r#"{{name}} {{page:2}} {{"{{"}}output:n}}"#, "{{name}} {{page:2}} {{output:n}}"),
    ] {
        let report = project
            .replay(&json!({ "steps": [{ "echo": text }] }).to_string(), document.clone())
            .await;
        assert_eq!((&*report.steps[0].target, report.ok, report.passed), (shown, true, 0));
    }
}

#[tokio::test]
async fn every_listed_path_resolves() {
    let document = json!({ "a b": [[0]], "": { "x.y": { "[": 1, "é": 2 } } });
    let paths = reference_paths(Json::from(&document).as_map().unwrap(), 100);
    let steps: Vec<_> =
        paths.iter().map(|path| json!({ "assert": { "value": path, "exists": true } })).collect();
    assert_eq!(
        Project::with(&[]).replay(&json!({ "steps": steps }).to_string(), document).await.passed,
        7
    );
}

#[tokio::test]
async fn conditions() {
    let project = Project::with(&[]);
    for (value, test, holds) in [
        ("{{output:n}}", "equals: 3.0", true),
        ("{{output:n}}", "equals: '3'", false),
        ("{{output:n}}0", "equals: 30", true),
        ("{{output:none}}", "equals: null", true),
        ("{{output:list}}", "equals: [1, { a: 2 }]", true),
        ("{{output:list}}", "equals: [1]", false),
        ("{{output:list[0]}}", "equals: '{{output:map.a}}'", true),
        ("{{output:s}}", "contains: 3.10", true),
        ("{{output:s}}", "contains: 3.100", false),
        ("{{output:list}}", "contains: { a: 2 }", true),
        ("{{output:list}}", "contains: 2", false),
        ("{{output:map}}", "contains: b.c", true),
        ("{{output:map}}", "contains: { a: 2 }", false),
        ("{{output:n}}", "contains: 3", false),
        ("{{output:s}}", r"matches: '^ord_\d'", true),
        ("{{output:n}}", "matches: '^4'", false),
        ("{{output:n}}", "greaterThan: 2.5", true),
        ("{{output:n}}", "greaterThan: 3", false),
        ("{{output:n}}", "lessThan: '{{output:list[1].a}}'", false),
        ("{{env:NO_SUCH_VARIABLE:-9}}", "lessThan: 10", true),
        ("{{output:n}}", "not: { equals: 3 }", false),
        ("{{output:s}}", "not: { contains: x }", true),
        ("{{output:absent}}", "not: { exists: true }", true),
        ("{{output:none}}", "exists: true", true),
        ("{{output:none.a}}", "exists: true", false),
        ("{{env:NO_SUCH_VARIABLE}}", "exists: false", true),
    ] {
        let report = project
            .replay(&format!("steps: [{{ assert: {{ value: '{value}', {test} }} }}]"), document())
            .await;
        assert_eq!(
            (report.passed, report.failed),
            (holds.into(), (!holds).into()),
            "{value} {test}"
        );
    }
}

#[tokio::test]
async fn a_failed_assert_has_no_kind_and_says_what_it_found_and_where() {
    let report = Project::with(&[])
        .replay("steps:\n  - assert: { value: '{{output:n}}', equals: '3' }", document())
        .await;
    let step = serde_json::to_value(&report.steps[0]).unwrap();
    assert_eq!(step["reason"], "expected \"3\", but it is 3");
    assert_eq!(
        (step["failure"].get("kind"), &step["failure"]["error_code"]),
        (None, &json!("assertion_failed"))
    );
    assert_eq!(
        (&step["failure"]["detail"]["file"], &step["failure"]["detail"]["line"]),
        (&json!("flow.yaml"), &json!(2))
    );
}

#[tokio::test]
async fn no_part_of_a_secret_is_shown_wherever_a_cut_falls() {
    let flow = "steps: []\ncleanup:
  - echo: '{{output:text}}'
  - echo: '{{output:absent}}'
  - wait: '{{output:text}}'
  - assert: { value: '{{output:text}}', equals: 1 }
  - assert: { value: 1, equals: '{{output:text}}' }
  - { when: { value: '{{output:}}', exists: false }, steps: [] }";
    let project = Project::with(&[]);
    for padding in (100..125).chain(385..405) {
        let text = "x".repeat(padding) + SECRET;
        let report = project.replay(flow, json!({ "text": text, &text: 1 })).await;
        assert_eq!((report.failed, report.errored, report.skipped), (2, 2, 1));
        assert!(!serde_json::to_string(&report).unwrap().contains(&SECRET[..4]), "{report:?}");
    }
}

#[tokio::test]
async fn a_nested_flow_cleans_up_when_it_ends_and_every_cleanup_step_runs() {
    let inner =
        "steps: [{ assert: { value: 1, equals: 2 } }, { echo: never }]\ncleanup: [{ echo: inner }]";
    let flow = "steps:
  - { when: { value: 1, equals: 2 }, steps: [{ run: inner }] }
  - run: inner
  - run: inner
cleanup:
  - echo: '{{output:absent}}'
  - { when: { value: 1, equals: 1 }, steps: [{ assert: { value: 1, equals: 2 } }, { wait: 0 }] }
  - wait: 1";
    let report = Project::with(&[("inner.yaml", inner)]).replay(flow, json!({})).await;
    let unheld = ["skip when", "  skip run", "    skip assert", "    skip echo", "    skip echo"];
    let failed = ["pass run", "  fail assert", "  skip echo", "  pass echo"];
    let skipped = ["skip run", "  skip assert", "  skip echo", "  skip echo"];
    let cleanup = ["skip echo", "pass when", "  fail assert", "  pass wait", "pass wait"];
    assert_eq!(trace(&report), [&unheld[..], &failed, &skipped, &cleanup].concat());
    assert!(report.steps.iter().enumerate().all(|(index, step)| step.index == index));
    assert!(report.steps[13].reason.as_ref().unwrap().contains("{{output:absent}}"));
}

#[tokio::test]
async fn one_interrupt_lets_cleanup_run_and_two_stop_it() {
    let project = Project::with(&[]);
    for (cleanup_wait, wanted) in
        [(1, ["pass wait", "pass echo"]), (600_000, ["error wait", "skip echo"])]
    {
        let text = format!(
            "steps: [{{ wait: 600000 }}, {{ echo: a }}]\ncleanup: [{{ wait: {cleanup_wait} }}, {{ echo: b }}]"
        );
        let interrupt = Interrupt::new();
        let listener = |event: Event<'_>| {
            if let Event::StepStarted { target: "600000 ms", .. } = event {
                interrupt.raise();
            }
        };
        let replay = Replay::new().interrupt(interrupt.clone()).events(&listener);
        let report = project.check(&text).unwrap().replay(replay).await.report;
        assert_eq!(trace(&report), [["error wait", "skip echo"], wanted].concat());
        assert!(
            report.interrupted
                && report.first_failure().unwrap().failure.as_ref().unwrap().error_code
                    == "cancelled"
        );
    }
}

#[tokio::test]
async fn events_tell_what_the_report_does() {
    let events = Mutex::new(Vec::new());
    let listener =
        |event: Event<'_>| events.lock().unwrap().push(serde_json::to_value(event).unwrap());
    let flow = Project::with(&[])
        .check("executionPrerequisite: up\nsteps: [{ wait: 0 }, { echo: hi }]")
        .unwrap();
    let report = flow.replay(Replay::new().events(&listener)).await.report;
    let events = events.into_inner().unwrap();
    assert_eq!(
        events[0],
        json!({ "event": "flow_started", "flow": "flow", "executionPrerequisite": "up", "stepCount": 2 })
    );
    assert_eq!(
        (&events[1]["event"], &events[1]["kind"]),
        (&json!("step_started"), &json!(StepKind::Wait))
    );
    let ended: Vec<stepwell_flows::StepReport> =
        serde_json::from_value(events[2..].into()).unwrap();
    assert_eq!(ended, report.steps);
}

#[tokio::test]
async fn an_input_that_is_sure_to_be_needed_is_asked_for_before_step_one() {
    let text = "steps:
  - { when: { value: '{{input:extra}}', exists: true }, steps: [{ echo: '{{input:extra}}' }] }
  - echo: '{{input:qty}}'
cleanup: [{ when: { value: '{{input:optional}}', exists: true }, steps: [{ echo: '{{input:optional}}' }] }]";
    let flow = Project::with(&[]).check(text).unwrap();
    let rejection = flow.check_input(json!({ "qyt": 1 })).unwrap_err();
    assert_eq!(
        (rejection.detail.line, rejection.detail.suggestion.as_deref()),
        (Some(3), Some("qyt"))
    );
    // Spawning also proves that a server can move the run between threads.
    let run = async move {
        flow.resume(Replay::new().input(json!({ "qty": 1 })), &Resume::default()).await
    };
    assert!(tokio::spawn(run).await.unwrap().unwrap().report.ok);
}

#[tokio::test]
async fn references_cannot_copy_without_bound() {
    let flow = format!("steps: [{{ echo: '{}' }}]", "{{output:big}}".repeat(20));
    let report = Project::with(&[]).replay(&flow, json!({ "big": "x".repeat(1 << 20) })).await;
    assert_eq!(report.steps[0].failure.as_ref().unwrap().error_code, "resolved_too_large");
}

#[tokio::test]
async fn a_report_with_the_deepest_document_reads_back() {
    let deep = (1..512).fold(json!(SECRET), |inner, _| Value::Array(vec![inner]));
    let flow = Project::with(&[])
        .check("steps: [{ assert: { value: '{{output:a}}', equals: ['{{output:a[0]}}'] } }]")
        .unwrap();
    let report = flow
        .replay(Replay::new().document([("a".to_owned(), deep.into())].into_iter().collect()))
        .await
        .report;
    assert!(
        report.ok
            && serde_json::from_str::<Report>(&serde_json::to_string(&report).unwrap()).unwrap()
                == report
    );
}
