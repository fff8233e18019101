//! What the replayer does around a tool call. Real servers are met in the recorder's tests.

use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use serde_json::json;
use stepwell_flows::{Checker, Flow, Replay, ToolReply, Tools};
use stepwell_runner::{Json, Policy, Ran, Rejection};

use crate::project::{Project, SECRET, trace};

/// `mirror` answers with its arguments, `refuse` does so as an error, `stall` never answers, and
/// `panic` does so.
#[derive(Default)]
struct Mirror(Mutex<Vec<Json>>);

#[async_trait]
impl Tools for Mirror {
    fn servers(&self) -> Result<Vec<String>, Rejection> {
        Ok(vec!["m".into()])
    }

    fn check(&self, _server: &str) -> Result<(), Rejection> {
        Ok(())
    }

    async fn connect(&self, _server: &str) -> Result<(), Rejection> {
        Ok(())
    }

    async fn call(&self, _server: &str, tool: &str, args: Json) -> Result<ToolReply, Rejection> {
        self.0.lock().unwrap().push(args.clone());
        assert_ne!(tool, "panic");
        if tool == "stall" {
            std::future::pending::<()>().await;
        }
        Ok(ToolReply { value: args, is_error: tool == "refuse" })
    }
}

fn check(project: &Project, mirror: &Arc<Mirror>, text: &str) -> Result<Flow, Rejection> {
    Checker::new(&project.runner).tools(mirror.clone()).text("flow.yaml".as_ref(), text)
}

#[tokio::test]
async fn cleanup_runs_after_a_panic() {
    let flow = "steps: [{ tool: m/panic }, { echo: never }]\ncleanup: [{ tool: m/mirror }]";
    let report = check(&Project::with(&[]), &Arc::default(), flow)
        .unwrap()
        .replay(Replay::new())
        .await
        .report;
    assert_eq!(trace(&report), ["error tool", "skip echo", "pass tool"]);
    let failure = report.steps[0].failure.as_ref().unwrap();
    assert_eq!((&*failure.error_code, failure.ran), ("internal_error", Ran::Unknown));
}

#[tokio::test]
async fn a_tool_gets_real_values_and_the_report_gets_masks() {
    let (project, mirror) = (Project::with(&[]), Arc::default());
    let text = "steps:
  - { tool: m/mirror, args: { key: '{{secret:S}}' }, as: first }
  - { tool: m/refuse, args: '{{output:first}}', as: second }
cleanup: [{ tool: m/stall, timeout: 1 }]";
    let report = check(&project, &mirror, text).unwrap().replay(Replay::new()).await.report;
    assert_eq!(
        *mirror.0.lock().unwrap(),
        [json!({ "key": SECRET }), json!({ "key": SECRET }), json!({})]
    );
    assert_eq!(trace(&report), ["pass tool", "fail tool", "error tool"]);
    assert_eq!(json!(report.output), json!({ "first": { "key": "{{secret:S}}" } }));
    assert!(!json!(report).to_string().contains(SECRET));
    let failures: Vec<_> = report
        .steps
        .iter()
        .flat_map(|step| &step.failure)
        .map(|no| (&*no.error_code, no.kind, no.ran))
        .collect();
    assert_eq!(failures, [("tool_failed", None, Ran::Yes), ("tool_timed_out", None, Ran::Unknown)]);
}

#[test]
fn a_tool_is_under_the_policy() {
    let project = Project::under(
        Policy::from_yaml("tools: [m/mirror]\nscripts: { maxTimeoutMs: 50 }").unwrap(),
        &[],
    );
    let code = |step: &str| {
        check(&project, &Arc::default(), &format!("steps: [{step}]")).err().map(|no| no.error_code)
    };
    assert_eq!(code("{ tool: m/mirror }"), None);
    assert_eq!(code("{ tool: m/refuse }").unwrap(), "policy_denied");
    assert_eq!(code("{ tool: m/mirror, args: { key: '{{secret:S}}' } }").unwrap(), "policy_denied");
    assert_eq!(code("{ tool: m/mirror, timeout: 51 }").unwrap(), "timeout_over_cap");
}
