//! Compiles the Node backend's reaper, which the library carries so that an embedder installs no
//! second program.

use std::env;
use std::path::PathBuf;
use std::process::Command;

const SOURCE: &str = "src/node/reaper.rs";

fn main() {
    println!("cargo::rerun-if-changed={SOURCE}");
    let variable = |name| env::var_os(name).unwrap_or_else(|| panic!("cargo did not set {name}"));
    println!("cargo::rustc-env=TARGET={}", variable("TARGET").display());

    let mut rustc = Command::new(variable("RUSTC"));
    rustc.args([SOURCE, "--edition=2024", "-Copt-level=s", "-Cpanic=abort", "-Cstrip=symbols"]);
    rustc.arg("--target").arg(variable("TARGET"));
    rustc.arg("-o").arg(PathBuf::from(variable("OUT_DIR")).join("reaper"));
    if let Ok(linker) = env::var("RUSTC_LINKER") {
        rustc.arg(format!("-Clinker={linker}"));
    }
    if env::var("CARGO_CFG_TARGET_FEATURE").is_ok_and(|features| features.contains("crt-static")) {
        rustc.arg("-Ctarget-feature=+crt-static");
    }
    assert!(
        rustc.status().is_ok_and(|status| status.success()),
        "rustc could not compile {SOURCE}"
    );
}
