//! A step's asks against the policy.

use std::net::IpAddr;
use std::path::Path;

use super::scripted::*;
use crate::*;

fn refusal(runner: &Runner, change: impl FnOnce(&mut Ask)) -> String {
    let mut ask = inline("");
    change(&mut ask);
    runner.admit(ask).map_or_else(
        |no| format!("{} {}", no.error_code, no.detail.field.unwrap()),
        |_| "admitted".into(),
    )
}

#[test]
fn strict_admits_only_the_bare_sandbox() {
    let project = Project::with(&[]);
    let runner = project.runner(Policy::strict());
    assert_eq!(refusal(&runner, |_| {}), "admitted");
    assert_eq!(refusal(&runner, |ask| ask.backend = Backend::Node), "policy_denied backend");
    assert_eq!(
        refusal(&runner, |ask| ask.allow.net.push("a.test".into())),
        "policy_denied allow.net[0]"
    );
    assert_eq!(
        refusal(&runner, |ask| ask.allow.read.push(".".into())),
        "policy_denied allow.read[0]"
    );
    assert_eq!(
        refusal(&runner, |ask| ask.allow.write.push("out".into())),
        "policy_denied allow.write[0]"
    );
    for refused in [
        runner.host_variable("PATH").map(drop),
        runner.check_tool("a/b"),
        runner.check_secret("K", None),
    ] {
        assert!(refused.unwrap_err().is(codes::POLICY_DENIED));
    }
}

#[test]
fn limits_are_rejected_and_never_clamped() {
    let project = Project::with(&[]);
    let runner = project
        .runner(policy("scripts: { maxTimeoutMs: 100, heapLimitMb: 64, totalMemoryMb: 32 }"));
    let timeouts = [0, 100, 101].map(|ms| refusal(&runner, |ask| ask.timeout_ms = Some(ms)));
    assert_eq!(timeouts, ["timeout_invalid timeout", "admitted", "timeout_over_cap timeout"]);
    let memories = [0, 32, 33].map(|mib| refusal(&runner, |ask| ask.memory_mib = Some(mib)));
    assert_eq!(memories, ["memory_invalid memory", "admitted", "memory_over_cap memory"]);
}

#[test]
fn paths_are_compared_after_links_are_resolved() {
    let project =
        Project::with(&[("data/a.txt", ""), ("data-2/b.txt", ""), ("../outside/c.txt", "")]);
    project.link("data/out", "../../outside");
    project.link("data/dangling", "../../outside/new");
    project.link("data/loop", "loop");
    project.link("alias", "data");
    let runner = project.runner(policy("allow: { read: [data] }"));
    let read = |path: &str| refusal(&runner, |ask| ask.allow.read.push(path.into()));
    for path in ["data", "./data/", "data/a.txt", "alias/a.txt", "data/not/yet"] {
        assert_eq!(read(path), "admitted", "{path}");
    }
    for path in [
        ".",
        "data-2",
        "data/..",
        "data/out",
        "data/out/../x",
        "data/dangling",
        "data/no/../../x",
        "/",
    ] {
        assert_eq!(read(path), "policy_denied allow.read[0]", "{path}");
    }
    assert_eq!([read(""), read("data/*.txt")], ["allow_invalid allow.read[0]"; 2]);
    assert_eq!([read("data/loop"), read("data/\0")], ["invalid_value allow.read[0]"; 2]);
}

#[tokio::test]
async fn a_link_made_after_admission_does_not_widen_a_grant() {
    let project = Project::with(&[("../outside/c.txt", "")]);
    let runner = project.runner(policy("allow: { write: [out] }"));
    let admitted =
        runner.admit(Ask { allow: Allow::default().write("out"), ..inline("") }).unwrap();
    project.link("out", "../outside");
    let failure = begin(&runner).script(&admitted, Call::default()).await.failure.unwrap();
    assert_eq!(
        (failure.kind, &*failure.error_code, failure.ran),
        (Some(Kind::Invalid), "policy_denied", Ran::No)
    );
}

#[test]
fn a_refused_script_path_does_not_tell_what_exists() {
    let project =
        Project::with(&[("scripts/a.mjs", ""), ("scripts/notes.txt", ""), ("other.mjs", "")]);
    project.link("scripts/b.mjs", "../other.mjs");
    let runner = project.runner(policy("roots: [scripts]"));
    let script = |path: &str| refusal(&runner, |ask| ask.script = Script::File(path.into()));
    assert_eq!(script("scripts/a.mjs"), "admitted");
    assert_eq!(["other.mjs", "gone.mjs", "scripts/b.mjs"].map(script), ["policy_denied path"; 3]);
    assert_eq!(["scripts/gone.mjs", "scripts"].map(script), ["script_not_found path"; 2]);
    assert_eq!(script("scripts/notes.txt"), "script_type_invalid path");
}

#[test]
fn a_private_address_needs_the_host_named_by_both_step_and_policy() {
    let project = Project::with(&[]);
    let [private, public]: [IpAddr; 2] =
        ["10.0.0.1", "1.1.1.1"].map(|address| address.parse().unwrap());
    let reach = |policy: Policy, entry: &str| {
        let admitted = project
            .runner(policy)
            .admit(Ask { allow: Allow::default().net(entry), ..inline("") })
            .ok()?;
        Some(
            [public, private]
                .map(|address| admitted.0.net.may_connect("db.corp.test", 80, address)),
        )
    };
    let net = |entries: &str| policy(&format!("allow: {{ net: [{entries}] }}"));
    assert_eq!(reach(net("db.corp.test"), "db.corp.test:80"), Some([true, true]));
    assert_eq!(reach(net("'*'"), "db.corp.test"), Some([true, false]));
    assert_eq!(reach(net("'*', 'db.corp.test:81'"), "db.corp.test:80"), Some([true, false]));
    assert_eq!(reach(net("'*.test', db.corp.test"), "*.corp.test"), Some([true, false]));
    assert_eq!(reach(Policy::local(), "db.corp.test"), Some([true, true]));
    assert_eq!(reach(Policy::local(), "*"), Some([true, false]));
    assert_eq!(reach(net("'db.corp.test:80'"), "db.corp.test"), None);
    assert_eq!(reach(net("'*.corp.test'"), "*.test"), None);
}

#[test]
fn variables_and_tools_are_matched_by_name() {
    let project = Project::with(&[]);
    let runner = project.runner(policy("{ env: [PATH, 'STEP*'], tools: ['browser/*', db/query] }"));
    assert_eq!(runner.host_variable("PATH").unwrap(), std::env::var("PATH").unwrap());
    assert!(runner.host_variable("STEP_UNSET").unwrap_err().is(codes::ENV_NOT_FOUND));
    for runner in [&runner, &project.runner(Policy::local())] {
        assert!(runner.host_variable("STEPWELL_TOKEN").unwrap_err().is(codes::POLICY_DENIED));
    }
    let admitted = ["browser/click", "db/query", "db/query2", "browser2/click"]
        .map(|tool| runner.check_tool(tool).is_ok());
    assert_eq!(admitted, [true, true, false, false]);
}

#[test]
fn protected_names_count_at_any_depth_but_not_above_the_project() {
    let project = Project::with(&[(".envs/shop/keys.txt", "")]);
    project.link(".envs/shop/.env", "keys.txt");
    let runner = Runner::builder(project.root.join(".envs/shop"), Policy::local()).build().unwrap();
    for path in [".env.local", "a/b/.ENV", ".git/config", "a/.stepwell/x", ".mcp.json", "keys.txt"]
    {
        assert!(runner.check_write(path.as_ref()).unwrap_err().is(codes::POLICY_DENIED), "{path}");
    }
    assert!(runner.check_write(".gitignore".as_ref()).is_ok());
}

#[test]
fn an_inner_project_must_lie_inside() {
    let project = Project::with(&[("inner/a.mjs", ""), ("../outside/a.mjs", "")]);
    project.link("escape", "../outside");
    let runner = project.runner(Policy::strict());
    assert_eq!(
        runner.for_project(Path::new("inner")).unwrap().project(),
        project.root.join("inner")
    );
    let refused = ["escape", "..", "gone"]
        .map(|folder| runner.for_project(folder.as_ref()).unwrap_err().error_code);
    assert_eq!(refused, ["policy_denied", "policy_denied", "project_not_found"]);
}

#[test]
fn a_long_path_or_host_is_refused_before_it_is_resolved() {
    let project = Project::with(&[]);
    let runner = project.runner(Policy::local());
    let refusal =
        |allow: Allow| runner.admit(Ask { allow, ..inline("") }).err().map(|no| no.message);
    assert_eq!(refusal(Allow::default().read("a/".repeat(200))), None);
    for path in ["a/".repeat(300), "a".repeat(5000)] {
        assert!(
            refusal(Allow::default().write(path))
                .unwrap()
                .contains("over 4096 bytes or over 256 names")
        );
    }
    assert!(
        refusal(Allow::default().net("é".repeat(100_000))).unwrap().contains("not a host pattern")
    );
}
