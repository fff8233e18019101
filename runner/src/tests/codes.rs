//! The table's invariants, and the shape of a rejection.

use std::collections::HashSet;
use std::path::Path;

use proptest::prelude::*;
use serde_json::json;

use crate::*;

#[test]
fn every_row_is_well_formed_and_has_its_own_name() {
    let mut names = HashSet::new();
    for code in codes::all() {
        assert!(names.insert(code.name), "{} is in the table twice", code.name);
        assert!(
            code.name.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_'),
            "{code:?}"
        );
        assert!(
            !code.meaning.is_empty() && !code.recovery.is_empty() && !code.recovery.contains('\n'),
            "{code:?}"
        );
        assert!(
            (400..600).contains(&code.http) && matches!(code.status, Status::Fail | Status::Error),
            "{code:?}"
        );
    }
}

#[test]
fn retry_means_that_nothing_ran() {
    for code in codes::all().filter(|code| code.disposition == Disposition::Retry) {
        assert_eq!(code.ran, Ran::No, "{}", code.name);
        assert_eq!(Failure::new(code).ran(Ran::Unknown).disposition, Disposition::Inspect);
    }
}

#[test]
fn only_what_the_host_lacks_is_unavailable() {
    let unavailable = codes::all().filter(|code| code.disposition == Disposition::Unavailable);
    assert_eq!(
        unavailable.map(|code| code.name).collect::<Vec<_>>(),
        ["backend_unavailable", "host_exhausted"]
    );
}

#[test]
fn an_unknown_fault_is_to_be_inspected() {
    let code = codes::find("from_a_later_release");
    assert_eq!((code.disposition, code.ran), (Disposition::Inspect, Ran::Unknown));
}

#[test]
fn the_errors_page_is_current() {
    let page = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/errors.md");
    if std::env::var_os("STEPWELL_BLESS").is_some() {
        std::fs::write(&page, codes::markdown()).unwrap();
    }
    let current = std::fs::read_to_string(page).unwrap() == codes::markdown();
    assert!(current, "docs/errors.md is stale; run this test with STEPWELL_BLESS=1");
}

#[test]
fn a_rejection_has_the_published_shape_and_reads_back() {
    let rejection =
        "sandbx".parse::<Backend>().unwrap_err().field("backend").within("steps[0].script").line(4);
    let written = serde_json::to_value(&rejection).unwrap();
    let expected = json!({
        "ok": false, "status": "invalid_request", "error_code": "backend_invalid",
        "message": "unknown backend `sandbx`; did you mean `sandbox`?",
        "disposition": "fix_request", "recovery": "Set `backend` to `sandbox` or `node`.",
        "detail": { "field": "steps[0].script.backend", "admitted": ["sandbox", "node"], "suggestion": "sandbox",
                    "given": "sandbx", "line": 4 },
    });
    assert_eq!(written, expected);
    assert_eq!(serde_json::from_value::<Rejection>(written).unwrap(), rejection);

    let (_, failure) = rejection.into_failure();
    assert_eq!(
        (failure.kind, failure.status(), failure.ran),
        (Some(Kind::Invalid), Status::Error, Ran::No)
    );
}

#[test]
fn a_long_list_is_capped_and_says_so() {
    let detail =
        Rejection::new(codes::UNKNOWN_FIELD, "").admitted((0..100).map(|n| n.to_string())).detail;
    assert_eq!((detail.admitted.len(), detail.admitted_omitted), (32, Some(68)));
}

#[test]
fn only_a_near_miss_is_suggested() {
    let near = |given| did_you_mean(given, ["path", "timeout", "memory"]);
    assert_eq!(
        [near("timout"), near("PATH"), near("ptah"), near("colour")],
        [Some("timeout"), Some("path"), Some("path"), None]
    );
}

proptest! {
    #![proptest_config(super::seeded(100))]

    #[test]
    fn detail_holds_only_short_printable_ascii(characters in prop::collection::vec(any::<char>(), 0..600)) {
        let text = String::from_iter(characters);
        let rejection = Rejection::not_among(codes::UNKNOWN_FIELD, "key", &text, &[&text]).field(&text).file(&text);
        let written = serde_json::to_string(&rejection).unwrap();
        prop_assert!(written.len() < 2500 && written.bytes().all(|byte| (b' '..=b'~').contains(&byte)));
    }
}
