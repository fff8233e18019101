//! The compressors and decompressors that a step has open.

use std::sync::{Mutex, MutexGuard};

use serde::Serialize;
use serde_bytes::ByteBuf;

use crate::sandbox::calls::{Fault, Handles, OpResult, Resource, Step, wire_object};

/// The most that one call reads and writes. The guest loops, so a bomb grows in its memory and on
/// its clock.
const MAX_INPUT: usize = 48 << 10;
const MAX_OUTPUT: usize = 256 << 10;

pub(crate) trait Coder: Send {
    /// `flush` is Node's number for the flush mode.
    fn advance(&mut self, input: &[u8], output: &mut [u8], flush: u8) -> OpResult<Progress>;

    /// Whether a call may take too long for the guest's own thread.
    fn is_slow(&self) -> bool;

    fn set_level(&mut self, _level: i32) -> OpResult<()> {
        Ok(())
    }
}

pub(crate) struct Progress {
    pub(crate) read: usize,
    pub(crate) written: usize,
    pub(crate) ended: bool,
}

#[derive(Serialize)]
pub(super) struct Piece {
    output: ByteBuf,
    read: usize,
    ended: bool,
}
wire_object!(Piece { output, read, ended });

struct Open(Mutex<Box<dyn Coder>>);

impl Resource for Open {
    const LIMIT: usize = 16_384;
    const NAME: &'static str = "zlib streams";
}

impl Open {
    /// Never waits: the guest's thread must not queue behind a call that it started.
    fn coder(&self) -> OpResult<MutexGuard<'_, Box<dyn Coder>>> {
        self.0.try_lock().map_err(|_| stream_error())
    }
}

pub(super) fn zlib_error(code: &'static str, errno: i32, message: &str) -> Fault {
    Fault::error("", message).with("errno", errno).with("code", code)
}

pub(super) fn stream_error() -> Fault {
    zlib_error("Z_STREAM_ERROR", -2, "stream error")
}

pub(super) fn insert(step: &Step, coder: Box<dyn Coder>) -> OpResult<u32> {
    step.state::<Handles<Open>>().insert(Open(Mutex::new(coder)))
}

type Advance = (u32, ByteBuf, u8, usize);

pub(super) fn advance_deflate(step: &Step, args: Advance) -> OpResult<Piece> {
    if step.state::<Handles<Open>>().get(args.0)?.coder()?.is_slow() {
        return Err(stream_error());
    }
    advance(step, args)
}

pub(super) fn advance(step: &Step, (id, input, flush, room): Advance) -> OpResult<Piece> {
    if input.len() > MAX_INPUT || room > MAX_OUTPUT {
        return Err(stream_error());
    }
    let open = step.state::<Handles<Open>>().get(id)?;
    let _held = step.hold(room)?;
    let mut output = vec![0; room];
    let Progress { read, written, ended } = open.coder()?.advance(&input, &mut output, flush)?;
    output.truncate(written);
    Ok(Piece { output: output.into(), read, ended })
}

pub(super) fn set_level(step: &Step, (id, level): (u32, i32)) -> OpResult<()> {
    step.state::<Handles<Open>>().get(id)?.coder()?.set_level(level)
}

pub(super) fn close(step: &Step, (id,): (u32,)) -> OpResult<()> {
    step.state::<Handles<Open>>().remove(id).map(drop)
}
