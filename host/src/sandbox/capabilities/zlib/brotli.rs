//! Brotli. Its memory depends on the data and can be hundreds of megabytes, so each allocation is
//! metered.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use brotli::enc::BrotliAlloc;
use brotli::enc::encode::{
    BrotliEncoderOperation, BrotliEncoderParameter, BrotliEncoderStateStruct,
};
use brotli::{
    Allocator, BrotliDecompressStream, BrotliResult, BrotliState, SliceWrapper, SliceWrapperMut,
};

use super::coder::{self, Coder, Progress, zlib_error};
use crate::sandbox::calls::{Fault, Held, Meter, OpResult, Step};

/// The encoder stops at its next allocation. At the top quality that can be a whole input block
/// away, and a megabyte takes about a second.
const MAX_BLOCK_BITS: u32 = 20;
const MAX_WINDOW_BITS: u32 = 24;

/// `parameters` are pairs of Node's number for a parameter and its value.
pub(super) fn open(step: &Step, (compress, parameters): (bool, Vec<(u8, u32)>)) -> OpResult<u32> {
    const LARGE_WINDOW: u8 = 1;
    if !compress {
        let large_window =
            parameters.iter().any(|&(number, value)| number == LARGE_WINDOW && value != 0);
        return coder::insert(step, decoder(step, large_window)?);
    }
    let (memory, held) = (Metered::new(step), step.hold(size_of::<Compressor>())?);
    let mut state = BrotliEncoderStateStruct::new(memory.clone());
    for (number, value) in parameters {
        if !state.set_parameter(encoder_parameter(number, value)?, value) {
            return Err(Fault::error("ERR_ZLIB_INITIALIZATION_FAILED", "Initialization failed"));
        }
    }
    coder::insert(step, Box::new(Compressor { state, memory, _held: held }))
}

pub(crate) fn brotli_decoder(step: &Step) -> OpResult<Box<dyn Coder>> {
    decoder(step, false)
}

fn decoder(step: &Step, large_window: bool) -> OpResult<Box<dyn Coder>> {
    let (memory, held) = (Metered::new(step), step.hold(size_of::<Decompressor>())?);
    let mut state = BrotliState::new_strict(memory.clone(), memory.clone(), memory.clone());
    state.large_window = large_window;
    Ok(Box::new(Decompressor { state, memory, _held: held }))
}

fn encoder_parameter(number: u8, value: u32) -> OpResult<BrotliEncoderParameter> {
    use BrotliEncoderParameter::*;
    Ok(match (number, value) {
        (0, ..=2) => BROTLI_PARAM_MODE,
        (1, _) => BROTLI_PARAM_QUALITY,
        (2, ..=MAX_WINDOW_BITS) => BROTLI_PARAM_LGWIN,
        (3, ..=MAX_BLOCK_BITS) => BROTLI_PARAM_LGBLOCK,
        (4, _) => BROTLI_PARAM_DISABLE_LITERAL_CONTEXT_MODELING,
        (5, _) => BROTLI_PARAM_SIZE_HINT,
        (6, _) => BROTLI_PARAM_LARGE_WINDOW,
        _ => {
            return Err(Fault::unsupported(format_args!(
                "Brotli parameter {number} with the value {value}"
            )));
        }
    })
}

#[derive(Clone)]
struct Metered {
    meter: Arc<Meter>,
    refused: Arc<AtomicBool>,
}

impl Metered {
    fn new(step: &Step) -> Self {
        Self { meter: step.meter.clone(), refused: Arc::default() }
    }

    fn check(&self) -> OpResult<()> {
        if self.refused.load(Relaxed) { Err(Fault::OutOfMemory) } else { Ok(()) }
    }
}

struct Cells<T> {
    cells: Vec<T>,
    _held: Option<Held>,
}

impl<T> Default for Cells<T> {
    fn default() -> Self {
        Self { cells: Vec::new(), _held: None }
    }
}

impl<T> SliceWrapper<T> for Cells<T> {
    fn slice(&self) -> &[T] {
        &self.cells
    }
}

impl<T> SliceWrapperMut<T> for Cells<T> {
    fn slice_mut(&mut self) -> &mut [T] {
        &mut self.cells
    }
}

impl<T: Clone + Default> Allocator<T> for Metered {
    type AllocatedMemory = Cells<T>;

    /// The crate reads a short slice as a refusal, and gives up.
    fn alloc_cell(&mut self, len: usize) -> Cells<T> {
        match self.meter.hold(len.saturating_mul(size_of::<T>())) {
            Ok(held) => Cells { cells: vec![T::default(); len], _held: Some(held) },
            Err(_) => {
                self.refused.store(true, Relaxed);
                Cells::default()
            }
        }
    }

    fn free_cell(&mut self, _cells: Cells<T>) {}
}

impl BrotliAlloc for Metered {}

struct Compressor {
    state: BrotliEncoderStateStruct<Metered>,
    memory: Metered,
    _held: Held,
}

impl Coder for Compressor {
    fn advance(&mut self, input: &[u8], output: &mut [u8], flush: u8) -> OpResult<Progress> {
        let operation = match flush {
            0 => BrotliEncoderOperation::BROTLI_OPERATION_PROCESS,
            1 => BrotliEncoderOperation::BROTLI_OPERATION_FLUSH,
            2 => BrotliEncoderOperation::BROTLI_OPERATION_FINISH,
            _ => return Err(Fault::unsupported("BROTLI_OPERATION_EMIT_METADATA")),
        };
        let (mut unread, mut read, mut room, mut written) = (input.len(), 0, output.len(), 0);
        let succeeded = self.state.compress_stream(
            operation,
            &mut unread,
            input,
            &mut read,
            &mut room,
            output,
            &mut written,
            &mut None,
            &mut |_, _, _, _| (),
        );
        self.memory.check()?;
        if !succeeded {
            return Err(zlib_error("ERR_BROTLI_COMPRESSION_FAILED", -1, "Compression failed"));
        }
        Ok(Progress { read, written, ended: self.state.is_finished() })
    }

    fn is_slow(&self) -> bool {
        true
    }
}

struct Decompressor {
    state: BrotliState<Metered, Metered, Metered>,
    memory: Metered,
    _held: Held,
}

impl Coder for Decompressor {
    fn advance(&mut self, input: &[u8], output: &mut [u8], _flush: u8) -> OpResult<Progress> {
        let (mut unread, mut read, mut room, mut written) = (input.len(), 0, output.len(), 0);
        let state = &mut self.state;
        let result = BrotliDecompressStream(
            &mut unread,
            &mut read,
            input,
            &mut room,
            &mut written,
            output,
            &mut 0,
            state,
        );
        self.memory.check()?;
        if matches!(result, BrotliResult::ResultFailure) {
            let code = format!("{:?}", state.error_code).replace("BROTLI_DECODER", "ERR_");
            let fault = Fault::error("", "Decompression failed");
            return Err(fault.with("errno", state.error_code as i32).with("code", code));
        }
        Ok(Progress { read, written, ended: matches!(result, BrotliResult::ResultSuccess) })
    }

    fn is_slow(&self) -> bool {
        true
    }
}
