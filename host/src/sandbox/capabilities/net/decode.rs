//! Undoing a reply's `Content-Encoding`, one bounded piece at a time.

use bytes::{Buf, Bytes};

use super::mask::Fields;
use crate::sandbox::calls::{Fault, OpResult, Step};
use crate::sandbox::capabilities::zlib::{self, Coder, Format, Progress};

const PIECE: usize = 16 << 10;
/// Node's bound on how many encodings a reply may stack.
const MAX_ENCODINGS: usize = 5;

/// With no stages it passes bytes through.
#[derive(Default)]
pub(super) struct Decoder {
    plain: Bytes,
    stages: Vec<Stage>,
}

struct Stage {
    coder: Box<dyn Coder>,
    /// Servers send `deflate` with and without zlib's wrapper. The first byte tells which.
    unwrapped: Option<Box<dyn Coder>>,
    input: Bytes,
    /// The last piece filled its room, so more may come with no further input.
    full: bool,
}

impl Decoder {
    /// `None` if the reply names an encoding that is not known.
    pub(super) fn of(step: &Step, headers: &Fields) -> OpResult<Option<Self>> {
        let lists =
            headers.iter().filter(|(name, _)| name.eq_ignore_ascii_case("content-encoding"));
        let names = lists.flat_map(|(_, list)| list.as_bytes().split(|&byte| byte == b','));
        let names: Vec<_> = names.map(|name| name.trim_ascii().to_ascii_lowercase()).collect();
        if names.len() > MAX_ENCODINGS {
            let count = names.len();
            let message = format!(
                "too many content-encodings in response: {count}, maximum allowed is {MAX_ENCODINGS}"
            );
            return Err(Fault::error("", message));
        }
        let mut stages = Vec::new();
        for name in names.iter().rev() {
            let (coder, unwrapped) = match name.as_slice() {
                b"" | b"identity" => continue,
                b"gzip" | b"x-gzip" => (zlib::inflater(step, Format::Gzip)?, None),
                b"deflate" => {
                    (zlib::inflater(step, Format::Zlib)?, Some(zlib::inflater(step, Format::Raw)?))
                }
                b"br" => (zlib::brotli_decoder(step)?, None),
                b"zstd" => (zlib::zstd_decoder(step)?, None),
                _ => return Ok(None),
            };
            stages.push(Stage { coder, unwrapped, input: Bytes::new(), full: false });
        }
        Ok(Some(Self { plain: Bytes::new(), stages }))
    }

    pub(super) fn is_plain(&self) -> bool {
        self.stages.is_empty()
    }

    /// Call it only once [`Self::next`] has returned `None`.
    pub(super) fn feed(&mut self, bytes: Bytes) {
        *self.stages.first_mut().map_or(&mut self.plain, |stage| &mut stage.input) = bytes;
    }

    /// Does one bounded piece of work, which may yield no bytes. `None` asks for more input.
    pub(super) fn next(&mut self) -> OpResult<Option<Bytes>> {
        let Some(busy) =
            self.stages.iter().rposition(|stage| stage.full || !stage.input.is_empty())
        else {
            return Ok(Some(std::mem::take(&mut self.plain)).filter(|bytes| !bytes.is_empty()));
        };
        let output = self.stages[busy].advance()?;
        let Some(following) = self.stages.get_mut(busy + 1) else { return Ok(Some(output)) };
        following.input = output;
        Ok(Some(Bytes::new()))
    }
}

impl Stage {
    fn advance(&mut self) -> OpResult<Bytes> {
        const ZLIB_METHOD: u8 = 8;
        if let Some(raw) = self
            .unwrapped
            .take()
            .filter(|_| self.input.first().is_some_and(|first| first & 15 != ZLIB_METHOD))
        {
            self.coder = raw;
        }
        let mut output = vec![0; PIECE];
        let Progress { read, written, .. } = self.coder.advance(&self.input, &mut output, 0)?;
        // What follows the end of the compressed data is dropped.
        self.input.advance(if read + written == 0 { self.input.len() } else { read });
        self.full = written == PIECE;
        output.truncate(written);
        Ok(output.into())
    }
}
