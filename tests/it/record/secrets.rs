//! A recording keeps references to secrets, never their values.

use serde_json::json;

use super::{FLOW, document, record, started};
use crate::support::Project;

const VALUE: &str = "hunter2-\"hunter2-and-more";
const IN_FILES: &[u8] = b"hunter2";

fn with_secret() -> Project {
    let project = started();
    project.write(".stepwell/secrets.env", format!("TOKEN='{VALUE}'\n"));
    project.write("keep.mjs", "output.token = process.env.T; console.log(process.env.T);");
    project.write("encode.mjs", "output.encoded = btoa(process.env.T);");
    project.write("measure.mjs", "output.length = input.length;");
    project
}

fn holds_secret(project: &Project, file: &str) -> bool {
    std::fs::read(project.path(file))
        .unwrap()
        .windows(IN_FILES.len())
        .any(|bytes| bytes == IN_FILES)
}

#[test]
fn a_secret_passes_between_invocations_and_is_saved_nowhere() {
    let project = with_secret();
    let kept = record(&project, &["script", "shop", "keep.mjs", "--env", "T={{secret:TOKEN}}"], 0);
    assert_eq!(
        (document(&kept), &kept["log"]),
        (json!({ "token": "{{secret:TOKEN}}" }), &json!("{{secret:TOKEN}}\n"))
    );
    let measured =
        record(&project, &["script", "shop", "measure.mjs", "--input", r#""{{output:token}}""#], 0);
    assert_eq!(document(&measured)["length"], VALUE.len());
    assert!(!holds_secret(&project, FLOW) && !holds_secret(&project, ".stepwell/state/state.db"));
}

#[test]
fn a_typed_value_becomes_a_reference_or_is_refused() {
    let project = with_secret();
    record(&project, &["script", "shop", "keep.mjs", "--env", &format!("T=Bearer {VALUE}")], 0);
    assert!(project.read(FLOW).contains(r#"env: { T: "Bearer {{secret:TOKEN}}" }"#));
    assert_eq!(record(&project, &["echo", "shop", VALUE], 2)["error_code"], "secret_in_step");
    assert_eq!(
        record(&project, &["start", "shop", "--append", "--prerequisite", VALUE], 2)["error_code"],
        "secret_in_step"
    );
    assert!(!holds_secret(&project, FLOW));
}

#[test]
fn an_earlier_steps_secret_stays_masked_under_any_policy() {
    let project = with_secret();
    project.write("policy.yaml", "secrets: { TOKEN: {} }");
    for script in ["keep.mjs", "encode.mjs"] {
        record(
            &project,
            &["script", "shop", script, "--env", "T={{secret:TOKEN}}", "--policy", "policy.yaml"],
            0,
        );
    }
    for policy in ["policy.yaml", "strict"] {
        let echoed = record(
            &project,
            &["echo", "shop", "{{output:token}} {{output:encoded}}", "--policy", policy],
            0,
        );
        let shown = echoed.to_string();
        assert!(!shown.contains("hunter2") && !shown.contains("aHVudGVy"), "{shown}");
        assert_eq!(document(&echoed)["token"], "{{secret:TOKEN}}");
    }
    let measure = [
        "script",
        "shop",
        "measure.mjs",
        "--input",
        r#""{{output:encoded}}""#,
        "--policy",
        "policy.yaml",
    ];
    assert_eq!(document(&record(&project, &measure, 0))["length"], VALUE.len().div_ceil(3) * 4);
}

#[test]
fn input_from_a_file_cannot_ask_for_a_secret() {
    let project = with_secret();
    project.write("theirs.json", r#""{{secret:TOKEN}}!!""#);
    let measured =
        record(&project, &["script", "shop", "measure.mjs", "--input", "@theirs.json"], 0);
    assert_eq!(document(&measured)["length"], "{{secret:TOKEN}}!!".len());
    assert_eq!(
        project.stepwell(&["run", "shop", "--json"]).exits(0).json()["output"],
        document(&measured)
    );
}
