//! `docs/compatibility.md` says what the sandbox has of real Node, and no more.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::{Value, json};

use crate::support::{Project, repository};

/// The release whose exports the sandbox follows. A later one has more, which the page does not speak of.
const REFERENCE_NODE: u32 = 20;

/// The name under which the globals are listed, as if they were a module.
const GLOBALS: &str = "globalThis";

const LIST_EXPORTS: &str = r#"
import { builtinModules, createRequire } from "node:module";
const require = createRequire(import.meta.url);
const isPublic = (name) => !name.startsWith("_");
output.major = parseInt(process.versions.node);
output.exports = { globalThis: Object.getOwnPropertyNames(globalThis) };
for (const name of builtinModules.filter(isPublic)) output.exports[name] = Object.keys(require(name)).filter(isPublic);
"#;

const SORT_EXPORTS: &str = r#"
const isStub = (value) => Object(value) === value && Symbol.for("stepwell.unsupported") in value;
for (const [name, keys] of Object.entries(input)) {
  const module = name === "globalThis" ? globalThis : process.getBuiltinModule(name) ?? {};
  const unknown = keys.filter((key) => !(key in module));
  const stubs = keys.filter((key) => isStub(module[key]));
  output[name] = { unknown, stubs, works: keys.some((key) => typeof module[key] === "function" && !stubs.includes(key)) };
}
"#;

#[derive(Deserialize)]
struct RealNode {
    major: u32,
    exports: BTreeMap<String, Vec<String>>,
}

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
        let ["", modules, status @ ("full" | "partial" | "absent"), missing, limits, ""] = cells[..] else { continue };
        let claim =
            Claim { status: status.into(), missing: code_spans(missing).collect(), has_limits: !limits.is_empty() };
        for module in code_spans(modules) {
            assert!(claims.insert(module.clone(), claim.clone()).is_none(), "{module} is listed twice");
        }
    }
    claims
}

fn run<T: for<'de> Deserialize<'de>>(backend: &str, script: &str, input: Value) -> T {
    let flow = json!({ "steps": [{ "script": { "path": "s.mjs", "backend": backend, "input": input } }] });
    let project = Project::with(&[("s.mjs", script), ("flow.yaml", &flow.to_string())]);
    let report = project.stepwell(&["run", "flow.yaml", "--json"]).exits(0).json();
    T::deserialize(&report["output"]).unwrap()
}

#[test]
fn the_page_matches_the_exports_of_real_node() {
    let node: RealNode = run("node", LIST_EXPORTS, json!({}));
    let sandbox: BTreeMap<String, Found> = run("sandbox", SORT_EXPORTS, json!(node.exports));
    let is_reference = node.major == REFERENCE_NODE;
    let claims = claims();
    assert!(claims.contains_key(GLOBALS) && sandbox.contains_key("fs"));

    let mut wrong = Vec::new();
    for name in claims.keys().filter(|name| is_reference && !sandbox.contains_key(*name)) {
        wrong.push(format!("{name} is listed, but Node has no such module"));
    }
    for (name, found) in &sandbox {
        let Some(claim) = claims.get(name) else {
            wrong.extend(is_reference.then(|| format!("{name} is not listed")));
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
        let unknown = found.unknown.iter().filter(|key| is_reference || claim.missing.contains(*key));
        let lacking: BTreeSet<_> = found.stubs.iter().chain(unknown).collect();
        let listed = claim.missing.iter().filter(|key| is_reference || node.exports[name].contains(key)).collect();
        if status != "absent" && lacking != listed {
            let disputed: Vec<_> = lacking.symmetric_difference(&listed).collect();
            wrong.push(format!("{name} is wrong about whether these are missing: {disputed:?}"));
        }
    }
    assert!(wrong.is_empty(), "docs/compatibility.md is out of date:\n{}", wrong.join("\n"));
}
