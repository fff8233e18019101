//! The functions that the guest imports. `guest-shims/c/wire.c` is the other end, and nothing from
//! it is trusted.

use std::time::Duration;

use stepwell_runner::Stream;
use wasmtime::{Caller, Engine, Linker, Result, ensure, format_err};

use super::guest::{Finished, Guest};
use super::wasi;
use crate::sandbox::calls::{Effect, Fault, Reply, encode};
use crate::sandbox::capabilities;

pub(super) const MODULE: &str = "stepwell";

/// How many calls a guest may have started and not yet collected. The shims queue any more.
const MAX_IN_FLIGHT: usize = 1024;
/// The most that a guest may log in one call, since no deadline can fall inside one.
const MAX_LOG_PIECE: u32 = 64 << 10;

pub(super) fn linker(engine: &Engine) -> Result<Linker<Guest>> {
    let mut linker = Linker::new(engine);
    wasi::add_to(&mut linker)?;
    linker.func_wrap_async(MODULE, "call", |caller, args| Box::new(call(caller, args)))?;
    linker.func_wrap_async(MODULE, "wait", |caller, (timeout,)| Box::new(wait(caller, timeout)))?;
    linker.func_wrap(MODULE, "take", take)?;
    linker.func_wrap(MODULE, "log", log)?;
    linker.func_wrap(MODULE, "footprint", |mut caller: Caller<'_, Guest>, at: u32| {
        caller.data_mut().footprint.begin(at)
    })?;
    linker.func_wrap(MODULE, "log2", libm::log2)?;
    linker.func_wrap(MODULE, "pow", f64::powf)?;
    linker
        .func_wrap(MODULE, "out_of_memory", || -> Result<()> { Err(Fault::OutOfMemory.into()) })?;
    Ok(linker)
}

pub(super) fn guest_bytes(memory: &[u8], at: u32, length: u32) -> Result<&[u8]> {
    let bytes = memory.get(at as usize..).and_then(|rest| rest.get(..length as usize));
    bytes.ok_or_else(|| format_err!("the guest pointed outside its memory"))
}

fn split<'a>(caller: &'a mut Caller<'_, Guest>) -> Result<(&'a mut [u8], &'a mut Guest)> {
    let memory = caller.data().memory.ok_or_else(|| format_err!("the guest has no memory"))?;
    Ok(memory.data_and_store_mut(caller))
}

async fn call(
    mut caller: Caller<'_, Guest>,
    (name, name_length, args, length, id): (u32, u32, u32, u32, u32),
) -> Result<i32> {
    let (memory, guest) = split(&mut caller)?;
    guest.count_footprint(memory)?;
    let name = str::from_utf8(guest_bytes(memory, name, name_length)?)?;
    let args = guest_bytes(memory, args, length)?;
    let recording = guest.step.journal.clone().map(|journal| (journal, guest.ops.effect_of(name)));
    if recording.as_ref().is_some_and(|(_, effect)| id != 0 || *effect == Effect::Acts) {
        return Err(Fault::Stopped.into());
    }
    let reply = guest.ops.dispatch(&guest.step, name, args);
    if id != 0 {
        ensure!(guest.calls.len() < MAX_IN_FLIGHT, "the guest started too many host calls");
        let step = guest.step.clone();
        guest.calls.spawn(guest.step.cpu.counted(async move {
            let reply = Reply::resolve(reply)
                .await
                .and_then(|bytes| step.hold(bytes.len()).map(|held| (bytes, held)));
            Finished { id, reply }
        }));
        return Ok(0);
    }
    let reply = Reply::resolve(reply).await;
    if let Some((journal, effect)) = recording {
        journal.note_call(effect, name, args, &reply)?;
    }
    match reply {
        Ok(bytes) => offer(guest, bytes),
        Err(fault) => Ok(-offer(guest, encode_fault(guest, fault)?)?),
    }
}

async fn wait(mut caller: Caller<'_, Guest>, timeout_ms: f64) -> Result<i32> {
    let (memory, guest) = split(&mut caller)?;
    guest.count_footprint(memory)?;
    let timeout = Duration::try_from_secs_f64(timeout_ms / 1000.0).unwrap_or(Duration::MAX);
    let finished = if timeout.is_zero() {
        guest.calls.try_join_next()
    } else {
        tokio::select! {
            biased;
            Some(finished) = guest.calls.join_next() => Some(finished),
            () = tokio::time::sleep(timeout) => None,
        }
    };
    let Some(Finished { id, reply }) = finished.transpose()? else { return Ok(0) };
    let (ok, value) = match reply {
        Ok((bytes, _)) => (true, bytes),
        Err(fault) => (false, encode_fault(guest, fault)?),
    };
    // `[id, ok, value]`: the value is encoded already, and takes the place of the closing nil.
    let mut reply = encode(&(id, ok, ()))?;
    reply.pop();
    reply.extend(value);
    offer(guest, reply)
}

/// An exception goes to the guest. Any other fault ends the instance.
fn encode_fault(guest: &Guest, fault: Fault) -> Result<Vec<u8>> {
    let Fault::Throw(mut exception) = fault else { return Err(fault.into()) };
    let blame =
        exception.blame.take().map(|blame| capabilities::remember_blame(&guest.step, blame));
    Ok(encode(&(exception, blame))?)
}

fn offer(guest: &mut Guest, reply: Vec<u8>) -> Result<i32> {
    let size = i32::try_from(reply.len()).map_err(|_| Fault::OutOfMemory)?;
    guest.reply = reply;
    Ok(size)
}

fn take(mut caller: Caller<'_, Guest>, into: u32) -> Result<()> {
    let (memory, guest) = split(&mut caller)?;
    let reply = std::mem::take(&mut guest.reply);
    let place = memory.get_mut(into as usize..).and_then(|rest| rest.get_mut(..reply.len()));
    place
        .ok_or_else(|| format_err!("the guest pointed outside its memory"))?
        .copy_from_slice(&reply);
    Ok(())
}

fn log(mut caller: Caller<'_, Guest>, fd: u32, at: u32, length: u32) -> Result<()> {
    ensure!(length <= MAX_LOG_PIECE, "the guest logged too much in one call");
    let (memory, guest) = split(&mut caller)?;
    if guest.step.journal.is_some() {
        return Err(Fault::Stopped.into());
    }
    guest.step.link.log(
        if fd == 1 { Stream::Stdout } else { Stream::Stderr },
        guest_bytes(memory, at, length)?,
    );
    Ok(())
}
