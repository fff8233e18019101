//! The guest as machine code: from the cache, from the release archive, or compiled now.

use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};

use wasmtime::{Config, Engine, Module, Result};

use super::cache::{Cache, Verified};
use crate::exhaustion;
use crate::sandbox::instance::{WASM_STACK, snapshot};

/// Names a bundle of shims to use in place of the built-in one, for someone who is working on them.
const SHIMS_VARIABLE: &str = "STEPWELL_SHIMS";

/// Room beyond the guest's own for the host calls that it makes.
const HOST_STACK: usize = 1 << 20;

pub(super) struct MachineCode {
    pub(super) module: Module,
    /// Held open, so that the pool shares its pages.
    pub(super) file: Option<File>,
    /// Of the engine and the shims. It tells this guest's bytecode from another's.
    pub(super) source_digest: String,
    /// Of this very snapshot, since no two are quite alike.
    pub(super) digest: blake3::Hash,
}

/// One guest's place in the cache.
struct Entry {
    engine: Engine,
    cache: Cache,
    name: String,
    source_digest: String,
    is_brief: bool,
}

impl MachineCode {
    pub(super) async fn load(cache: Cache, is_brief: bool) -> Result<Self> {
        let engine = Engine::new(&config()?)?;
        let shims = std::env::var_os(SHIMS_VARIABLE).map(std::fs::read_to_string).transpose()?;
        let source_digest = match &shims {
            Some(shims) => {
                blake3::hash([stepwell_guest_shims::GUEST_DIGEST, shims].concat().as_bytes())
                    .to_hex()[..32]
                    .to_owned()
            }
            None => stepwell_guest_shims::GUEST_DIGEST.to_owned(),
        };
        let mut settings = DefaultHasher::new();
        engine.precompile_compatibility_hash().hash(&mut settings);
        let name = format!("guest-{source_digest}-{:016x}", settings.finish());
        let entry = Entry { engine, cache, name, source_digest, is_brief };
        // For a brief process, starting a thread takes longer than looking.
        if is_brief && let Some(found) = entry.find() {
            return Ok(found);
        }
        let shims = shims.unwrap_or_else(|| stepwell_guest_shims::SHIMS_JS.to_owned());
        tokio::task::spawn_blocking(move || entry.find().map_or_else(|| entry.build(&shims), Ok))
            .await?
    }

    /// The same code for another engine.
    pub(super) fn module_for(&self, engine: &Engine) -> Result<Module> {
        match &self.file {
            // SAFETY: this is the file that `find` checked and loaded.
            Some(file) => unsafe { Module::deserialize_open_file(engine, file.try_clone()?) },
            // SAFETY: the bytes come straight from wasmtime.
            None => unsafe { Module::deserialize(engine, self.module.serialize()?) },
        }
    }
}

impl Entry {
    fn find(&self) -> Option<MachineCode> {
        let Verified { file, digest } = self.cache.open_to_map(&self.name, self.is_brief)?;
        // SAFETY: the cache has checked that no other user could have written this, and that it is
        // what `build` wrote. It replaces files only by renaming.
        let module =
            unsafe { Module::deserialize_open_file(&self.engine, file.try_clone().ok()?) }.ok()?;
        Some(MachineCode {
            module,
            file: Some(file),
            source_digest: self.source_digest.clone(),
            digest,
        })
    }

    fn build(&self, shims: &str) -> Result<MachineCode> {
        exhaustion::check_descriptors()?;
        // Processes that start together compile once.
        let _turn = self.cache.lock();
        if let Some(found) = self.find() {
            return Ok(found);
        }
        let module = Module::new(&self.engine, snapshot::take(&self.engine, shims)?)?;
        let bytes = module.serialize()?;
        self.cache.store_verified(&self.name, &bytes);
        let source_digest = self.source_digest.clone();
        Ok(self.find().unwrap_or_else(|| MachineCode {
            module,
            file: None,
            source_digest,
            digest: blake3::hash(&bytes),
        }))
    }
}

pub(super) fn config() -> Result<Config> {
    let mut config = Config::new();
    config
        .epoch_interruption(true)
        .max_wasm_stack(WASM_STACK)
        .async_stack_size(WASM_STACK + HOST_STACK);
    // Without this, a pooled stack keeps every page that any step has used.
    config.async_stack_zeroing(true);
    config.wasm_backtrace_max_frames(None).native_unwind_info(false).generate_address_map(false);
    // The whole snapshot must be one copy-on-write image, however sparse its stack leaves it.
    config.memory_guaranteed_dense_image_size(64 << 20);
    #[cfg(target_arch = "x86_64")]
    use_common_instructions(&mut config)?;
    Ok(config)
}

/// Nothing newer than x86-64-v3, which would gain the guest nothing. Code that one machine has
/// compiled then serves nearly all others.
#[cfg(target_arch = "x86_64")]
fn use_common_instructions(config: &mut Config) -> Result<()> {
    macro_rules! present {
        ($($flag:literal $feature:tt)*) => { [$(($flag, std::arch::is_x86_feature_detected!($feature))),*] };
    }
    let features = present!("has_sse3" "sse3" "has_ssse3" "ssse3" "has_sse41" "sse4.1" "has_sse42" "sse4.2"
        "has_popcnt" "popcnt" "has_avx" "avx" "has_avx2" "avx2" "has_fma" "fma" "has_bmi1" "bmi1" "has_bmi2" "bmi2"
        "has_lzcnt" "lzcnt");
    config.target(env!("TARGET"))?;
    for (flag, is_present) in features {
        if is_present {
            // SAFETY: this processor has the feature, and wasmtime checks that again before it
            // loads any code.
            unsafe { config.cranelift_flag_enable(flag) };
        }
    }
    Ok(())
}
