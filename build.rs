//! Links the C++ library, which the URL parser needs, into the binary where that is possible. The
//! binary then needs only libc, and starts sooner.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const ARCHIVE: &str = "libstdc++.a";

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if env::var_os("CARGO_FEATURE_CLI").is_some()
        && env::var("HOST") == env::var("TARGET")
        && let Some(folder) = stage_archive()
    {
        println!("cargo::rustc-link-arg-bins=-L{}", folder.display());
    }
}

/// Copies the archive to a folder of its own, where the linker finds it ahead of the shared
/// library.
fn stage_archive() -> Option<PathBuf> {
    let found = Command::new("c++").arg(format!("-print-file-name={ARCHIVE}")).output().ok()?;
    let folder = PathBuf::from(env::var_os("OUT_DIR")?);
    fs::copy(Path::new(str::from_utf8(&found.stdout).ok()?.trim()), folder.join(ARCHIVE)).ok()?;
    Some(folder)
}
