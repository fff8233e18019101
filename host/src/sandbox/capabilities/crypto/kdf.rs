//! Key derivation.

use serde_bytes::ByteBuf;

use super::digest::Hmac;
use super::errors::key_length;
use crate::sandbox::calls::{Fault, OpResult, Step};

/// The most N * r * p: the `scrypt` crate cannot be stopped, and this much takes it a second or two.
const MAX_SCRYPT_WORK: u128 = 1 << 22;

pub(super) fn pbkdf2(step: &Step, args: (String, ByteBuf, ByteBuf, u32, usize)) -> OpResult<ByteBuf> {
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
    let (keyed, mut salted) = (Hmac::new(step, digest, password)?, Hmac::new(step, digest, password)?);
    salted.absorb(step, salt)?;
    let size = keyed.size();
    let mut key = vec![0; length];
    for (block, number) in key.chunks_mut(size).zip(1..=u32::MAX) {
        let mut link = salted.peek(&number.to_be_bytes());
        block.copy_from_slice(&link[..block.len()]);
        step.check_stop()?;
        for _ in 1..iterations {
            link = keyed.peek(&link[..size]);
            block.iter_mut().zip(&link).for_each(|(byte, other)| *byte ^= other);
            step.check_stop()?;
        }
    }
    Ok(key)
}

pub(super) fn hkdf(step: &Step, args: (String, ByteBuf, ByteBuf, ByteBuf, usize)) -> OpResult<ByteBuf> {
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
        let block = expander.peek(&[&key[key.len().saturating_sub(size)..], &info[..], &[number]].concat());
        key.extend_from_slice(&block[..size]);
    }
    key.truncate(length);
    Ok(key.into())
}

pub(super) fn scrypt(step: &Step, args: (ByteBuf, ByteBuf, u8, u16, u16, usize)) -> OpResult<ByteBuf> {
    let (password, salt, log_n, r, p, length) = args;
    let invalid = || Fault::range_error("ERR_CRYPTO_INVALID_SCRYPT_PARAMS", "Invalid scrypt params");
    let n = 1u32.checked_shl(log_n.into()).ok_or_else(invalid)?;
    // Each of the r * p blocks is also hashed with the salt, and again for every 32 bytes of the key.
    let hashing = (salt.len() / 32) as u128 + (length / 32) as u128;
    if (u128::from(n) + hashing.saturating_sub(64)).max(64) * u128::from(r) * u128::from(p) > MAX_SCRYPT_WORK {
        return Err(Fault::unsupported(format_args!("scrypt with N * r * p above {MAX_SCRYPT_WORK}")));
    }
    let params = scrypt::Params::new(log_n, r.into(), p.into()).map_err(|_| invalid())?;
    let _held = step.hold(128 * usize::from(r) * (n as usize + usize::from(p) + 1) + length)?;
    let mut key = vec![0; length];
    if length > 0 {
        scrypt::scrypt(&password, &salt, &params, &mut key).map_err(|_| key_length())?;
    }
    Ok(key.into())
}
