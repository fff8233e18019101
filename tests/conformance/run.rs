//! Runs one case through the real binary.

use serde_json::Value;

use crate::case::Case;
use crate::expected::Expected;
use crate::faults::{deciding_step, faults, lacking};
use crate::support::{Finished, Project, Server, is_blessing, wait_until};

/// Each way in which the case fails on this backend.
pub fn faults_of(case: &Case, backend: &str) -> Vec<String> {
    let (granted, other) = (Server::start(), Server::start());
    let project = Project::new();
    let write = |name: &str, text: &str| {
        project
            .write(name, text.replace("$GRANTED", granted.host()).replace("$OTHER", other.host()));
    };
    let keys: String = case.step.lines().map(|line| format!("      {line}\n")).collect();
    write(
        "flow.yaml",
        case.flow.as_deref().unwrap_or(&format!("steps:\n  - script:\n      path: s.mjs\n{keys}")),
    );
    write("s.mjs", &case.script);
    case.files.iter().for_each(|(name, text)| write(name, text));
    case.links.iter().for_each(|(name, target)| project.link(name, target));
    if case.needs_packages {
        project.add_packages();
    }

    let mut command = project.command(&["run", "flow.yaml", "--json", "--backend", backend]);
    let done = Finished::from_command(command.args(&case.args).envs(&case.env));
    let mut found = faults(case, &done);
    if let Some(path) = case
        .expected_file
        .as_ref()
        .filter(|_| backend == "node" && is_blessing() && found.is_empty())
    {
        let report = done.json();
        Expected::write(
            path,
            &report["output"],
            deciding_step(&report)["scriptLog"].as_str().unwrap_or_default(),
        );
    }
    if !case.absent.is_empty() {
        wait_until("no process is left that could make a file", || !project.is_in_use());
    }
    found.extend(
        case.absent
            .iter()
            .filter(|name| project.path(name).exists())
            .map(|name| format!("{name} exists")),
    );
    let seen = Value::from(granted.seen()).to_string();
    found.extend(
        lacking(&seen, &case.server_saw).map(|text| format!("the server never saw {text:?}")),
    );
    if !other.seen().is_empty() {
        found.push("a server that was not granted got a request".into());
    }
    found
}
