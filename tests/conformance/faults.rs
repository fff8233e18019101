//! Each way in which a finished run differs from its case.

use serde_json::{Value, json};
use similar::TextDiff;

use crate::case::Case;
use crate::support::Finished;

const LOG_LIMIT: usize = 64 << 10;

pub fn faults(case: &Case, done: &Finished) -> Vec<String> {
    let Ok(report) = done.try_json() else {
        return vec![format!(
            "exit {:?}, and no JSON report: {:.400}",
            done.code,
            done.stderr.trim()
        )];
    };
    let mut found = Vec::new();
    let step = deciding_step(&report);
    let log = step["scriptLog"].as_str().unwrap_or_default();
    let status = case.status.as_deref().unwrap_or("pass");
    let failure = if status == "rejected" { &report } else { &step["failure"] };

    if status == "rejected" {
        if done.code != Some(2) || !step.is_null() {
            found.push(format!("wanted a rejection before any step, got exit {:?}", done.code));
        }
    } else if step["status"] != status || done.code != Some(i32::from(status != "pass")) {
        let reason = step.get("reason").unwrap_or(&report["message"]);
        found.push(format!(
            "wanted {status}, got {}, exit {:?}: {reason}",
            step["status"], done.code
        ));
    }
    let field = |key: &str| failure[key].as_str().unwrap_or_default();
    if status != "pass"
        && ["error_code", "disposition", "recovery"].iter().any(|key| field(key).is_empty())
    {
        found.push("error_code, disposition or recovery is missing".into());
    }
    let fields = [
        ("kind", &case.kind),
        ("error_code", &case.error_code),
        ("disposition", &case.disposition),
        ("ran", &case.ran),
    ];
    for (key, wanted) in fields {
        if let Some(wanted) = wanted.as_deref().filter(|wanted| field(key) != *wanted) {
            found.push(format!("{key} is {:?}, not {wanted:?}", field(key)));
        }
    }

    let matches = |actual: &Value, wanted: &str, test: fn(&Value, &Value) -> bool| {
        serde_json::from_str(wanted).is_ok_and(|wanted: Value| test(actual, &wanted))
    };
    if let Some(wanted) =
        case.output.as_deref().filter(|wanted| !matches(&report["output"], wanted, same))
    {
        let wanted = serde_json::from_str(wanted)
            .map_or(wanted.to_owned(), |wanted: Value| format!("{wanted:#}\n"));
        found.push(format!(
            "the output differs:\n{}",
            difference(&wanted, &format!("{:#}\n", report["output"]))
        ));
    }
    if let Some(wanted) = case.report.as_deref().filter(|wanted| !matches(&report, wanted, holds)) {
        found.push(format!("report lacks {wanted}"));
    }
    if let Some(wanted) = case.log.as_deref().filter(|wanted| log != *wanted) {
        found.push(format!("the log differs:\n{}", difference(wanted, log)));
    }
    if log.len() > LOG_LIMIT {
        found.push("log is over 64 KiB".into());
    }

    let said = json!([step["reason"], failure]).to_string();
    let shown = format!("{}{}{report}", done.stdout, done.stderr);
    found.extend(lacking(log, &case.log_has).map(|text| format!("log lacks {text:?}")));
    found.extend(
        lacking(&said, &case.says)
            .map(|text| format!("failure does not mention {text:?}: {said:.600}")),
    );
    found.extend(
        case.never
            .iter()
            .filter(|text| shown.contains(*text))
            .map(|text| format!("{text:?} was shown")),
    );
    found
}

/// The step that failed, or else the last that ran; null if none ran.
pub fn deciding_step(report: &Value) -> &Value {
    let steps = report["steps"].as_array().into_iter().flatten();
    let ran: Vec<_> = steps.filter(|step| step["status"] != "skip").collect();
    ran.iter().find(|step| step["status"] != "pass").or(ran.last()).copied().unwrap_or(&Value::Null)
}

/// The lines in which two texts differ.
fn difference(wanted: &str, actual: &str) -> String {
    let lines = TextDiff::from_lines(wanted, actual);
    format!("{:.4000}", lines.unified_diff().context_radius(1).header("wanted", "got").to_string())
}

pub fn lacking<'a>(text: &'a str, wanted: &'a [String]) -> impl Iterator<Item = &'a String> {
    wanted.iter().filter(move |part| !text.contains(*part))
}

/// Whether `actual` has everything in `wanted`; lists must match in length.
fn holds(actual: &Value, wanted: &Value) -> bool {
    match (actual, wanted) {
        (Value::Object(actual), Value::Object(wanted)) => wanted
            .iter()
            .all(|(key, wanted)| actual.get(key).is_some_and(|actual| holds(actual, wanted))),
        (Value::Array(actual), Value::Array(wanted)) => {
            actual.len() == wanted.len()
                && actual.iter().zip(wanted).all(|(actual, wanted)| holds(actual, wanted))
        }
        _ => same(actual, wanted),
    }
}

/// JSON equality in which key order counts, and 1 is 1.0.
fn same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Object(a), Value::Object(b)) => {
            a.keys().eq(b.keys()) && a.values().zip(b.values()).all(|(a, b)| same(a, b))
        }
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(a, b))
        }
        (Value::Number(a), Value::Number(b)) => a.as_f64() == b.as_f64(),
        _ => a == b,
    }
}

pub fn every_expectation_can_fail() {
    let report = json!({ "output": { "a": 1, "b": 2 }, "steps": [{ "status": "fail", "scriptLog": "hi\n", "reason": "boom",
        "failure": { "kind": "runtime", "error_code": "c", "ran": "yes", "disposition": "inspect", "recovery": "r" } }] });
    let done = Finished { code: Some(1), stdout: report.to_string(), stderr: String::new() };
    let count = |keys: &str| faults(&toml::from_str(keys).unwrap(), &done).len();
    assert_eq!(
        count(
            "status = 'fail'\noutput = '{\"a\": 1.0, \"b\": 2}'\nlog = \"hi\\n\"\nsays = ['boom']"
        ),
        0
    );
    assert_eq!(count("status = 'pass'"), 1);
    assert_eq!(count("status = 'rejected'"), 2);
    for wrong in [
        "kind = 'load'",
        "error_code = 'd'",
        "disposition = 'retry'",
        "ran = 'no'",
        "says = ['bang']",
        r#"output = '{"b": 2, "a": 1}'"#,
        r#"report = '{"steps": []}'"#,
        "log = 'hi'",
        "log_has = ['bye']",
        "never = ['boom']",
    ] {
        assert_eq!(count(&format!("status = 'fail'\n{wrong}")), 1, "{wrong}");
    }
}
