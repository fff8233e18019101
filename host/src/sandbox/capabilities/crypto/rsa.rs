//! RSA.

use std::num::NonZeroU32;
use std::ops::RangeInclusive;

use crypto_primes::hazmat::SmallFactorsSieve;
use crypto_primes::{Flavor, is_prime};
use rsa::hazmat::{rsa_decrypt_and_check, rsa_encrypt};
use rsa::traits::{PrivateKeyParts, PublicKeyParts};
use rsa::{BoxedUint, Oaep, Pkcs1v15Encrypt, Pkcs1v15Sign, PrivateKey, Pss, PublicKey};
use serde::Deserialize;
use serde_bytes::ByteBuf;

use super::asymmetric::Scheme;
use super::digest::hasher;
use super::errors::{self, bad_key, failed, wrong_key_type};
use super::key::{Key, Kind};
use super::random::StepRng;
use crate::sandbox::calls::{Fault, OpResult, Step, wire_object, wire_words};

/// One operation cannot be stopped, and its time grows with the cube of the size.
const KEY_BITS: RangeInclusive<usize> = 512..=8192;
/// Testing one candidate for a prime cannot be stopped either.
const MAX_GENERATED_BITS: usize = 4096;
const MAX_LABEL: usize = 1 << 20;

/// Evaluates `$body` with `$D` as the named hash, for the paddings that the crate makes generic.
macro_rules! with_digest {
    ($name:expr, $D:ident => $body:expr) => {
        with_digest!($name, $D => $body; "sha1" sha1::Sha1, "sha224" sha2::Sha224, "sha256" sha2::Sha256,
            "sha384" sha2::Sha384, "sha512" sha2::Sha512)
    };
    ($name:expr, $D:ident => $body:expr; $($known:literal $digest:ty),*) => {
        match $name.as_str() {
            $($known => { type $D = $digest; $body })*
            _ => return Err(Fault::unsupported("RSA-PSS or RSA-OAEP with a hash other than SHA-1 or SHA-2")),
        }
    };
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Padding {
    None,
    Pkcs1,
    Oaep,
}
wire_words!(Padding);

#[derive(Deserialize)]
pub(super) struct Envelope {
    padding: Padding,
    digest: String,
    label: ByteBuf,
    /// Encrypt with the private key and decrypt with the public one.
    reversed: bool,
}
wire_object!(Envelope { padding, digest, label, reversed });

fn number(bytes: &[u8]) -> OpResult<BoxedUint> {
    let digits = &bytes[bytes.iter().take_while(|byte| **byte == 0).count()..];
    match digits.len() {
        0 => Err(bad_key()),
        length if length > KEY_BITS.end() / 8 => {
            Err(Fault::unsupported("An RSA key of more than 8192 bits"))
        }
        length => BoxedUint::from_be_slice(digits, length as u32 * 8).map_err(|_| bad_key()),
    }
}

fn public_key(key: &Key) -> OpResult<PublicKey> {
    if key.kind != Kind::Rsa {
        return Err(wrong_key_type());
    }
    PublicKey::new_with_size_limits(number(&key.n)?, number(&key.e)?, KEY_BITS)
        .map_err(|_| bad_key())
}

fn private_key(key: &Key) -> OpResult<PrivateKey> {
    public_key(key)?;
    let (n, e, d, primes) =
        (number(&key.n)?, number(&key.e)?, number(&key.d)?, vec![number(&key.p)?, number(&key.q)?]);
    // Primes of unequal length are valid, but rare, and several times slower.
    PrivateKey::from_components(n.clone(), e.clone(), d.clone(), primes.clone())
        .or_else(|_| PrivateKey::from_components_with_wide_primes(n, e, d, primes))
        .map_err(|_| bad_key())
}

fn trimmed(number: &BoxedUint) -> ByteBuf {
    number.to_be_bytes_trimmed_vartime().into_vec().into()
}

fn public_parts(key: &PublicKey) -> Key {
    Key { n: trimmed(key.n()), e: trimmed(key.e()), ..Key::default() }
}

fn private_parts(key: &PrivateKey) -> OpResult<Key> {
    let ([p, q], Some(dp), Some(dq), Some(qi)) =
        (key.primes(), key.dp(), key.dq(), key.crt_coefficient())
    else {
        return Err(bad_key());
    };
    let (d, p, q, dp, dq, qi) =
        (trimmed(key.d()), trimmed(p), trimmed(q), trimmed(dp), trimmed(dq), trimmed(&qi));
    Ok(Key { d, p, q, dp, dq, qi, ..public_parts(key.as_public_key()) })
}

pub(super) fn completed(key: &Key) -> OpResult<Key> {
    if key.d.is_empty() {
        Ok(public_parts(&public_key(key)?))
    } else {
        private_parts(&private_key(key)?)
    }
}

pub(super) fn generate(step: &Step, bits: usize, exponent: u32) -> OpResult<Key> {
    if bits < *KEY_BITS.start() {
        return Err(Fault::error("", "error:1C8000AB:Provider routines::key size too small"));
    }
    if exponent < 3 || exponent.is_multiple_of(2) {
        return Err(Fault::error("", "error:020000B2:rsa routines::pub exponent out of range"));
    }
    if bits > MAX_GENERATED_BITS {
        return Err(Fault::unsupported(format_args!(
            "Generating an RSA key of more than {MAX_GENERATED_BITS} bits"
        )));
    }
    let bits = bits as u32;
    loop {
        let (p, q) = (prime(step, bits.div_ceil(2), exponent)?, prime(step, bits / 2, exponent)?);
        if p != q {
            return private_parts(
                &PrivateKey::from_p_q(p, q, BoxedUint::from(exponent)).map_err(|_| failed())?,
            );
        }
    }
}

/// A random prime of this length that suits the exponent. Its second bit is set too, so that the
/// product of two has their whole length. The search is ours so that it stops with the step.
fn prime(step: &Step, bits: u32, exponent: u32) -> OpResult<BoxedUint> {
    loop {
        let mut start = vec![0; bits.div_ceil(8) as usize];
        getrandom::fill(&mut start).map_err(|_| failed())?;
        let spare_bits = 8 * start.len() as u32 - bits;
        let top = (u16::from_be_bytes([start[0], start[1]]) | 0xc000) >> spare_bits;
        start[..2].copy_from_slice(&top.to_be_bytes());
        let length = NonZeroU32::new(bits).ok_or_else(failed)?;
        for candidate in
            SmallFactorsSieve::new(number(&start)?, length, false).map_err(|_| failed())?
        {
            step.check_stop()?;
            if suits(&candidate, exponent) && is_prime(Flavor::Any, &candidate) {
                return Ok(candidate);
            }
        }
    }
}

/// Whether the exponent shares no factor with the number below this one.
fn suits(candidate: &BoxedUint, exponent: u32) -> bool {
    let exponent = u64::from(exponent);
    let remainder = candidate
        .to_be_bytes()
        .iter()
        .fold(0, |high, byte| ((high << 8) + u64::from(*byte)) % exponent);
    let (mut larger, mut smaller) = (exponent, (remainder + exponent - 1) % exponent);
    while smaller > 0 {
        (larger, smaller) = (smaller, larger % smaller);
    }
    larger == 1
}

fn too_large() -> Fault {
    errors::rsa(
        "ERR_OSSL_RSA_DATA_TOO_LARGE_FOR_KEY_SIZE",
        "0200006E",
        "data too large for key size",
    )
}

/// The most salt that fits beside the digest.
fn most_salt(key: &PublicKey, digest: &[u8]) -> usize {
    (key.n().bit_width() as usize - 1).div_ceil(8).saturating_sub(digest.len() + 2)
}

fn exact_salt(length: i32, digest: &[u8]) -> Option<usize> {
    if length == -1 { Some(digest.len()) } else { length.try_into().ok() }
}

pub(super) fn sign(step: &Step, key: &Key, scheme: &Scheme, digest: &[u8]) -> OpResult<Vec<u8>> {
    let (key, rng) = (private_key(key)?, &mut StepRng(step));
    let Some(length) = scheme.salt_length else {
        let too_big = |_| {
            errors::rsa(
                "ERR_OSSL_RSA_DIGEST_TOO_BIG_FOR_RSA_KEY",
                "02000070",
                "digest too big for rsa key",
            )
        };
        return key
            .sign_with_rng(rng, hasher(&scheme.digest)?.pkcs1_scheme(), digest)
            .map_err(too_big);
    };
    let most = most_salt(key.as_public_key(), digest);
    let salt = exact_salt(length, digest).unwrap_or(most);
    if salt > most {
        return Err(too_large());
    }
    with_digest!(scheme.digest, D => key.sign_with_rng(rng, Pss::<D>::new_blinded_with_salt(salt), digest))
        .map_err(|_| too_large())
}

pub(super) fn verify(
    key: &Key,
    scheme: &Scheme,
    digest: &[u8],
    signature: &[u8],
) -> OpResult<bool> {
    let key = public_key(key)?;
    if signature.len() != key.size() {
        return Ok(false);
    }
    let Some(length) = scheme.salt_length else {
        return Ok(key.verify(hasher(&scheme.digest)?.pkcs1_scheme(), digest, signature).is_ok());
    };
    let salt_len = exact_salt(length, digest);
    Ok(with_digest!(scheme.digest, D => key.verify(Pss { salt_len, ..Pss::<D>::new() }, digest, signature)).is_ok())
}

/// The bare modular power, with the private exponent or the public one.
fn power(step: &Step, key: &Key, private: bool, data: &[u8]) -> OpResult<Vec<u8>> {
    let public = public_key(key)?;
    let over = || {
        errors::rsa(
            "ERR_OSSL_RSA_DATA_TOO_LARGE_FOR_MODULUS",
            "02000084",
            "data too large for modulus",
        )
    };
    let base = BoxedUint::from_be_slice(data, public.n_bits_precision()).map_err(|_| over())?;
    if base >= **public.n() {
        return Err(over());
    }
    let result = if private {
        rsa_decrypt_and_check(&private_key(key)?, Some(&mut StepRng(step)), &base)
    } else {
        rsa_encrypt(&public, &base)
    };
    let bytes = result.map_err(|_| failed())?.to_be_bytes();
    Ok(bytes[bytes.len().saturating_sub(public.size())..].to_vec())
}

fn label_of(label: ByteBuf) -> OpResult<Vec<u8>> {
    if label.len() > MAX_LABEL {
        Err(Fault::unsupported("An OAEP label of more than 1 MiB"))
    } else {
        Ok(label.into_vec())
    }
}

fn unknown_padding() -> Fault {
    errors::rsa("ERR_OSSL_RSA_UNKNOWN_PADDING_TYPE", "02000076", "unknown padding type")
}

pub(super) fn encrypt(
    step: &Step,
    (key, envelope, data): (Key, Envelope, ByteBuf),
) -> OpResult<ByteBuf> {
    let (public, rng, label) = (public_key(&key)?, &mut StepRng(step), label_of(envelope.label)?);
    let sealed = match (envelope.padding, envelope.reversed) {
        (Padding::None, _) if data.len() < public.size() => {
            let reason = "data too small for key size";
            return Err(errors::rsa(
                "ERR_OSSL_RSA_DATA_TOO_SMALL_FOR_KEY_SIZE",
                "0200007A",
                reason,
            ));
        }
        _ if data.len() > public.size() => return Err(too_large()),
        (Padding::None, reversed) => Ok(power(step, &key, reversed, &data)?),
        (Padding::Pkcs1, false) => public.encrypt(rng, Pkcs1v15Encrypt, &data),
        (Padding::Pkcs1, true) => {
            private_key(&key)?.sign_with_rng(rng, Pkcs1v15Sign::new_unprefixed(), &data)
        }
        (Padding::Oaep, false) => {
            with_digest!(envelope.digest, D => public.encrypt(rng, Oaep::<D>::new_with_label(label), &data))
        }
        (Padding::Oaep, true) => return Err(unknown_padding()),
    };
    sealed.map(ByteBuf::from).map_err(|_| too_large())
}

pub(super) fn decrypt(
    step: &Step,
    (key, envelope, data): (Key, Envelope, ByteBuf),
) -> OpResult<ByteBuf> {
    if data.len() > public_key(&key)?.size() {
        return Err(errors::rsa(
            "ERR_OSSL_RSA_DATA_GREATER_THAN_MOD_LEN",
            "0200006C",
            "data greater than mod len",
        ));
    }
    let opened = match (envelope.padding, envelope.reversed) {
        (Padding::None, reversed) => power(step, &key, !reversed, &data)?,
        (Padding::Pkcs1, true) => {
            signed_message(&power(step, &key, false, &data)?).ok_or_else(|| {
                errors::rsa("ERR_OSSL_RSA_INVALID_PADDING", "0200008A", "invalid padding")
            })?
        }
        (Padding::Oaep, false) => {
            let (key, rng, label) =
                (private_key(&key)?, &mut StepRng(step), label_of(envelope.label)?);
            with_digest!(envelope.digest, D => key.decrypt_blinded(rng, Oaep::<D>::new_with_label(label), &data))
                .map_err(|_| errors::rsa("ERR_OSSL_RSA_OAEP_DECODING_ERROR", "02000079", "oaep decoding error"))?
        }
        // Node too refuses PKCS #1 v1.5 decryption, whose timing gives the key away.
        (Padding::Pkcs1, false) | (Padding::Oaep, true) => return Err(unknown_padding()),
    };
    Ok(opened.into())
}

/// What follows the padding of a PKCS #1 signature block.
fn signed_message(block: &[u8]) -> Option<Vec<u8>> {
    let padded = block.strip_prefix(&[0, 1])?;
    let filler = padded.iter().take_while(|byte| **byte == 0xff).count();
    padded[filler..].strip_prefix(&[0]).filter(|_| filler >= 8).map(<[u8]>::to_vec)
}
