//! What the host sends a helper. Each message, both ways, is its length in four bytes and then
//! MessagePack.

use std::io;

use serde::{Deserialize, Serialize};
use stepwell_runner::Language;

use crate::source::tsconfig::Dialect;

/// What to do with a source. `answer` in `../helper.rs` gives each its function.
#[derive(Serialize, Deserialize)]
pub(in crate::source) enum Task {
    Strip {
        dialect: Dialect,
    },
    /// Inline code as a module or as CommonJS.
    Reshape {
        language: Language,
    },
    /// Whether inline code is valid only as TypeScript.
    IsOnlyTypeScript,
    /// Why a script gave nothing.
    FindSlip {
        language: Language,
        is_inline: bool,
    },
    Imports {
        path: String,
    },
}

#[derive(Serialize, Deserialize)]
pub(in crate::source) struct Request {
    pub(in crate::source) task: Task,
    pub(in crate::source) source: String,
    /// How many bytes the helper may take for it.
    pub(in crate::source) memory: u64,
}

pub(in crate::source) fn framed(message: &impl Serialize) -> io::Result<Vec<u8>> {
    let mut frame = vec![0; size_of::<u32>()];
    rmp_serde::encode::write_named(&mut frame, message).map_err(io::Error::other)?;
    let length = u32::try_from(frame.len() - size_of::<u32>()).map_err(io::Error::other)?;
    frame[..size_of::<u32>()].copy_from_slice(&length.to_be_bytes());
    Ok(frame)
}
