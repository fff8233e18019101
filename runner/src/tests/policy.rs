//! Policy files.

use std::time::Duration;

use super::scripted::{Project, policy};
use crate::*;

const FULL: &str = "backends: [sandbox, node]
roots: [flows, scripts]
allow: { net: ['*.example.com'], read: &data [fixtures], write: *data }  # a comment
env: [BASE_URL]
secrets: { KEY: {}, BARE: , TOKEN: { hosts: [api.example.com] }, NOWHERE: { hosts: } }
tools: [\"browser/*\"]
proxy: http://localhost:3128
scripts: { maxTimeoutMs: 6000, heapLimitMb: 128, concurrency: 64, queue: 0 }
";

#[test]
fn a_full_policy_is_read() {
    let policy = policy(FULL);
    let limits = policy.limits();
    assert_eq!(policy.backends(), Backend::ALL);
    assert_eq!(
        (limits.max_timeout(), limits.default_timeout()),
        (Duration::from_secs(6), Duration::from_secs(6))
    );
    assert_eq!(
        (limits.max_memory().mib(), limits.slots(Backend::Node), limits.queue_length()),
        (128, 64, 0)
    );
    let hosts = ["KEY", "BARE", "TOKEN", "NOWHERE"]
        .map(|name| policy.binding_of_secret(name).map(|it| it.hosts.len()));
    assert_eq!(hosts, [None, None, Some(1), Some(0)]);
    assert!(policy.admits_secret("BARE") && !policy.admits_secret("OTHER"));
}

#[test]
fn a_file_saved_on_windows_reads_the_same_and_an_empty_one_is_strict() {
    let windows = format!("\u{feff}---\r\n{}\r\n", FULL.replace('\n', "\r\n"));
    assert_eq!(format!("{:?}", policy(&windows)), format!("{:?}", policy(FULL)));
    assert_eq!(format!("{:?}", policy("# nothing\n")), format!("{:?}", Policy::strict()));
}

#[test]
fn a_fault_is_named_with_its_field_and_line() {
    for (text, code, field) in [
        ("alow: {}", "unknown_field", "alow"),
        ("backends: [sandbx]", "backend_invalid", "backends[0]"),
        ("allow: { net: ['https://a.test'] }", "allow_invalid", "allow.net[0]"),
        ("allow: { read: ['data/*'] }", "invalid_value", "allow.read[0]"),
        ("secrets: { K: { host: [a.test] } }", "unknown_field", "secrets.K.host"),
        ("secrets: { K: { hosts: ['*'] } }", "invalid_value", "secrets.K.hosts[0]"),
        ("secrets: [K]", "invalid_value", "secrets"),
        ("tools: [browser]", "invalid_value", "tools[0]"),
        ("proxy: user:hunter2@host", "invalid_value", "proxy"),
        ("scripts: { concurrency: 0 }", "invalid_value", "scripts.concurrency"),
    ] {
        let rejection = Policy::from_yaml(&format!("\n{text}")).unwrap_err();
        let found =
            (&*rejection.error_code, rejection.detail.field.as_deref(), rejection.detail.line);
        assert_eq!(found, (code, Some(field), Some(2)), "{text}");
        assert!(!format!("{rejection:?}").contains("hunter2"));
    }
}

#[test]
fn a_missing_file_suggests_the_named_policies() {
    let rejection = Policy::from_file("stirct").unwrap_err();
    assert_eq!(
        (&*rejection.error_code, rejection.detail.suggestion.as_deref()),
        ("policy_not_found", Some("strict"))
    );
}

#[test]
fn the_policy_file_is_protected() {
    let project = Project::with(&[("rules.yaml", "allow: { read: [.] }")]);
    let runner = project.runner(Policy::from_file(project.root.join("rules.yaml")).unwrap());
    assert!(
        runner.check_read("rules.yaml".as_ref()).is_err()
            && runner.check_read("other.yaml".as_ref()).is_ok()
    );
}

#[test]
fn the_schema_has_the_keys_that_the_reader_takes() {
    let schema = Policy::file_schema();
    for (text, pointer) in [
        ("zzz: 1", "/properties"),
        ("allow: { zzz: 1 }", "/properties/allow/properties"),
        ("scripts: { zzz: 1 }", "/properties/scripts/properties"),
        ("secrets: { K: { zzz: 1 } }", "/properties/secrets/additionalProperties/properties"),
    ] {
        let keys: Vec<_> =
            schema.pointer(pointer).unwrap().as_object().unwrap().keys().cloned().collect();
        assert_eq!(keys, Policy::from_yaml(text).unwrap_err().detail.admitted);
    }
}
