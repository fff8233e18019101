//! Compiles QuickJS-NG, fdlibm, Wasm3 and the glue in `c/` to WebAssembly.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::Result;
use crate::sources::{FDLIBM, QUICKJS, WASM3};
use crate::tools::{Cache, digest, files_in, run};

/// Later versions give a guest that uses far more memory.
const ZIG_VERSION: &str = "0.15.2";
const ZIG_VARIABLE: &str = "STEPWELL_ZIG";

/// LTO, `-O3` and SIMD gain nothing; `-Os` is slower.
const FLAGS: &str = "cc -target wasm32-wasi -O2 -DNDEBUG -mbulk-memory -mnontrapping-fptoint";
/// The stack is the engine's 4 MiB limit and a margin.
const ENGINE_FLAGS: &str =
    "-mexec-model=reactor -s -D_GNU_SOURCE -funsigned-char -Wl,-z,stack-size=4325376";
/// fdlibm reads a double's halves through pointers, and lets integers wrap.
const MATH_FLAGS: &str =
    "-c -w -fno-strict-aliasing -fwrapv -D__LITTLE_ENDIAN -Dasinh=fdlibm_asinh";
/// Each of Wasm3's instructions ends by calling the next.
const WASM_FLAGS: &str = "-c -mtail-call -fno-strict-aliasing -fwrapv";
const MATH_FILES: &str = "e_acos e_acosh e_asin e_atan2 e_atanh e_cosh e_exp e_log e_log10 e_rem_pio2 e_sinh \
                          k_cos k_rem_pio2 k_sin k_tan s_asinh s_atan s_cos s_expm1 s_log1p s_sin s_tan s_tanh";

pub fn build(cache: &Cache, out: &Path) -> Result<()> {
    println!("cargo::rerun-if-changed=c");
    println!("cargo::rerun-if-changed=patches");
    let mut inputs = Vec::new();
    for folder in ["c", QUICKJS.patches, FDLIBM.patches, WASM3.patches] {
        inputs.extend(files_in(Path::new(folder))?);
    }
    inputs.extend(["build/engine.rs".into(), "build/sources.rs".into()]);
    let built = cache
        .entry(&format!("engine-{}", digest(&inputs)?), |folder| compile(cache, out, folder))?;
    fs::copy(built.join("engine.wasm"), out.join("engine.wasm"))?;
    Ok(())
}

fn compile(cache: &Cache, scratch: &Path, into: &Path) -> Result<()> {
    let (quickjs, fdlibm, wasm3) =
        (QUICKJS.prepare(scratch)?, FDLIBM.prepare(scratch)?, WASM3.prepare(scratch)?);
    let (zig, zig_cache) = (zig(cache)?, cache.entry("zig-cache", |_| Ok(()))?);
    let compiler = |flags: &str| {
        let mut compiler = Command::new(&zig);
        compiler.env("ZIG_GLOBAL_CACHE_DIR", &zig_cache).env("ZIG_LOCAL_CACHE_DIR", &zig_cache);
        compiler.args(FLAGS.split_whitespace()).args(flags.split_whitespace());
        compiler
    };
    let advice =
        format!("The engine is built with zig {ZIG_VERSION}; {ZIG_VARIABLE} may name one.");

    let mut engine = compiler(ENGINE_FLAGS);
    engine.arg("-I").arg(&quickjs).arg("c/engine.c");
    engine.args(["libregexp.c", "libunicode.c", "dtoa.c"].map(|file| quickjs.join(file)));
    for name in MATH_FILES.split_whitespace() {
        let [source, object] =
            ["c", "o"].map(|extension| fdlibm.join(name).with_extension(extension));
        run(compiler(MATH_FLAGS).arg(source).arg("-o").arg(&object), &advice)?;
        engine.arg(object);
    }
    let interpreter = wasm3.join("wasm.o");
    let mut wasm = compiler(WASM_FLAGS);
    run(
        wasm.arg("-I")
            .arg(&quickjs)
            .arg("-I")
            .arg(&wasm3)
            .args(["c/wasm.c", "-o"])
            .arg(&interpreter),
        &advice,
    )?;
    run(engine.arg(interpreter).arg("-o").arg(into.join("engine.wasm")), &advice).map(drop)
}

fn zig(cache: &Cache) -> Result<PathBuf> {
    if let Some(zig) = env::var_os(ZIG_VARIABLE) {
        return Ok(zig.into());
    }
    let installed = cache.entry(&format!("zig-{ZIG_VERSION}"), |folder| {
        let mut pip = Command::new("python3");
        pip.args(["-m", "pip", "install", "--quiet", "--no-deps", "--no-compile", "--target"])
            .arg(folder);
        let advice =
            format!("Install Python 3 with pip, or point {ZIG_VARIABLE} at zig {ZIG_VERSION}.");
        run(pip.arg(format!("ziglang=={ZIG_VERSION}")), &advice).map(drop)
    })?;
    Ok(installed.join("ziglang/zig"))
}
