//! The host's half of `TextDecoder`, for every encoding but UTF-8.

use std::sync::{Mutex, PoisonError};

use encoding_rs::{DecoderResult, Encoding};
use serde_bytes::ByteBuf;

use crate::sandbox::calls::{Fault, Handles, OpResult, Resource, Step};

struct Decoder {
    /// Taken once the input has ended, since encoding_rs panics if it is used after that.
    state: Mutex<Option<encoding_rs::Decoder>>,
    fatal: bool,
}

impl Resource for Decoder {
    const LIMIT: usize = 4096;
    const NAME: &'static str = "unfinished text decoders";
}

/// The standard's encodings, less the three that Node refuses.
fn find(label: &str) -> Option<&'static Encoding> {
    Encoding::for_label_no_replacement(label.as_bytes()).filter(|encoding| {
        ![encoding_rs::X_USER_DEFINED, encoding_rs::ISO_8859_16].contains(encoding)
    })
}

pub(super) fn name(_step: &Step, (label,): (String,)) -> OpResult<Option<String>> {
    Ok(find(&label).map(|encoding| encoding.name().to_ascii_lowercase()))
}

pub(super) fn open(step: &Step, (label, fatal, keep_mark): (String, bool, bool)) -> OpResult<u32> {
    let encoding = find(&label).ok_or_else(|| {
        Fault::range_error("ERR_ENCODING_NOT_SUPPORTED", "The encoding is not supported")
    })?;
    let decoder = if keep_mark {
        encoding.new_decoder_without_bom_handling()
    } else {
        encoding.new_decoder_with_bom_removal()
    };
    step.state::<Handles<Decoder>>().insert(Decoder { state: Mutex::new(Some(decoder)), fatal })
}

/// Gives `None` when a fatal decoder meets bad input. That closes the decoder, as its last chunk
/// does.
pub(super) fn decode(
    step: &Step,
    (handle, bytes, last): (u32, ByteBuf, bool),
) -> OpResult<Option<String>> {
    let handles = step.state::<Handles<Decoder>>();
    let decoder = handles.get(handle)?;
    let mut slot = decoder.state.lock().unwrap_or_else(PoisonError::into_inner);
    let Some(mut state) = slot.take() else { return Ok(None) };
    let room = state.max_utf8_buffer_length(bytes.len()).ok_or(Fault::OutOfMemory)?;
    let _held = step.hold(room)?;
    let mut text = String::with_capacity(room);
    let mut valid = true;
    // Each piece gets room of its own, since encoding_rs touches every page of the room that it is
    // given.
    let mut decode = |piece: &[u8], last| {
        let mut decoded =
            String::with_capacity(state.max_utf8_buffer_length(piece.len()).unwrap_or(room));
        if !decoder.fatal {
            _ = state.decode_to_string(piece, &mut decoded, last);
        } else if valid {
            valid = state.decode_to_string_without_replacement(piece, &mut decoded, last).0
                == DecoderResult::InputEmpty;
        }
        text.push_str(&decoded);
    };
    step.in_pieces(&bytes, |piece| decode(piece, false))?;
    if last {
        decode(&[], true);
    }
    if valid && !last {
        *slot = Some(state);
    } else {
        handles.remove(handle)?;
    }
    Ok(valid.then_some(text))
}
