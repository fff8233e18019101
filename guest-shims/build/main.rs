//! Builds the guest: the engine from C with zig, and the shims from JavaScript with esbuild.
//!
//! Tools and results are kept in the user's cache folder, which outlives `target/`.

mod engine;
mod shims;
mod sources;
mod tools;

use std::path::{Path, PathBuf};
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Names a folder that holds [`PRODUCTS`], for a build with no network or tools.
const READY_GUEST: &str = "STEPWELL_GUEST";
const PRODUCTS: [&str; 5] =
    ["engine.wasm", "shims.js", "child.cjs", "interceptor.cjs", "absent.txt"];

fn main() {
    if let Err(error) = build() {
        for line in error.to_string().lines() {
            println!("cargo::error={line}");
        }
        println!(
            "cargo::error=To build without tools, set {READY_GUEST} to a folder with {}.",
            PRODUCTS.join(", ")
        );
    }
}

fn build() -> Result<()> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    println!("cargo::rerun-if-env-changed={READY_GUEST}");
    if let Some(ready) = env::var_os(READY_GUEST) {
        for name in PRODUCTS {
            let file = Path::new(&ready).join(name);
            println!("cargo::rerun-if-changed={}", file.display());
            fs::copy(&file, out.join(name))
                .map_err(|error| format!("cannot read {}: {error}", file.display()))?;
        }
    } else {
        let cache = tools::Cache::open(&out)?;
        shims::build(&cache, &out)?;
        engine::build(&cache, &out)?;
    }
    println!(
        "cargo::rustc-env=GUEST_DIGEST={}",
        tools::digest(&[out.join(PRODUCTS[0]), out.join(PRODUCTS[1])])?
    );
    Ok(())
}
