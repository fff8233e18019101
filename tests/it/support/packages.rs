//! The npm packages of `tests/package.json`, installed once for each version of its lock file.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use super::repository;

/// A `node_modules` folder that holds every package of `tests/package.json`. Tests must not write
/// to it.
pub fn node_modules() -> &'static Path {
    static FOLDER: OnceLock<PathBuf> = OnceLock::new();
    FOLDER.get_or_init(install)
}

fn install() -> PathBuf {
    let digest = blake3::hash(&fs::read(repository("tests/package-lock.json")).unwrap()).to_hex();
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("packages-{}", &digest[..12]));
    fs::create_dir_all(&folder).unwrap();
    // Some test runners give each test a process of its own.
    let turn = File::create(folder.join("turn")).unwrap();
    turn.lock().unwrap();
    if !folder.join("installed").exists() {
        for name in ["package.json", "package-lock.json"] {
            fs::copy(repository("tests").join(name), folder.join(name)).unwrap();
        }
        let npm = Command::new("npm")
            .args(["ci", "--ignore-scripts", "--no-audit", "--no-fund"])
            .current_dir(&folder)
            .output()
            .expect("these tests need npm on PATH");
        assert!(npm.status.success(), "npm ci failed:\n{}", String::from_utf8_lossy(&npm.stderr));
        File::create(folder.join("installed")).unwrap();
    }
    folder.join("node_modules")
}
