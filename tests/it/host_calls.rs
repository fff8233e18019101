//! The table of host calls, and what is made from it.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use stepwell_host::sandbox::{Declaration, host_calls};

use crate::support::{Finished, Project, Server, files_under};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn declarations() -> String {
    let mut text = String::from(
        "// biome-ignore-all format: one line for each call\n\
         // Generated from the table of host calls by \
         `STEPWELL_BLESS=1 cargo test --release host_calls`.\n\n\
         export interface HostCalls {\n",
    );
    for Declaration { name, effect, cost, arguments, result } in host_calls() {
        writeln!(
            text,
            "  /** {effect:?}, {cost:?}. */ {name:?}: {{ args: {arguments}; result: {result} }};"
        )
        .unwrap();
    }
    text + "}\n"
}

#[test]
fn the_types_that_the_shims_are_checked_against_are_current() {
    let file = Path::new(ROOT).join("guest-shims/js/core/host-calls.d.ts");
    if std::env::var_os("STEPWELL_BLESS").is_some() {
        fs::write(&file, declarations()).unwrap();
    }
    let is_current = fs::read_to_string(file).unwrap() == declarations();
    assert!(is_current, "host-calls.d.ts is stale; run this test with STEPWELL_BLESS=1");
}

#[test]
fn the_benchmark_of_costs_makes_every_call_with_arguments_of_the_right_types() {
    let (project, server) = (Project::copy_of("benches/workloads/host-calls"), Server::start());
    let open_shims = stepwell_guest_shims::SHIMS_JS
        .replace(r#"Reflect.deleteProperty(globalThis, "native");"#, "");
    project.write("../shims.js", open_shims);
    project.write("scratch/keep", "");
    let port: u16 = server.host().rsplit(':').next().unwrap().parse().unwrap();
    let (host, input) =
        (format!("127.0.0.1:{port}"), json!({ "size": 100, "port": port }).to_string());
    let mut command =
        project.command(&["exec", "main.mjs", "--json", "--input", &input, "--timeout", "300000"]);
    command.args(["--allow-write", "scratch", "--allow-net", &host, "--allow-connect", &host]);
    let report = Finished::from_command(command.env("STEPWELL_SHIMS", project.path("../shims.js")))
        .exits(0)
        .json();
    let results: Value =
        serde_json::from_str(report["steps"][0]["scriptLog"].as_str().unwrap()).unwrap();

    let mut driven: Vec<_> = results.as_object().unwrap().keys().map(String::as_str).collect();
    driven.sort_unstable();
    let registered: Vec<_> = host_calls().iter().map(|call| call.name).collect();
    assert_eq!(driven, registered, "each host call needs a case in benches/workloads/host-calls/");
    for (name, cases) in results.as_object().unwrap() {
        assert!(!cases.to_string().contains("Invalid argument:"), "{name}: {cases}");
    }
}

#[test]
fn no_layer_of_the_sandbox_uses_one_above_it() {
    const LAYERS: [&str; 5] = ["calls", "capabilities", "instance", "engine", "backend"];
    for (index, layer) in LAYERS[..4].iter().enumerate() {
        for file in files_under(&Path::new(ROOT).join("host/src/sandbox").join(layer)) {
            let source = fs::read_to_string(&file).unwrap();
            for above in &LAYERS[index + 1..] {
                let uses_it = [format!("sandbox::{above}"), format!("super::{above}")]
                    .iter()
                    .any(|path| source.contains(path));
                assert!(!uses_it, "{} uses {above}", file.display());
            }
        }
    }
}
