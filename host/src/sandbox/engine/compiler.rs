//! Compiles modules to bytecode, and keeps it by content, in memory and on disk.
//!
//! QuickJS trusts bytecode, so it is made only by an instance that has seen nothing but that one
//! source, and runs none of it. Whatever a source does to that instance can reach only those who
//! load the same source.

use std::path::Path;
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError};

use async_trait::async_trait;
use serde_bytes::ByteBuf;
use stepwell_runner::ByteSize;
use tokio::sync::Semaphore;

use super::cache::Cache;
use crate::account::Pause;
use crate::recent::Recent;
use crate::sandbox::calls::Effect::Acts;
use crate::sandbox::calls::{Declaration, Fault, NoArgs, OpResult, Ops, Step};
use crate::sandbox::capabilities::{
    self, Compiled, Compiler, Format, dialect_of, syntax_error, to_javascript,
};
use crate::sandbox::instance::{Allocator, Instance, Stop, Task};
use crate::source::tsconfig::Dialect;

/// The most bytecode that a process keeps in memory.
const MAX_IN_MEMORY: usize = 64 << 20;
/// How many modules a process compiles at once, and how much memory each may take.
const MAX_COMPILERS: usize = 4;
const COMPILER_MEMORY: ByteSize = ByteSize::from_mib(512);

pub(super) struct CachingCompiler {
    /// Tells this guest's bytecode from another's.
    guest_digest: String,
    in_memory: Recent<blake3::Hash, Arc<Compiled>, MAX_IN_MEMORY>,
    on_disk: Cache,
    /// Not the pool: compiling is rare, and must not take a step's place there.
    allocator: Arc<Allocator>,
}

/// One step compiles one module at a time.
#[derive(Default)]
struct Turn(tokio::sync::Mutex<()>);

#[async_trait]
impl Compiler for CachingCompiler {
    async fn compile(
        &self,
        step: &Step,
        path: &Path,
        source: Vec<u8>,
        format: Format,
    ) -> OpResult<Arc<Compiled>> {
        let dialect = dialect_of(path)?;
        let key = key_of(&self.guest_digest, path, &source, format, dialect);
        if let Some(known) = self.in_memory.get(&key) {
            return Ok(known);
        }
        let name = key.to_hex();
        let compiled =
            match self.on_disk.read(&name).and_then(|stored| rmp_serde::from_slice(&stored).ok()) {
                Some(stored) => stored,
                None => {
                    let turn = step.state::<Turn>();
                    let _turn = turn.0.lock().await;
                    let javascript = to_javascript(step, path, source, dialect).await?;
                    let compiling = self.compile_and_store(step, &name, path, javascript, format);
                    // Filling the cache is not the step's own work, unless it could have written
                    // the file to keep busy.
                    if step.job.confinement.write.iter().any(|grant| path.starts_with(grant)) {
                        compiling.await?
                    } else {
                        let _pause = Pause::new(&*step.link);
                        step.cpu.excused(compiling).await?
                    }
                }
            };
        let compiled = Arc::new(compiled);
        self.in_memory.keep(key, compiled.clone(), compiled.bytes.len());
        Ok(compiled)
    }
}

impl CachingCompiler {
    pub(super) fn new(guest_digest: String, on_disk: Cache, allocator: Arc<Allocator>) -> Self {
        Self { guest_digest, in_memory: Recent::default(), on_disk, allocator }
    }

    async fn compile_and_store(
        &self,
        step: &Step,
        name: &str,
        path: &Path,
        source: String,
        format: Format,
    ) -> OpResult<Compiled> {
        let compiled = self.in_fresh_instance(step, path, source, format).await?;
        if let Ok(stored) = rmp_serde::to_vec(&compiled) {
            self.on_disk.store(name, &stored);
        }
        Ok(compiled)
    }

    /// The instance's memory is not the step's, or a verdict would depend on the cache.
    async fn in_fresh_instance(
        &self,
        step: &Step,
        path: &Path,
        source: String,
        format: Format,
    ) -> OpResult<Compiled> {
        static COMPILERS: Semaphore = Semaphore::const_new(MAX_COMPILERS);
        let _one_of = COMPILERS.acquire().await.map_err(|_| Fault::Stopped)?;
        let compiler = step.beside(COMPILER_MEMORY);
        let _running = compiler.until_dropped();
        let work = compiler.state::<Work>();
        work.job.get_or_init(|| (source, path.to_string_lossy().into_owned(), format));
        let run = async {
            Instance::new(&self.allocator, &compiler, &COMPILER_OPS)
                .await?
                .run(Task::Compile, 0)
                .await
        };
        let why = match Box::pin(run).await {
            Err(Stop::Fault(fault)) => return Err(fault),
            Err(Stop::NotStarted(why)) => {
                return Err(Fault::Exhausted(format!("the compiler did not start: {why}")));
            }
            Err(Stop::Trap(why)) => why,
            Ok(_) => "the compiler gave no result".to_owned(),
        };
        let result = work.result.lock().unwrap_or_else(PoisonError::into_inner).take();
        result.unwrap_or_else(|| {
            Err(Fault::syntax_error(format!("Cannot compile {}: {why}", path.display())))
        })
    }
}

/// Bytecode holds its file's name, for stack traces, so the path is part of the key.
///
/// The hasher is kept out of every future. It is aligned to 64 bytes, and older versions of glibc
/// seldom reuse a block with that alignment, so a long flow would grow by 2.7 KB a step.
fn key_of(
    guest: &str,
    path: &Path,
    source: &[u8],
    format: Format,
    dialect: Option<Dialect>,
) -> blake3::Hash {
    let mut key = blake3::Hasher::new();
    key.update(guest.as_bytes())
        .update(env!("CARGO_PKG_VERSION").as_bytes())
        .update(&[format as u8]);
    key.update(&dialect.unwrap_or_default().to_bytes());
    key.update(blake3::hash(source).as_bytes())
        .update(path.as_os_str().as_encoded_bytes())
        .finalize()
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
    ops.quick("compiler.job", Acts, |step, _: NoArgs| Ok(step.state::<Work>().job.get().cloned()));
    ops.quick("compiler.done", Acts, |step, (format, bytes): (Format, ByteBuf)| {
        finish(step, Ok(Compiled { format, bytes }))
    });
    ops.quick("compiler.failed", Acts, |step, (message, place): (String, String)| {
        finish(step, Err(syntax_error(&message, &place)))
    });
    capabilities::register_urls(&mut ops);
    ops
});

/// Every host call, a script's and the compiler's, by name. The shims' types and the benchmark of
/// costs come from it.
pub fn host_calls() -> Vec<Declaration> {
    let mut calls: Vec<_> =
        capabilities::for_scripts().declarations().chain(COMPILER_OPS.declarations()).collect();
    calls.sort_by_key(|call| call.name);
    calls.dedup_by_key(|call| call.name);
    calls
}
