//! Zstandard. Its memory depends on the settings and the data, and can be gigabytes, so each
//! allocation is metered.

use std::ffi::{CStr, c_void};
use std::ptr::{self, NonNull};
use std::sync::Arc;

use serde::Deserialize;
use serde_bytes::ByteBuf;
use zstd_sys::{
    ZSTD_CCtx, ZSTD_DCtx, ZSTD_cParameter, ZSTD_customMem, ZSTD_inBuffer, ZSTD_outBuffer,
};

use super::coder::{self, Coder, Progress, stream_error};
use crate::sandbox::calls::{Fault, Held, Meter, OpResult, Step, wire_object};

/// Loading a dictionary cannot be stopped, and at the top level takes about half a second a
/// megabyte.
const MAX_DICTIONARY: usize = 1 << 20;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ZstdSettings {
    compress: bool,
    /// Pairs of Node's number for a parameter and its value.
    parameters: Vec<(u32, i32)>,
    dictionary: Option<ByteBuf>,
    pledged_size: Option<u64>,
}
wire_object!(ZstdSettings { compress, parameters, dictionary, pledged_size });

pub(super) fn open(step: &Step, (settings,): (ZstdSettings,)) -> OpResult<u32> {
    coder::insert(step, Box::new(Zstd::new(step, &settings)?))
}

pub(crate) fn zstd_decoder(step: &Step) -> OpResult<Box<dyn Coder>> {
    let settings = ZstdSettings {
        compress: false,
        parameters: Vec::new(),
        dictionary: None,
        pledged_size: None,
    };
    Ok(Box::new(Zstd::new(step, &settings)?))
}

/// What the library has allocated for one context.
struct Memory {
    meter: Arc<Meter>,
    blocks: Vec<(*mut c_void, Held)>,
    refused: bool,
}

unsafe extern "C" fn allocate(memory: *mut c_void, size: usize) -> *mut c_void {
    // SAFETY: this is the `Memory` of the context that is being called, and nothing else uses it
    // during a call.
    let memory = unsafe { &mut *memory.cast::<Memory>() };
    let Ok(held) = memory.meter.hold(size) else {
        memory.refused = true;
        return ptr::null_mut();
    };
    // SAFETY: any size may be asked for.
    let block = unsafe { libc::malloc(size) };
    memory.blocks.push((block, held));
    block
}

unsafe extern "C" fn release(memory: *mut c_void, block: *mut c_void) {
    // SAFETY: as in `allocate`, which gave this block.
    unsafe {
        (*memory.cast::<Memory>()).blocks.retain(|(address, _)| *address != block);
        libc::free(block);
    }
}

/// Null if memory was refused.
#[derive(Clone, Copy)]
enum Context {
    Compressing(*mut ZSTD_CCtx),
    Decompressing(*mut ZSTD_DCtx),
}

struct Zstd {
    context: Context,
    /// Owned, and not a `Box`, since the context points to it too.
    memory: NonNull<Memory>,
    ended: bool,
}

// SAFETY: a context and its memory belong to this value alone, and the library ties neither to a
// thread.
unsafe impl Send for Zstd {}

impl Zstd {
    fn new(step: &Step, settings: &ZstdSettings) -> OpResult<Self> {
        let memory = Memory { meter: step.meter.clone(), blocks: Vec::new(), refused: false };
        let memory = NonNull::from(Box::leak(Box::new(memory)));
        let allocator = ZSTD_customMem {
            customAlloc: Some(allocate),
            customFree: Some(release),
            opaque: memory.as_ptr().cast(),
        };
        // SAFETY: the memory outlives the context, as `drop` frees them.
        let context = unsafe {
            if settings.compress {
                Context::Compressing(zstd_sys::ZSTD_createCCtx_advanced(allocator))
            } else {
                Context::Decompressing(zstd_sys::ZSTD_createDCtx_advanced(allocator))
            }
        };
        let mut zstd = Self { context, memory, ended: false };
        match context {
            Context::Compressing(context) if context.is_null() => return Err(Fault::OutOfMemory),
            Context::Decompressing(context) if context.is_null() => return Err(Fault::OutOfMemory),
            _ => zstd.configure(settings)?,
        }
        Ok(zstd)
    }

    fn configure(&mut self, settings: &ZstdSettings) -> OpResult<()> {
        const WINDOW_LOG_MAX: u32 = 100;
        let refusal = |message| Fault::error("ERR_ZLIB_INITIALIZATION_FAILED", message);
        let bad_parameter = || refusal("Setting parameter failed");
        for &(number, value) in &settings.parameters {
            // SAFETY: the context is live.
            let result = unsafe {
                match self.context {
                    Context::Compressing(context) => {
                        let parameter =
                            compression_parameter(number, value)?.ok_or_else(bad_parameter)?;
                        zstd_sys::ZSTD_CCtx_setParameter(context, parameter, value)
                    }
                    Context::Decompressing(context) if number == WINDOW_LOG_MAX => {
                        zstd_sys::ZSTD_DCtx_setParameter(
                            context,
                            zstd_sys::ZSTD_dParameter::ZSTD_d_windowLogMax,
                            value,
                        )
                    }
                    Context::Decompressing(_) => return Err(bad_parameter()),
                }
            };
            self.checked(result).map_err(|_| bad_parameter())?;
        }

        let dictionary = settings.dictionary.as_deref().map_or(&[][..], Vec::as_slice);
        if dictionary.len() > MAX_DICTIONARY {
            return Err(Fault::unsupported("A zstd dictionary of more than 1 MiB"));
        }
        let (bytes, length) = (dictionary.as_ptr().cast(), dictionary.len());
        // SAFETY: the context is live, and copies the dictionary.
        let result = unsafe {
            match self.context {
                Context::Compressing(context) => {
                    zstd_sys::ZSTD_CCtx_setPledgedSrcSize(
                        context,
                        settings.pledged_size.unwrap_or(u64::MAX),
                    );
                    zstd_sys::ZSTD_CCtx_loadDictionary(context, bytes, length)
                }
                Context::Decompressing(context) => {
                    zstd_sys::ZSTD_DCtx_loadDictionary(context, bytes, length)
                }
            }
        };
        match self.checked(result) {
            Err(Fault::OutOfMemory) => Err(Fault::OutOfMemory),
            other => other.map(drop).map_err(|_| refusal("Failed to load dictionary")),
        }
    }

    /// What a call of the library returned: a count, or an error.
    fn checked(&self, result: usize) -> OpResult<usize> {
        // SAFETY: no call is using the memory; the functions take any result, and the text is
        // static.
        unsafe {
            if self.memory.as_ref().refused {
                return Err(Fault::OutOfMemory);
            }
            if zstd_sys::ZSTD_isError(result) == 0 {
                return Ok(result);
            }
            let code = zstd_sys::ZSTD_getErrorCode(result);
            let message = CStr::from_ptr(zstd_sys::ZSTD_getErrorName(result)).to_string_lossy();
            Err(Fault::error("", message)
                .with("errno", code as u32)
                .with("code", format!("{code:?}")))
        }
    }
}

/// A search that is deeper than the top level's could spend minutes on one block, which cannot be
/// stopped.
fn compression_parameter(number: u32, value: i32) -> OpResult<Option<ZSTD_cParameter>> {
    use ZSTD_cParameter::*;
    Ok(Some(match (number, value) {
        (100, _) => ZSTD_c_compressionLevel,
        (101, _) => ZSTD_c_windowLog,
        (102, _) => ZSTD_c_hashLog,
        (103, _) => ZSTD_c_chainLog,
        (104, ..=9) => ZSTD_c_searchLog,
        (105, _) => ZSTD_c_minMatch,
        (106, ..=999) => ZSTD_c_targetLength,
        (107, _) => ZSTD_c_strategy,
        (160, _) => ZSTD_c_enableLongDistanceMatching,
        (161, _) => ZSTD_c_ldmHashLog,
        (162, _) => ZSTD_c_ldmMinMatch,
        (163, _) => ZSTD_c_ldmBucketSizeLog,
        (164, _) => ZSTD_c_ldmHashRateLog,
        (200, _) => ZSTD_c_contentSizeFlag,
        (201, _) => ZSTD_c_checksumFlag,
        (202, _) => ZSTD_c_dictIDFlag,
        (400, 0) => ZSTD_c_nbWorkers,
        (104 | 106 | 400..=402, _) => {
            return Err(Fault::unsupported(format_args!(
                "zstd parameter {number} with the value {value}"
            )));
        }
        _ => return Ok(None),
    }))
}

impl Coder for Zstd {
    fn advance(&mut self, input: &[u8], output: &mut [u8], flush: u8) -> OpResult<Progress> {
        use zstd_sys::ZSTD_EndDirective::*;
        const END: u8 = 2;
        // As in Node, one frame is written or read, and whatever follows it is left.
        if self.ended {
            return Ok(Progress { read: 0, written: 0, ended: true });
        }
        let directive = *[ZSTD_e_continue, ZSTD_e_flush, ZSTD_e_end]
            .get(usize::from(flush))
            .ok_or_else(stream_error)?;
        let mut from = ZSTD_inBuffer { src: input.as_ptr().cast(), size: input.len(), pos: 0 };
        let mut to = ZSTD_outBuffer { dst: output.as_mut_ptr().cast(), size: output.len(), pos: 0 };
        // SAFETY: the context is live, and the buffers describe the two slices.
        let (result, may_end) = unsafe {
            match self.context {
                Context::Compressing(context) => (
                    zstd_sys::ZSTD_compressStream2(context, &mut to, &mut from, directive),
                    flush == END,
                ),
                Context::Decompressing(context) => {
                    (zstd_sys::ZSTD_decompressStream(context, &mut to, &mut from), true)
                }
            }
        };
        // The library does not define what a context does after an error.
        self.ended = true;
        self.ended = self.checked(result)? == 0 && may_end;
        Ok(Progress { read: from.pos, written: to.pos, ended: self.ended })
    }

    fn is_slow(&self) -> bool {
        true
    }
}

impl Drop for Zstd {
    fn drop(&mut self) {
        // SAFETY: the context is live or null, and nothing points to the memory once it is freed.
        unsafe {
            match self.context {
                Context::Compressing(context) => zstd_sys::ZSTD_freeCCtx(context),
                Context::Decompressing(context) => zstd_sys::ZSTD_freeDCtx(context),
            };
            drop(Box::from_raw(self.memory.as_ptr()));
        }
    }
}
