//! Key derivation.

use serde_bytes::ByteBuf;

use super::digest::Hmac;
use super::errors::key_length;
use crate::sandbox::calls::{OpResult, Step};

pub(super) fn pbkdf2(
    step: &Step,
    args: (String, ByteBuf, ByteBuf, u32, usize),
) -> OpResult<ByteBuf> {
    let (digest, password, salt, iterations, length) = args;
    let _held = step.hold(length)?;
    stretch(step, &digest, &password, &salt, iterations, length).map(ByteBuf::from)
}

/// PBKDF2. The loop is ours so that it stops with the step.
pub(super) fn stretch(
    step: &Step,
    digest: &str,
    password: &[u8],
    salt: &[u8],
    iterations: u32,
    length: usize,
) -> OpResult<Vec<u8>> {
    let (keyed, mut salted) =
        (Hmac::new(step, digest, password)?, Hmac::new(step, digest, password)?);
    salted.absorb(step, salt)?;
    let size = keyed.size();
    let mut key = vec![0; length];
    for (block, number) in key.chunks_mut(size).zip(1..=u32::MAX) {
        let mut link = salted.peek(&number.to_be_bytes());
        block.copy_from_slice(&link[..block.len()]);
        step.check_stop()?;
        for _ in 1..iterations {
            link = keyed.peek(&link[..size]);
            for (byte, other) in block.iter_mut().zip(&link) {
                *byte ^= other;
            }
            step.check_stop()?;
        }
    }
    Ok(key)
}

pub(super) fn hkdf(
    step: &Step,
    args: (String, ByteBuf, ByteBuf, ByteBuf, usize),
) -> OpResult<ByteBuf> {
    const MAX_INFO: usize = 1024;
    let (digest, secret, salt, info, length) = args;
    let mut extractor = Hmac::new(step, &digest, &salt)?;
    let size = extractor.size();
    if length > size * usize::from(u8::MAX) || info.len() > MAX_INFO {
        return Err(key_length());
    }
    extractor.absorb(step, &secret)?;
    let expander = Hmac::new(step, &digest, &extractor.peek(&[])[..size])?;
    let mut key = Vec::new();
    for number in (1..=u8::MAX).take(length.div_ceil(size)) {
        let block =
            expander.peek(&[&key[key.len().saturating_sub(size)..], &info[..], &[number]].concat());
        key.extend_from_slice(&block[..size]);
    }
    key.truncate(length);
    Ok(key.into())
}
