//! Bundles the JavaScript, with the npm packages of the lock file.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Result;
use crate::tools::{Cache, digest, run};

const ADVICE: &str =
    "Building the shims needs Node 20 or later, with npm; running the sandbox needs neither.";

pub fn build(cache: &Cache, out: &Path) -> Result<()> {
    for input in ["js", "ports", "bundle.mjs", "package-lock.json"] {
        println!("cargo::rerun-if-changed={input}");
    }
    let manifests = ["package.json", "package-lock.json"].map(PathBuf::from);
    let packages = cache.entry(&format!("npm-{}", digest(&manifests)?), |folder| {
        for manifest in &manifests {
            fs::copy(manifest, folder.join(manifest))?;
        }
        let install = ["ci", "--omit=dev", "--ignore-scripts", "--no-audit", "--no-fund"];
        run(Command::new("npm").args(install).current_dir(folder), ADVICE).map(drop)
    })?;
    run(Command::new("node").arg("bundle.mjs").arg(out).arg(packages), ADVICE).map(drop)
}
