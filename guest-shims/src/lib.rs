//! What runs beside a script, as the build script made it.
//!
//! The repository holds no third-party source, so `build/` fetches the engine's, applies
//! `patches/`, and compiles it to WebAssembly with the glue in `c/`. `bundle.mjs` then bundles
//! `js/`: once as the sandbox's Node and web APIs, and once as what a Node child runs before its
//! script. This crate only embeds the results, for `stepwell-host`.

/// QuickJS-NG with its glue, as a WebAssembly module.
pub const ENGINE_WASM: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/engine.wasm"));

/// The Node and web APIs of the sandbox, as one script.
pub const SHIMS_JS: &str = include_str!(concat!(env!("OUT_DIR"), "/shims.js"));

/// What a Node child runs before its script, as one CommonJS file.
pub const CHILD_JS: &str = include_str!(concat!(env!("OUT_DIR"), "/child.cjs"));

/// What a Node child loads when a step with a tape first uses the network, as one CommonJS file.
pub const INTERCEPTOR_JS: &str = include_str!(concat!(env!("OUT_DIR"), "/interceptor.cjs"));

/// A digest of the engine and the shims, for cache keys.
pub const GUEST_DIGEST: &str = env!("GUEST_DIGEST");

/// Whether a name, without `node:`, is one of Node's built-in modules that the sandbox lacks
/// altogether.
pub fn is_absent_builtin(name: &str) -> bool {
    include_str!(concat!(env!("OUT_DIR"), "/absent.txt")).lines().any(|absent| absent == name)
}
