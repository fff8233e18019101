//! The guest as machine code: from the cache, from the release archive, or compiled now.

use std::hash::{DefaultHasher, Hash, Hasher};

use stepwell_guest_shims::{GUEST_DIGEST, SHIMS_JS};
use wasmtime::{Config, Engine, Result};

use super::cache::Cache;
use super::mapped::Mapped;
use crate::exhaustion;
use crate::sandbox::instance::{Allocator, WASM_STACK, image, snapshot};

/// Names a bundle of shims to use in place of the built-in one, for someone who is working on them.
const SHIMS_VARIABLE: &str = "STEPWELL_SHIMS";

/// Room beyond the guest's own for the host calls that it makes.
const HOST_STACK: usize = 1 << 20;

pub(super) struct MachineCode {
    /// With no memory, for the images of warm starts.
    code: Mapped,
    snapshot: Mapped,
    /// Whether the next process will find both.
    pub(super) is_kept: bool,
    /// Of the engine and the shims. It tells this guest's bytecode from another's.
    pub(super) source_digest: String,
    /// Of wasmtime's release and settings. It tells what can be loaded beside this code.
    pub(super) settings_digest: u64,
}

/// One guest's place in the cache.
struct Entries {
    engine: Engine,
    cache: Cache,
    source_digest: String,
    settings_digest: u64,
}

impl MachineCode {
    pub(super) async fn load(cache: Cache) -> Result<Self> {
        let engine = Engine::new(&config()?)?;
        let shims = std::env::var_os(SHIMS_VARIABLE).map(std::fs::read_to_string).transpose()?;
        let source_digest = match &shims {
            Some(shims) => {
                blake3::hash([GUEST_DIGEST, shims].concat().as_bytes()).to_hex()[..32].to_owned()
            }
            None => GUEST_DIGEST.to_owned(),
        };
        let mut settings = DefaultHasher::new();
        engine.precompile_compatibility_hash().hash(&mut settings);
        let entries = Entries { engine, cache, source_digest, settings_digest: settings.finish() };
        // For a brief process, starting a thread takes longer than looking.
        if entries.cache.is_brief
            && let Some(found) = entries.find()
        {
            return Ok(found);
        }
        let build = move || match entries.find() {
            Some(found) => Ok(found),
            None => entries.build(shims.as_deref().unwrap_or(SHIMS_JS)),
        };
        tokio::task::spawn_blocking(build).await?
    }

    /// One that maps each instance's memory afresh.
    pub(super) fn on_demand(&self) -> Result<Allocator> {
        Allocator::new(self.code.module.clone(), &self.snapshot.module)
    }

    pub(super) fn allocator_for(&self, engine: &Engine) -> Result<Allocator> {
        Allocator::new(self.code.load_into(engine)?, &self.snapshot.load_into(engine)?)
    }
}

impl Entries {
    /// The code is the same whatever the shims are.
    fn names(&self) -> [String; 2] {
        [("code", GUEST_DIGEST), ("whole", &self.source_digest)]
            .map(|(part, source)| format!("guest-{part}-{source}-{:016x}", self.settings_digest))
    }

    fn find(&self) -> Option<MachineCode> {
        let [code, snapshot] = self.names();
        let find = |name| Mapped::find(&self.engine, &self.cache, name);
        Some(self.guest(find(&code)?, find(&snapshot)?, true))
    }

    fn build(&self, shims: &str) -> Result<MachineCode> {
        exhaustion::check_descriptors()?;
        // Processes that start together compile once.
        let _turn = self.cache.lock();
        let [code, snapshot] = self.names();
        let code = self.find_or_compile(&code, image::code)?;
        let snapshot = self.find_or_compile(&snapshot, || snapshot::take(&code.module, shims))?;
        Ok(self.find().unwrap_or_else(|| self.guest(code, snapshot, false)))
    }

    fn find_or_compile(
        &self,
        name: &str,
        wasm: impl FnOnce() -> Result<Vec<u8>>,
    ) -> Result<Mapped> {
        match Mapped::find(&self.engine, &self.cache, name) {
            Some(found) => Ok(found),
            None => Mapped::compile(&self.engine, &wasm()?, |bytes| {
                self.cache.store_verified(name, bytes)
            }),
        }
    }

    fn guest(&self, code: Mapped, snapshot: Mapped, is_kept: bool) -> MachineCode {
        let (source_digest, settings_digest) = (self.source_digest.clone(), self.settings_digest);
        MachineCode { code, snapshot, is_kept, source_digest, settings_digest }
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
