//! The table of host calls, and what is made from it.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use stepwell_host::sandbox::{Declaration, host_calls};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn declarations() -> String {
    let mut text = String::from(
        "// biome-ignore-all format: one line for each call\n\
         // Generated from the table of host calls by `STEPWELL_BLESS=1 cargo test --release host_calls`.\n\n\
         export interface HostCalls {\n",
    );
    for Declaration { name, effect, cost, arguments, result } in host_calls() {
        writeln!(text, "  /** {effect:?}, {cost:?}. */ {name:?}: {{ args: {arguments}; result: {result} }};").unwrap();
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

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

#[test]
fn no_layer_of_the_sandbox_uses_one_above_it() {
    const LAYERS: [&str; 5] = ["calls", "capabilities", "instance", "engine", "backend"];
    for (index, layer) in LAYERS[..4].iter().enumerate() {
        for file in files_under(&Path::new(ROOT).join("host/src/sandbox").join(layer)) {
            let source = fs::read_to_string(&file).unwrap();
            for above in &LAYERS[index + 1..] {
                let uses_it =
                    [format!("sandbox::{above}"), format!("super::{above}")].iter().any(|path| source.contains(path));
                assert!(!uses_it, "{} uses {above}", file.display());
            }
        }
    }
}
