//! Compression: zlib's three formats and Brotli, one bounded piece a call.

mod brotli;
mod coder;
mod deflate;

pub(super) use self::brotli::brotli_decoder;
pub(super) use self::coder::{Coder, Progress};
pub(super) use self::deflate::{Format, inflater};
use crate::sandbox::ops::Ops;

pub(super) fn register(ops: &mut Ops) {
    ops.linear("zlib.open", deflate::open);
    ops.quick("zlib.openBrotli", brotli::open);
    ops.linear("zlib.advance", coder::advance_deflate);
    ops.blocking("zlib.advanceBrotli", coder::advance);
    ops.quick("zlib.setLevel", coder::set_level);
    ops.quick("zlib.close", coder::close);
    ops.linear("zlib.crc32", deflate::crc32);
}
