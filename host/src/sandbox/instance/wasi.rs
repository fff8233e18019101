//! What the engine's C library asks of WASI: two clocks and a seed. It gets no files.

use std::time::{Instant, SystemTime};

use wasmtime::{Caller, Linker, Memory, Result, bail, ensure, format_err};

const MODULE: &str = "wasi_snapshot_preview1";

const SUCCESS: i32 = 0;
const BAD_DESCRIPTOR: i32 = 8;
const REAL_TIME: u32 = 0;
const MONOTONIC: u32 = 1;
/// As for `getentropy`.
const MAX_SEED: usize = 256;

/// The host's side of an instance, as far as WASI needs it.
pub(super) trait View: 'static {
    fn memory(&self) -> Option<Memory>;
    /// When the monotonic clock stood at zero.
    fn began(&self) -> Instant;
}

pub(super) fn add_to<T: View>(linker: &mut Linker<T>) -> Result<()> {
    linker.func_wrap(MODULE, "clock_time_get", read_clock::<T>)?;
    linker.func_wrap(MODULE, "random_get", seed::<T>)?;
    linker.func_wrap(MODULE, "fd_close", |_: u32| BAD_DESCRIPTOR)?;
    linker.func_wrap(MODULE, "fd_fdstat_get", |_: u32, _: u32| BAD_DESCRIPTOR)?;
    linker.func_wrap(MODULE, "fd_seek", |_: u32, _: i64, _: u32, _: u32| BAD_DESCRIPTOR)?;
    linker.func_wrap(MODULE, "fd_write", |_: u32, _: u32, _: u32, _: u32| BAD_DESCRIPTOR)?;
    Ok(())
}

fn read_clock<T: View>(caller: Caller<'_, T>, clock: u32, _precision: u64, at: u32) -> Result<i32> {
    let time = match clock {
        REAL_TIME => SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default(),
        MONOTONIC => caller.data().began().elapsed(),
        _ => bail!("the guest asked for an unknown clock"),
    };
    write(caller, at, &(time.as_nanos() as u64).to_le_bytes())
}

fn seed<T: View>(caller: Caller<'_, T>, at: u32, length: u32) -> Result<i32> {
    ensure!(length as usize <= MAX_SEED, "the guest asked for too long a seed");
    let seed = &mut [0; MAX_SEED][..length as usize];
    getrandom::fill(seed).map_err(|error| format_err!("no randomness: {error}"))?;
    write(caller, at, seed)
}

fn write<T: View>(caller: Caller<'_, T>, at: u32, bytes: &[u8]) -> Result<i32> {
    let memory = caller.data().memory().ok_or_else(|| format_err!("the guest has no memory"))?;
    memory.write(caller, at as usize, bytes)?;
    Ok(SUCCESS)
}
