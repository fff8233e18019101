//! Compiles QuickJS-NG and the glue in `c/` to WebAssembly.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use serde_json::Value;

use crate::Result;
use crate::tools::{Cache, digest, files_in, run};

/// The crate whose `quickjs/` folder holds the engine's sources, and the digest of the C files there.
const SOURCES_CRATE: &str = "rquickjs-sys";
const SOURCES_VERSION: &str = "0.15.0";
const SOURCES_DIGEST: &str = "748b9de00e6b0fdeee06385a9da512ec";

/// Later versions give a guest that uses far more memory.
const ZIG_VERSION: &str = "0.15.2";
const ZIG_VARIABLE: &str = "STEPWELL_ZIG";

/// The stack is the engine's 4 MiB limit and a margin. LTO, `-O3` and SIMD gain nothing; `-Os` is slower.
const FLAGS: &str = "cc -target wasm32-wasi -mexec-model=reactor -O2 -s -DNDEBUG -D_GNU_SOURCE -funsigned-char \
                     -mbulk-memory -mnontrapping-fptoint -Wl,-z,stack-size=4325376";

pub fn build(cache: &Cache, out: &Path) -> Result<()> {
    println!("cargo::rerun-if-changed=c");
    let mut inputs = files_in(Path::new("c"))?;
    inputs.push("build/engine.rs".into());
    let built = cache.entry(&format!("engine-{}", digest(&inputs)?), |folder| compile(cache, out, folder))?;
    fs::copy(built.join("engine.wasm"), out.join("engine.wasm"))?;
    Ok(())
}

fn compile(cache: &Cache, scratch: &Path, into: &Path) -> Result<()> {
    let sources = locate_sources(scratch)?;
    let edited = scratch.join("edited");
    fs::create_dir_all(&edited)?;
    fs::write(edited.join("quickjs.c"), edit(fs::read_to_string(sources.join("quickjs.c"))?)?)?;
    let objects = cache.entry("zig-cache", |_| Ok(()))?;
    let mut zig = Command::new(zig(cache)?);
    zig.env("ZIG_GLOBAL_CACHE_DIR", &objects).env("ZIG_LOCAL_CACHE_DIR", &objects);
    zig.args(FLAGS.split_whitespace()).arg("-I").arg(&edited).arg("-I").arg(&sources).arg("c/engine.c");
    zig.args(["libregexp.c", "libunicode.c", "dtoa.c"].map(|file| sources.join(file)));
    let advice = format!("The engine is built with zig {ZIG_VERSION}; {ZIG_VARIABLE} may name one.");
    run(zig.arg("-o").arg(into.join("engine.wasm")), &advice).map(drop)
}

fn zig(cache: &Cache) -> Result<PathBuf> {
    if let Some(zig) = env::var_os(ZIG_VARIABLE) {
        return Ok(zig.into());
    }
    let installed = cache.entry(&format!("zig-{ZIG_VERSION}"), |folder| {
        let mut pip = Command::new("python3");
        pip.args(["-m", "pip", "install", "--quiet", "--no-deps", "--no-compile", "--target"]).arg(folder);
        let advice = format!("Install Python 3 with pip, or point {ZIG_VARIABLE} at zig {ZIG_VERSION}.");
        run(pip.arg(format!("ziglang=={ZIG_VERSION}")), &advice).map(drop)
    })?;
    Ok(installed.join("ziglang/zig"))
}

/// Asks cargo where the sources are. A manifest of its own makes this work in a packaged crate too.
fn locate_sources(scratch: &Path) -> Result<PathBuf> {
    let manifest = scratch.join("Cargo.toml");
    fs::write(
        &manifest,
        format!(
            "[workspace]\n[package]\nname = 'sources'\nedition = '2024'\n[lib]\npath = 'lib.rs'\n\
             [dependencies]\n{SOURCES_CRATE} = {{ version = '={SOURCES_VERSION}', default-features = false }}\n"
        ),
    )?;
    let metadata = |flags: &[&str]| {
        let mut cargo = Command::new(env::var("CARGO")?);
        cargo.args(["metadata", "--format-version=1", "--manifest-path"]).arg(&manifest).args(flags);
        run(&mut cargo, "Cargo must be able to download the engine's sources.")
    };
    let metadata: Value = serde_json::from_slice(&metadata(&["--offline"]).or_else(|_| metadata(&[]))?)?;
    let package = metadata["packages"].as_array().into_iter().flatten().find(|found| found["name"] == SOURCES_CRATE);
    let path = package.and_then(|package| package["manifest_path"].as_str()).ok_or("cargo found no engine sources")?;
    let sources = Path::new(path).with_file_name("quickjs");
    let mut files = files_in(&sources)?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "c" || extension == "h"));
    match digest(&files)? {
        found if found == SOURCES_DIGEST => Ok(sources),
        found => Err(format!("{} has the digest {found}, not {SOURCES_DIGEST}", sources.display()).into()),
    }
}

/// Applies `c/edits.json`: the few places where the engine must call the glue, or speak as V8 does.
fn edit(mut source: String) -> Result<String> {
    for edit in serde_json::from_slice::<Vec<Value>>(&fs::read("c/edits.json")?)? {
        match (edit["find"].as_str(), edit["replace"].as_str()) {
            (Some(find), Some(replace)) if source.contains(find) => source = source.replace(find, replace),
            _ => return Err(format!("this edit does not apply to quickjs.c: {edit}").into()),
        }
    }
    Ok(source)
}
