//! Links the C++ library, which the URL parser needs, and the unwinder into the binary where that
//! is possible. The binary then needs only libc, and starts sooner.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

const ARCHIVE: &str = "libstdc++.a";
/// A linker script that stands in for the shared unwinder, as GCC's `-static-libgcc` would.
const UNWINDER: (&str, &str) = ("libgcc_s.so", "GROUP ( -lgcc_eh -lgcc )");

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if env::var_os("CARGO_FEATURE_CLI").is_some()
        && env::var("HOST") == env::var("TARGET")
        && let Some(folder) = stage_archives()
    {
        println!("cargo::rustc-link-arg-bins=-L{}", folder.display());
    }
}

/// Puts both in a folder of their own, where the linker finds them ahead of the shared libraries.
fn stage_archives() -> Option<PathBuf> {
    let folder = PathBuf::from(env::var_os("OUT_DIR")?);
    fs::copy(find(ARCHIVE)?, folder.join(ARCHIVE)).ok()?;
    if find("libgcc_eh.a").is_some() {
        fs::write(folder.join(UNWINDER.0), UNWINDER.1).ok()?;
    }
    Some(folder)
}

/// The compiler gives a bare name back if it has no such file.
fn find(name: &str) -> Option<PathBuf> {
    let found = Command::new("c++").arg(format!("-print-file-name={name}")).output().ok()?;
    let path = PathBuf::from(str::from_utf8(&found.stdout).ok()?.trim());
    path.is_absolute().then_some(path)
}
