//! Compression: zlib's three formats and Brotli, one bounded piece a call.

mod brotli;
mod coder;
mod deflate;

pub(super) use self::brotli::brotli_decoder;
pub(super) use self::coder::{Coder, Progress};
pub(super) use self::deflate::{Format, inflater};
use crate::sandbox::calls::Effect::{Acts, Pure};
use crate::sandbox::calls::Ops;

pub(super) fn register(ops: &mut Ops) {
    ops.linear("zlib.open", Acts, deflate::open);
    ops.quick("zlib.openBrotli", Acts, brotli::open);
    ops.linear("zlib.advance", Acts, coder::advance_deflate);
    ops.blocking("zlib.advanceBrotli", Acts, coder::advance);
    ops.quick("zlib.setLevel", Acts, coder::set_level);
    ops.quick("zlib.close", Acts, coder::close);
    ops.linear("zlib.crc32", Pure, deflate::crc32);
}
