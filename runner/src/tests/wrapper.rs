//! What the wrapper makes of all that a backend can do, a broken or hostile one too.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};

use super::scripted::*;
use crate::*;

const SECRET: &str = "tr0ub4dor-3";

async fn ending_in(project: &Project, policy: Policy, ask: Ask, ending: Ending) -> Outcome {
    let behave = move |_, link: Arc<dyn Link>| {
        if !matches!(ending, Ending::SpawnFailed(_) | Ending::Absent(_)) {
            link.started();
        }
        std::future::ready(ending.clone())
    };
    run(begin(&project.builder(policy, behave).secret("S", SECRET).build().unwrap()), ask).await
}

async fn outcome_of(ending: Ending) -> Outcome {
    ending_in(&Project::with(&[]), Policy::local(), inline(""), ending).await
}

fn thrown(message: &str, stack: &str) -> Thrown {
    Thrown { message: message.into(), stack: stack.into(), cut: false }
}

fn nested(depth: usize, core: &str) -> String {
    format!("{}{core}{}", "{\"n\":".repeat(depth), "}".repeat(depth))
}

#[tokio::test]
async fn each_ending_has_its_kind_and_leaks_nothing() {
    let (text, error) =
        (|| format!("with {SECRET}"), || thrown(SECRET, &format!("at {SECRET} ({SECRET}:1:1)")));
    let verdict = Ending::Verdict;
    for (ending, expected) in [
        (verdict(Verdict::Load(error())), "fail load load_failed no fix_request"),
        (
            verdict(Verdict::BadOutput { path: text(), problem: text() }),
            "fail output output_invalid yes fix_request",
        ),
        (verdict(Verdict::Threw(error())), "fail runtime uncaught_exception yes inspect"),
        (verdict(Verdict::NeverSettled), "fail runtime never_settled yes inspect"),
        (verdict(Verdict::Exit(3)), "fail exit nonzero_exit yes inspect"),
        (
            Ending::Denied { thrown: error(), grant: Some(Access::Read(text().into())) },
            "fail runtime permission_denied yes inspect",
        ),
        (Ending::Unsupported(error()), "fail runtime unsupported_api yes inspect"),
        (Ending::OutOfMemory, "error heap out_of_memory yes inspect"),
        (Ending::Signal(text()), "error signal killed yes inspect"),
        (Ending::Protocol(text()), "error protocol protocol_error unknown inspect"),
        (Ending::SpawnFailed(text()), "error spawn spawn_failed no retry"),
        (Ending::Absent(text()), "error spawn backend_unavailable no unavailable"),
        (Ending::Stopped, "error protocol internal_error unknown inspect"),
    ] {
        let outcome = outcome_of(ending).await;
        let Failure { kind, error_code, ran, disposition, .. } = outcome.failure.as_ref().unwrap();
        assert_eq!(
            format!("{} {} {error_code} {ran} {disposition}", outcome.status, kind.unwrap()),
            expected
        );
        assert!(!format!("{outcome:?}").contains(SECRET), "{outcome:?}");
    }
}

#[tokio::test]
async fn the_host_checks_the_output_again() {
    let sized = |bytes: usize| format!("{{\"s\":\"{}\"}}", "é".repeat((bytes - 8) / 2));
    for (text, code) in [
        (sized(MAX_OUTPUT_BYTES), "none"),
        (sized(MAX_OUTPUT_BYTES + 2), "output_too_large"),
        (nested(MAX_OUTPUT_DEPTH + 1, "1"), "output_invalid"),
        (format!("{{\"a\":{}{}}}", "[".repeat(500_000), "]".repeat(500_000)), "output_invalid"),
        ("[1]".into(), "output_invalid"),
        (r#"{"a":[{"\u005f_proto__":1}]}"#.into(), "output_invalid"),
        ("{} junk".into(), "protocol_error"),
    ] {
        assert_eq!(code_of(&outcome_of(output(&text)).await), code, "{}", echo(&text));
    }
    let private = r#"{"a":{"$serde_json::private::RawValue":"[1]"}}"#;
    assert_eq!(
        json!(outcome_of(output(private)).await.output.unwrap().real()).to_string(),
        private
    );
}

#[test]
fn the_deepest_output_is_read_masked_and_written_on_a_2_mib_stack() {
    let work = || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
        let outcome = runtime
            .block_on(outcome_of(output(&nested(MAX_OUTPUT_DEPTH, &format!("\"{SECRET}\"")))));
        let shown = serde_json::to_string(outcome.clone().output.unwrap().shown()).unwrap();
        assert_eq!(shown, nested(MAX_OUTPUT_DEPTH, "\"{{secret:S}}\""));
        assert!(
            Json::parse(&nested(8, &shown)).is_ok() && Json::parse(&nested(99, &shown)).is_err()
        );
    };
    std::thread::Builder::new().stack_size(2 << 20).spawn(work).unwrap().join().unwrap();
}

#[tokio::test]
async fn the_real_output_is_kept_apart_from_what_is_shown() {
    let outcome = outcome_of(output(&json!({ "token": SECRET }).to_string())).await;
    assert_eq!(outcome.output.as_ref().unwrap().shown()["token"], "{{secret:S}}");
    let misread =
        outcome.clone().into_output::<std::collections::HashMap<String, u8>>().unwrap_err();
    assert!(
        !format!("{outcome:?} {misread}").contains(SECRET)
            && misread.to_string().contains("expected u8")
    );
    assert_eq!(outcome.into_output::<Value>().unwrap()["token"], SECRET);
}

#[tokio::test]
async fn a_cut_message_shows_no_part_of_a_secret() {
    let by_guest = Thrown { cut: true, ..thrown("Error: tr0ub4d", "") };
    assert_eq!(
        outcome_of(Ending::Verdict(Verdict::Threw(by_guest))).await.reason.unwrap(),
        "Error: ..."
    );
    let by_host = thrown(&format!("{}{SECRET}", "m".repeat(8187)), "");
    assert_eq!(
        outcome_of(Ending::Verdict(Verdict::Threw(by_host))).await.reason.unwrap(),
        "m".repeat(8187) + "..."
    );
}

#[tokio::test]
async fn a_stack_is_relative_to_the_project_and_names_only_the_scripts_own_code() {
    let project = Project::with(&[("s.mjs", ""), (".env", "")]);
    let (root, url) =
        (project.root.display(), url::Url::from_directory_path(&project.root).unwrap());
    let fail = async |stack: String| {
        let ending = Ending::Verdict(Verdict::Threw(thrown("Error", &stack)));
        ending_in(&project, Policy::local(), Ask::new(Script::File("s.mjs".into())), ending)
            .await
            .failure
            .unwrap()
    };
    let failure = fail(format!(
        "at f ({root}/node_modules/p.js:1:1)\nat g ({url}s.mjs:3:9)\nat /x{root}/s.mjs:4:1"
    ))
    .await;
    assert_eq!(
        failure.stack.unwrap(),
        format!("at f (node_modules/p.js:1:1)\nat g (s.mjs:3:9)\nat /x{root}/s.mjs:4:1")
    );
    let Detail { file, path, line, column, .. } = *failure.detail;
    assert_eq!(
        (file.unwrap(), path, line, column),
        ("s.mjs".into(), Some(project.root.join("s.mjs")), Some(3), Some(9))
    );
    assert_eq!(fail(format!("at {root}/.env:1:1")).await.detail.path, None);
}

#[tokio::test]
async fn a_denial_names_the_line_to_add() {
    let project = Project::with(&[]);
    let recovery = async |policy, access| {
        let ending = Ending::Denied { thrown: thrown("denied", ""), grant: Some(access) };
        ending_in(&project, policy, inline(""), ending).await.failure.unwrap().recovery
    };
    let file = Access::Write(project.root.join("out/\"é\".txt"));
    assert_eq!(
        recovery(Policy::local(), file).await,
        r#"Add `allow: { write: ["out/\"\u00e9\".txt"] }` to the step."#
    );
    assert_eq!(
        recovery(Policy::strict(), Access::Net { host: "::1".into(), port: 80 }).await,
        r#"Add `allow: { net: ["[::1]:80"] }` to the step; the operator must first admit that in the policy."#
    );
}

async fn timed<F: Future<Output = Ending> + Send + 'static>(
    behave: fn(Arc<Job>, Arc<dyn Link>) -> F,
) -> Outcome {
    let project = Project::with(&[]);
    let builder = project.builder(Policy::strict(), behave);
    let builder = builder
        .host_function("hang", async |()| std::future::pending::<Result<(), String>>().await);
    run(begin(&builder.build().unwrap()), Ask { timeout_ms: Some(10), ..inline("") }).await
}

#[tokio::test]
async fn the_deadline_counts_from_the_start_of_the_script() {
    let slow_start = timed(|_, link| async move {
        tokio::time::sleep(Duration::from_millis(50)).await;
        link.started();
        output("{}")
    });
    assert_eq!(code_of(&slow_start.await), "none");
}

#[tokio::test]
async fn a_verdict_after_the_deadline_is_a_timeout_with_its_log() {
    let outcome = timed(|_, link| async move {
        let elsewhere = link.clone();
        tokio::spawn(async move { elsewhere.started() });
        assert!(link.call_host("hang", "null").await.is_err());
        link.log(Stream::Stdout, b"last words");
        output("{}")
    })
    .await;
    assert_eq!((code_of(&outcome), &*outcome.log), ("timed_out", "last words"));
}

#[tokio::test]
async fn a_backend_that_ignores_the_stop_is_dropped() {
    let deaf = timed(|_, link| {
        link.started();
        std::future::pending()
    });
    assert_eq!(code_of(&deaf.await), "timed_out");
}

#[tokio::test]
async fn a_backend_that_panics_fails_only_its_step() {
    assert_eq!(code_of(&timed(|_, _| async { panic!("on purpose") }).await), "internal_error");
}

#[tokio::test]
async fn accesses_are_listed_once_and_bounded() {
    let outcome = timed(|_, link| async move {
        (0..100_000)
            .for_each(|index| link.used(Access::Read(format!("/data/{}", index / 2).into())));
        output("{}")
    })
    .await;
    assert!(outcome.accesses_truncated && (10_000..50_000).contains(&outcome.accesses.len()));
}

#[tokio::test]
async fn a_step_that_masks_more_than_a_run_may_shows_nothing_further() {
    let behave = async |_, link: std::sync::Arc<dyn Link>| {
        for number in 0..2000 {
            let token = format!("token-{number}-x");
            link.mask(&token);
            link.log(Stream::Stdout, token.as_bytes());
        }
        output(r#"{"last": "token-1999-x"}"#)
    };
    let project = Project::with(&[]);
    let outcome =
        run(begin(&project.builder(Policy::strict(), behave).build().unwrap()), inline("")).await;
    assert_eq!(code_of(&outcome), "mask_limit");
    assert_eq!(outcome.log, "{{secret:masked}}".repeat(1024));
    assert!(!format!("{outcome:?}").contains("token-"));
}
