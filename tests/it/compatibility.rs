//! `docs/compatibility.md` says what the sandbox has of real Node, and no more.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::{Value, json};

use crate::support::{Finished, Project, REFERENCE_NODE, may_compare_with_node, repository};

/// The name under which the globals are listed, as if they were a module.
const GLOBALS: &str = "globalThis";

const NODE_EXPORTS: &str = "guest-shims/js/core/node-exports.json";

const SORT_EXPORTS: &str = r#"
const isStub = (value) => Object(value) === value && Symbol.for("stepwell.unsupported") in value;
for (const [name, { functions, objects, values }] of Object.entries(input)) {
  const module = name === "globalThis" ? globalThis : process.getBuiltinModule(name);
  const keys = [...functions, ...objects, ...Object.keys(values)];
  const stubs = keys.filter((key) => isStub(module[key]));
  const works = functions.some((key) => !stubs.includes(key));
  output[name] = { unknown: keys.filter((key) => !(key in module)), stubs, works };
}
"#;

/// How the sandbox answers for the exports that real Node gives one module.
#[derive(Deserialize)]
struct Found {
    /// Not there at all.
    unknown: BTreeSet<String>,
    /// There, and throwing when used.
    stubs: BTreeSet<String>,
    works: bool,
}

/// A row of the page: `| modules | status | missing exports | other limits |`.
#[derive(Clone)]
struct Claim {
    status: String,
    missing: BTreeSet<String>,
    has_limits: bool,
}

fn code_spans(cell: &str) -> impl Iterator<Item = String> {
    cell.split('`').skip(1).step_by(2).map(str::to_owned)
}

fn claims() -> BTreeMap<String, Claim> {
    let page = std::fs::read_to_string(repository("docs/compatibility.md")).unwrap();
    let mut claims = BTreeMap::new();
    for line in page.lines() {
        let cells: Vec<_> = line.split('|').map(str::trim).collect();
        let ["", modules, status @ ("full" | "partial" | "absent"), missing, limits, ""] =
            cells[..]
        else {
            continue;
        };
        let claim = Claim {
            status: status.into(),
            missing: code_spans(missing).collect(),
            has_limits: !limits.is_empty(),
        };
        for module in code_spans(modules) {
            assert!(
                claims.insert(module.clone(), claim.clone()).is_none(),
                "{module} is listed twice"
            );
        }
    }
    claims
}

fn generated(path: &str) -> Value {
    serde_json::from_slice(&std::fs::read(repository(path)).unwrap()).unwrap()
}

#[test]
fn what_is_generated_comes_from_the_reference_node() {
    for path in [NODE_EXPORTS, "guest-shims/js/intl/corrections.json"] {
        assert_eq!(
            generated(path)["node"],
            REFERENCE_NODE,
            "{path} is out of date: run scripts/follow-node"
        );
    }
    if may_compare_with_node() {
        let mut generator = Project::new().program("node");
        generator.current_dir(repository("guest-shims")).arg("node-exports.mjs");
        let names = |exports: &Value| {
            let modules = exports["modules"].as_object().unwrap().values();
            // The values differ between builds of one release.
            json!([
                modules.map(|found| [&found["functions"], &found["objects"]]).collect::<Vec<_>>(),
                exports["members"]
            ])
        };
        let live = Finished::from_command(&mut generator).exits(0).json();
        assert!(
            names(&live) == names(&generated(NODE_EXPORTS)),
            "{NODE_EXPORTS} differs: run scripts/follow-node"
        );
    }
}

#[test]
fn the_page_matches_the_exports_of_real_node() {
    let flow = json!({ "steps": [{ "script": { "path": "s.mjs", "input": generated(NODE_EXPORTS)["modules"] } }] });
    let project = Project::with(&[("s.mjs", SORT_EXPORTS), ("flow.yaml", &flow.to_string())]);
    let report = project.stepwell(&["run", "flow.yaml", "--json"]).exits(0).json();
    let sandbox = BTreeMap::<String, Found>::deserialize(&report["output"]).unwrap();
    let claims = claims();
    assert!(claims.contains_key(GLOBALS) && sandbox.contains_key("fs"));

    let mut wrong = Vec::new();
    for name in claims.keys().filter(|name| !sandbox.contains_key(*name)) {
        wrong.push(format!("{name} is listed, but Node has no such module"));
    }
    for (name, found) in &sandbox {
        assert!(
            found.unknown.is_empty(),
            "these of {name} are undefined, and should throw: {:?}",
            found.unknown
        );
        let Some(claim) = claims.get(name) else {
            wrong.push(format!("{name} is not listed"));
            continue;
        };
        let status = match (found.works, claim.missing.is_empty() && !claim.has_limits) {
            (false, _) if !found.stubs.is_empty() => "absent",
            (_, true) => "full",
            (_, false) => "partial",
        };
        if claim.status != status {
            wrong.push(format!("{name} is listed as {}, and is {status}", claim.status));
        }
        if status != "absent" && found.stubs != claim.missing {
            let disputed: Vec<_> = found.stubs.symmetric_difference(&claim.missing).collect();
            wrong.push(format!("{name} is wrong about whether these are missing: {disputed:?}"));
        }
    }
    assert!(wrong.is_empty(), "docs/compatibility.md is out of date:\n{}", wrong.join("\n"));
}
