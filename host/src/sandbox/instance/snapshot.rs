//! Evaluates the shims once, and makes a guest that starts from the result.

use std::env::consts::{ARCH, OS};
use std::time::Instant;

use wasmtime::{
    Caller, Instance, Linker, Memory, Module, Result, Store, WasmTy, ensure, format_err,
};

use super::image::{self, MEMORY};
use super::imports::{MODULE, guest_bytes};
use super::wasi;
use crate::sandbox::calls::{Fault, encode};

struct Preparation {
    began: Instant,
    memory: Option<Memory>,
    /// The shims or their bytecode at first, then the latest reply.
    reply: Vec<u8>,
    log: Vec<u8>,
}

impl wasi::View for Preparation {
    fn memory(&self) -> Option<Memory> {
        self.memory
    }

    fn began(&self) -> Instant {
        self.began
    }
}

/// Gives the WebAssembly of the snapshot. It blocks, on a thread that belongs to a tokio runtime.
pub(crate) fn take(code: &Module, shims: &str) -> Result<Vec<u8>> {
    let blank = Module::new(code.engine(), image::blank()?)?;
    tokio::runtime::Handle::current().block_on(async {
        let mut compiler = Prepared::new(code, &blank, shims.into()).await?;
        let place: u64 = compiler.call("compile_shims").await?;
        ensure!(place != 0, "the shims do not compile: {}", compiler.log());
        let bytecode = guest_bytes(compiler.memory()?, (place >> 32) as u32, place as u32)?;

        let mut guest = Prepared::new(code, &blank, bytecode.into()).await?;
        let failed: u32 = guest.call("prepare").await?;
        ensure!(failed == 0, "the shims failed to load: {}", guest.log());
        image::joined_with_code(guest.memory()?)
    })
}

/// While they load, the shims get their own text, a log and the platform, and nothing that could
/// differ between steps.
fn linker(code: &Module, store: &Store<Preparation>) -> Result<Linker<Preparation>> {
    let mut linker = Linker::new(code.engine());
    linker.define(store, MODULE, MEMORY, memory(store.data())?)?;
    wasi::add_to(&mut linker)?;
    linker.func_wrap(MODULE, "take", |mut caller: Caller<'_, Preparation>, into: u32| {
        let reply = std::mem::take(&mut caller.data_mut().reply);
        Ok(memory(caller.data())?.write(caller, into as usize, &reply)?)
    })?;
    linker.func_wrap(
        MODULE,
        "log",
        |mut caller: Caller<'_, Preparation>, _fd: u32, at: u32, length: u32| {
            let (memory, state) = memory(caller.data())?.data_and_store_mut(&mut caller);
            state.log.extend(guest_bytes(memory, at, length)?);
            Ok(())
        },
    )?;
    linker.func_wrap(MODULE, "call", answer)?;
    linker.func_wrap(MODULE, "pow", f64::powf)?;
    linker.define_unknown_imports_as_traps(code)?;
    Ok(linker)
}

fn answer(
    mut caller: Caller<'_, Preparation>,
    at: u32,
    length: u32,
    _: u32,
    _: u32,
    _: u32,
) -> Result<i32> {
    let (memory, state) = memory(caller.data())?.data_and_store_mut(&mut caller);
    let arch = match ARCH {
        "x86_64" => "x64",
        "aarch64" => "arm64",
        other => other,
    };
    let (sign, reply) = match (
        guest_bytes(memory, at, length)?,
        Fault::error("", "a shim may not call the host while it loads"),
    ) {
        (b"platform", _) => (1, encode(&[if OS == "macos" { "darwin" } else { OS }, arch])?),
        (_, Fault::Throw(refusal)) => (-1, encode(&(refusal, ()))?),
        (_, fault) => return Err(fault.into()),
    };
    state.reply = reply;
    Ok(sign * i32::try_from(state.reply.len())?)
}

fn memory(state: &Preparation) -> Result<Memory> {
    state.memory.ok_or_else(|| format_err!("the guest has no memory"))
}

struct Prepared {
    store: Store<Preparation>,
    instance: Instance,
}

impl Prepared {
    async fn new(code: &Module, blank: &Module, given: Vec<u8>) -> Result<Self> {
        let state =
            Preparation { began: Instant::now(), memory: None, reply: given, log: Vec::new() };
        let mut store = Store::new(code.engine(), state);
        store.set_epoch_deadline(u64::MAX / 2);
        let image = Instance::new_async(&mut store, blank, &[]).await?;
        store.data_mut().memory = image.get_memory(&mut store, MEMORY);
        let instance = linker(code, &store)?.instantiate_async(&mut store, code).await?;
        let initialize = instance.get_typed_func::<(), ()>(&mut store, "_initialize")?;
        initialize.call_async(&mut store, ()).await?;
        Ok(Self { store, instance })
    }

    /// Calls an export with the length of what the instance was given.
    async fn call<R: WasmTy + Sync>(&mut self, name: &str) -> Result<R> {
        let length = u32::try_from(self.store.data().reply.len())?;
        let function = self.instance.get_typed_func::<u32, R>(&mut self.store, name)?;
        function.call_async(&mut self.store, length).await
    }

    fn memory(&self) -> Result<&[u8]> {
        Ok(memory(self.store.data())?.data(&self.store))
    }

    fn log(&self) -> String {
        String::from_utf8_lossy(&self.store.data().log).into_owned()
    }
}
