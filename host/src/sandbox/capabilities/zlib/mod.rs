//! Compression: zlib's three formats, Brotli and zstd, one bounded piece a call.

mod brotli;
mod coder;
mod deflate;
mod zstd;

pub(super) use self::brotli::brotli_decoder;
pub(super) use self::coder::{Coder, Progress};
pub(super) use self::deflate::{Format, inflater};
pub(super) use self::zstd::zstd_decoder;
use crate::sandbox::calls::Effect::{Acts, Pure};
use crate::sandbox::calls::Ops;

pub(super) fn register(ops: &mut Ops) {
    ops.linear("zlib.open", Acts, deflate::open);
    ops.quick("zlib.openBrotli", Acts, brotli::open);
    ops.steep("zlib.advance", Acts, coder::advance_deflate);
    ops.blocking("zlib.advanceSlow", Acts, coder::advance);
    ops.blocking("zlib.openZstd", Acts, zstd::open);
    ops.quick("zlib.setLevel", Acts, coder::set_level);
    ops.quick("zlib.close", Acts, coder::close);
    ops.linear("zlib.crc32", Pure, deflate::crc32);
}
