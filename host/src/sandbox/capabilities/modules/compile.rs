//! Compiles modules to bytecode, and keeps it by content, in memory and on disk.
//!
//! QuickJS trusts bytecode, so it is made only by an instance that has seen nothing but that one source, and runs none
//! of it. Whatever a source does to that instance can reach only those who load the same source.

use std::path::Path;
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError};

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use stepwell_runner::ByteSize;
use tokio::sync::Semaphore;

use super::load::Format;
use crate::sandbox::capabilities::url;
use crate::sandbox::fault::{Fault, OpResult};
use crate::sandbox::instance::{Instance, Stop, Task};
use crate::sandbox::ops::{NoArgs, Ops};
use crate::sandbox::recent::Recent;
use crate::sandbox::step::Step;
use crate::source::typescript;

/// The most bytecode that a process keeps in memory.
const MAX_IN_MEMORY: usize = 64 << 20;
/// How many modules a process compiles at once, and how much memory each may take.
const MAX_COMPILERS: usize = 4;
const COMPILER_MEMORY: ByteSize = ByteSize::from_mib(512);

#[derive(Serialize, Deserialize)]
pub(super) struct Compiled {
    pub(super) format: Format,
    pub(super) bytes: ByteBuf,
}

/// The modules that were used last.
#[derive(Default)]
pub(in crate::sandbox) struct CompiledModules(Recent<blake3::Hash, Arc<Compiled>, MAX_IN_MEMORY>);

/// One step compiles one module at a time.
#[derive(Default)]
struct Turn(tokio::sync::Mutex<()>);

pub(super) async fn compile(step: &Step, path: &Path, source: Vec<u8>, format: Format) -> OpResult<Arc<Compiled>> {
    let engine = &step.engine;
    let key = key_of(&engine.digest, path, &source, format);
    if let Some(known) = engine.modules.0.get(&key) {
        return Ok(known);
    }
    let name = key.to_hex();
    let compiled = match engine.cache.read(&name).and_then(|stored| rmp_serde::from_slice(&stored).ok()) {
        Some(stored) => stored,
        None => {
            let turn = step.state::<Turn>();
            let _turn = turn.0.lock().await;
            let compiled = in_fresh_instance(step, path, to_javascript(path, source).await?, format).await?;
            if let Ok(stored) = rmp_serde::to_vec(&compiled) {
                engine.cache.store(&name, &stored);
            }
            compiled
        }
    };
    let compiled = Arc::new(compiled);
    engine.modules.0.keep(key, compiled.clone(), compiled.bytes.len());
    Ok(compiled)
}

/// Bytecode holds its file's name, for stack traces, so the path is part of the key.
///
/// The hasher is kept out of every future. It is aligned to 64 bytes, and older versions of glibc seldom reuse a block
/// with that alignment, so a long flow would grow by 2.7 KB a step.
fn key_of(guest: &str, path: &Path, source: &[u8], format: Format) -> blake3::Hash {
    let mut key = blake3::Hasher::new();
    key.update(guest.as_bytes()).update(env!("CARGO_PKG_VERSION").as_bytes()).update(&[format as u8]);
    key.update(blake3::hash(source).as_bytes()).update(path.as_os_str().as_encoded_bytes()).finalize()
}

/// A file's text, without its byte order mark or its types.
pub(super) async fn to_javascript(path: &Path, source: Vec<u8>) -> OpResult<String> {
    let text = encoding_rs::UTF_8.decode_with_bom_removal(&source).0.into_owned();
    if !typescript::is_typescript(path) {
        return Ok(text);
    }
    let file = path.to_owned();
    let stripped =
        tokio::task::spawn_blocking(move || typescript::strip(&text, &file)).await.map_err(|_| Fault::Stopped)?;
    stripped.map_err(|error| {
        syntax_error(&error.message, &format!("    at {}:{}:{}", path.display(), error.line, error.column))
    })
}

fn syntax_error(message: &str, place: &str) -> Fault {
    Fault::syntax_error(message).with("stack", format!("SyntaxError: {message}\n{place}"))
}

/// What a compiling instance is given, and what it gives back.
#[derive(Default)]
struct Work {
    job: OnceLock<(String, String, Format)>,
    result: Mutex<Option<OpResult<Compiled>>>,
}

fn finish(step: &Step, result: OpResult<Compiled>) -> OpResult<()> {
    *step.state::<Work>().result.lock().unwrap_or_else(PoisonError::into_inner) = Some(result);
    Ok(())
}

static COMPILER_OPS: LazyLock<Ops> = LazyLock::new(|| {
    let mut ops = Ops::default();
    ops.quick("compiler.job", |step, _: NoArgs| Ok(step.state::<Work>().job.get().cloned()));
    ops.quick("compiler.done", |step, (format, bytes)| finish(step, Ok(Compiled { format, bytes })));
    ops.quick("compiler.failed", |step, (message, place): (String, String)| {
        finish(step, Err(syntax_error(&message, &place)))
    });
    url::register(&mut ops);
    ops
});

/// The instance runs inside the step's deadline. Its memory is not the step's, or a verdict would depend on the cache.
async fn in_fresh_instance(step: &Step, path: &Path, source: String, format: Format) -> OpResult<Compiled> {
    static COMPILERS: Semaphore = Semaphore::const_new(MAX_COMPILERS);
    let _one_of = COMPILERS.acquire().await.map_err(|_| Fault::Stopped)?;
    let compiler = step.beside(COMPILER_MEMORY);
    let work = compiler.state::<Work>();
    work.job.get_or_init(|| (source, path.to_string_lossy().into_owned(), format));
    // Compiling is rare, and is kept from taking a step's slot in the pool.
    let run = async { Instance::new(&compiler, &COMPILER_OPS, None).await?.run(Task::Compile, 0).await };
    let why = match Box::pin(run).await {
        Err(Stop::Fault(fault)) => return Err(fault),
        Err(Stop::NotStarted(why) | Stop::Trap(why)) => why,
        Ok(_) => "the compiler gave no result".to_owned(),
    };
    let result = work.result.lock().unwrap_or_else(PoisonError::into_inner).take();
    result.unwrap_or_else(|| Err(Fault::syntax_error(format!("Cannot compile {}: {why}", path.display()))))
}
