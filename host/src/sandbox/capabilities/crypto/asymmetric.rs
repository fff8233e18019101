//! What is done with a key of any kind: making, checking, signing and agreeing.

use ed25519_dalek::hazmat::{ExpandedSecretKey, raw_sign_byupdate};
use ed25519_dalek::{Signature, SignatureError, SigningKey, VerifyingKey};
use pkcs8::der::asn1::UintRef;
use pkcs8::der::{Decode, Encode};
use serde::Deserialize;
use serde_bytes::ByteBuf;
use sha2::{Digest, Sha512};
use x25519_dalek::{X25519_BASEPOINT_BYTES, x25519};

use super::curves::{self, Curve};
use super::errors::{self, bad_key, failed, wrong_key_type};
use super::key::{Key, Kind, exactly};
use super::random::{self, StepRng};
use super::rsa;
use crate::sandbox::calls::{OpResult, Step, wire_object};

/// Longer than any curve's signature in DER.
const MAX_DER_SIGNATURE: usize = 256;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Scheme {
    pub(super) digest: String,
    /// For RSA: PSS with this much salt, where -1 is the digest's length and -2 the most or any.
    /// Else PKCS #1 v1.5.
    pub(super) salt_length: Option<i32>,
    /// For ECDSA: r and s side by side, in place of DER.
    p1363: bool,
}
wire_object!(Scheme { digest, salt_length, p1363 });

fn curve_of(kind: Kind) -> OpResult<&'static Curve> {
    curves::of(kind).ok_or_else(wrong_key_type)
}

/// Checks a key's parts, and works out those that follow from the rest.
pub(super) fn complete(_: &Step, (key,): (Key,)) -> OpResult<Key> {
    completed(key)
}

pub(super) fn completed(key: Key) -> OpResult<Key> {
    let point = match key.kind {
        Kind::Rsa => return rsa::completed(&key),
        Kind::Ed25519 | Kind::X25519 if key.d.is_empty() => exactly::<32>(&key.point)?.to_vec(),
        Kind::Ed25519 => {
            SigningKey::from_bytes(&exactly(&key.d)?).verifying_key().to_bytes().to_vec()
        }
        Kind::X25519 => x25519(exactly(&key.d)?, X25519_BASEPOINT_BYTES).to_vec(),
        kind if key.d.is_empty() => (curve_of(kind)?.decompress)(&key.point).ok_or_else(bad_key)?,
        kind => {
            let curve = curve_of(kind)?;
            let d = left_padded(&key.d, curve.size).ok_or_else(bad_key)?;
            return Ok(Key::on_curve(kind, &d, &(curve.point_of)(&d).ok_or_else(bad_key)?));
        }
    };
    Ok(Key::on_curve(key.kind, &key.d, &point))
}

fn left_padded(number: &[u8], size: usize) -> Option<Vec<u8>> {
    let digits = &number[number.iter().take_while(|byte| **byte == 0).count()..];
    Some([&vec![0; size.checked_sub(digits.len())?][..], digits].concat())
}

/// `bits` and `exponent` are for RSA.
pub(super) fn generate(step: &Step, (kind, bits, exponent): (Kind, usize, u32)) -> OpResult<Key> {
    let d = match kind {
        Kind::Rsa => return rsa::generate(step, bits, exponent),
        Kind::Ed25519 => random::array::<32>()?.to_vec(),
        Kind::X25519 => {
            // Clamped as RFC 7748 says, which is how OpenSSL stores it.
            let mut d = random::array::<32>()?;
            d[0] &= 248;
            d[31] = d[31] & 127 | 64;
            d.to_vec()
        }
        _ => (curve_of(kind)?.random_secret)(&mut StepRng(step)).ok_or_else(failed)?,
    };
    completed(Key::on_curve(kind, &d, &[]))
}

/// `data` is the message for Ed25519, and its digest for the rest.
pub(super) fn sign(step: &Step, (key, scheme, data): (Key, Scheme, ByteBuf)) -> OpResult<ByteBuf> {
    let signature = match key.kind {
        Kind::Rsa => rsa::sign(step, &key, &scheme, &data)?,
        Kind::Ed25519 => sign_ed25519(step, &exactly(&key.d)?, &data)?,
        kind => {
            let pair =
                (curve_of(kind)?.sign)(&mut StepRng(step), &key.d, &data).ok_or_else(failed)?;
            if scheme.p1363 { pair } else { pair_to_der(&pair).ok_or_else(failed)? }
        }
    };
    Ok(signature.into())
}

/// The message is hashed in pieces, so that signing a long one stops with the step.
fn sign_ed25519(step: &Step, seed: &[u8; 32], message: &[u8]) -> OpResult<Vec<u8>> {
    let secret = ExpandedSecretKey::from(seed);
    let absorb = |hash: &mut Sha512| {
        step.in_pieces(message, |piece| hash.update(piece)).map_err(|_| SignatureError::new())
    };
    let signature =
        raw_sign_byupdate(&secret, absorb, &VerifyingKey::from(&secret)).map_err(|_| failed())?;
    Ok(signature.to_bytes().to_vec())
}

fn verify_ed25519(
    step: &Step,
    point: &[u8; 32],
    message: &[u8],
    signature: &[u8],
) -> OpResult<bool> {
    let begun = VerifyingKey::from_bytes(point)
        .and_then(|key| key.verify_stream(&Signature::from_slice(signature)?));
    let Ok(mut verifier) = begun else { return Ok(false) };
    step.in_pieces(message, |piece| verifier.update(piece))?;
    Ok(verifier.finalize_and_verify().is_ok())
}

pub(super) fn verify(
    step: &Step,
    (key, scheme, data, signature): (Key, Scheme, ByteBuf, ByteBuf),
) -> OpResult<bool> {
    Ok(match key.kind {
        Kind::Rsa => rsa::verify(&key, &scheme, &data, &signature)?,
        Kind::Ed25519 => verify_ed25519(step, &exactly(&key.point)?, &data, &signature)?,
        kind => {
            let curve = curve_of(kind)?;
            let pair = if scheme.p1363 {
                Some(signature.into_vec())
            } else {
                pair_in_der(&signature, curve.size)
            };
            pair.and_then(|pair| (curve.verify)(&key.point, &data, &pair)).is_some()
        }
    })
}

fn pair_to_der(pair: &[u8]) -> Option<Vec<u8>> {
    let (r, s) = pair.split_at(pair.len() / 2);
    vec![UintRef::new(r).ok()?, UintRef::new(s).ok()?].to_der().ok()
}

fn pair_in_der(der: &[u8], size: usize) -> Option<Vec<u8>> {
    if der.len() > MAX_DER_SIGNATURE {
        return None;
    }
    let [r, s] = Vec::<UintRef>::from_der(der).ok()?[..] else { return None };
    Some([left_padded(r.as_bytes(), size)?, left_padded(s.as_bytes(), size)?].concat())
}

pub(super) fn agree(_: &Step, (own, point): (Key, ByteBuf)) -> OpResult<ByteBuf> {
    let secret = match own.kind {
        Kind::X25519 => Some(x25519(exactly(&own.d)?, exactly(&point)?).to_vec())
            .filter(|secret| secret.iter().fold(0, |all, byte| all | byte) != 0),
        kind => (curve_of(kind)?.agree)(&own.d, &point),
    };
    let refused = || {
        errors::provider(
            "ERR_OSSL_FAILED_DURING_DERIVATION",
            "1C8000A4",
            "failed during derivation",
        )
    };
    secret.map(ByteBuf::from).ok_or_else(refused)
}
