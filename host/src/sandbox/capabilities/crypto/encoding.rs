//! Keys in DER. The guest adds and strips PEM's armour.

use pkcs8::der::asn1::{AnyRef, BitStringRef, OctetStringRef, UintRef};
use pkcs8::der::{Decode, Encode, Tagged};
use pkcs8::pkcs5::pbes2::{EncryptionScheme, Kdf, Parameters, Pbkdf2Params, Pbkdf2Prf};
use pkcs8::{
    AlgorithmIdentifierRef, EncryptedPrivateKeyInfoRef, ObjectIdentifier, PrivateKeyInfoRef,
    SubjectPublicKeyInfoRef,
};
use serde::Deserialize;
use serde_bytes::ByteBuf;

use super::asymmetric::completed;
use super::cipher::{Cipher, Mode};
use super::curves::{self, CURVES};
use super::errors::{bad_decrypt, bad_key, key_length};
use super::kdf::stretch;
use super::key::{Key, Kind};
use super::random;
use crate::sandbox::calls::{Fault, OpResult, Step, wire_words};

const MAX_DER: usize = 64 << 10;
/// As OpenSSL chooses.
const ITERATIONS: u32 = 2048;
const BLOCK: usize = 16;

const RSA: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.113549.1.1.1");
const EC: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.10045.2.1");
const X25519: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.3.101.110");
const ED25519: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.3.101.112");

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Format {
    /// An RSA key, public or private.
    Pkcs1,
    /// A private key, with or without a passphrase.
    Pkcs8,
    Sec1,
    Spki,
    Certificate,
}
wire_words!(Format);

/// Any fault in the structure reads the same, as it does from OpenSSL.
struct Malformed;

impl From<Malformed> for Fault {
    fn from(_: Malformed) -> Self {
        bad_key()
    }
}

fn malformed<E>(_: E) -> Malformed {
    Malformed
}

fn members(der: &[u8]) -> Result<Vec<AnyRef<'_>>, Malformed> {
    Vec::from_der(der).map_err(malformed)
}

pub(super) fn decode(
    step: &Step,
    (format, der, passphrase): (Format, ByteBuf, Option<ByteBuf>),
) -> OpResult<Key> {
    if der.len() > MAX_DER {
        return Err(bad_key());
    }
    completed(match format {
        Format::Pkcs1 => read_pkcs1(&der)?,
        Format::Sec1 => read_sec1(&der)?,
        Format::Spki => read_spki(&der)?,
        Format::Certificate => read_spki(&certified_key(&der)?)?,
        Format::Pkcs8 if members(&der)?.len() > 2 => read_pkcs8(&der)?,
        Format::Pkcs8 => {
            let missing = || {
                Fault::type_error("ERR_MISSING_PASSPHRASE", "Passphrase required for encrypted key")
            };
            read_pkcs8(&decrypt(step, &der, &passphrase.ok_or_else(missing)?)?)?
        }
    })
}

fn kind_of(algorithm: &AlgorithmIdentifierRef) -> OpResult<Kind> {
    match algorithm.oid {
        RSA => Ok(Kind::Rsa),
        X25519 => Ok(Kind::X25519),
        ED25519 => Ok(Kind::Ed25519),
        EC => {
            let curve =
                CURVES.iter().find(|curve| algorithm.parameters_oid().ok() == Some(curve.oid));
            curve.map(|curve| curve.kind).ok_or_else(unknown_curve)
        }
        oid => Err(Fault::unsupported(format_args!(
            "A key that is not RSA, EC, Ed25519 or X25519 (OID {oid})"
        ))),
    }
}

fn unknown_curve() -> Fault {
    Fault::unsupported("A key on a curve other than P-256, P-384, P-521 and secp256k1")
}

fn read_pkcs1(der: &[u8]) -> OpResult<Key> {
    let bytes = |number: UintRef| ByteBuf::from(number.as_bytes());
    match Vec::<UintRef>::from_der(der).map_err(malformed)?[..] {
        [n, e] => Ok(Key { n: bytes(n), e: bytes(e), ..Key::default() }),
        [_version, n, e, d, p, q, _, _, _] => Ok(Key {
            n: bytes(n),
            e: bytes(e),
            d: bytes(d),
            p: bytes(p),
            q: bytes(q),
            ..Key::default()
        }),
        _ => Err(bad_key()),
    }
}

fn read_sec1(der: &[u8]) -> OpResult<Key> {
    let named = members(der)?
        .get(2)
        .and_then(|parameters| ObjectIdentifier::from_der(parameters.value()).ok());
    let named = named.ok_or(Malformed)?;
    let curve = CURVES.iter().find(|curve| curve.oid == named).ok_or_else(unknown_curve)?;
    Ok(Key::on_curve(curve.kind, &(curve.secret_in_sec1)(der).ok_or(Malformed)?, &[]))
}

fn read_spki(der: &[u8]) -> OpResult<Key> {
    let info = SubjectPublicKeyInfoRef::from_der(der).map_err(malformed)?;
    let bytes = info.subject_public_key.raw_bytes();
    match kind_of(&info.algorithm)? {
        Kind::Rsa => read_pkcs1(bytes).map(|key| Key { n: key.n, e: key.e, ..Key::default() }),
        kind => Ok(Key::on_curve(kind, &[], bytes)),
    }
}

fn read_pkcs8(der: &[u8]) -> OpResult<Key> {
    let info = PrivateKeyInfoRef::from_der(der).map_err(malformed)?;
    let (kind, inner) = (kind_of(&info.algorithm)?, info.private_key.as_bytes());
    match (kind, curves::of(kind)) {
        (Kind::Rsa, _) => read_pkcs1(inner),
        (_, Some(curve)) => {
            Ok(Key::on_curve(kind, &(curve.secret_in_sec1)(inner).ok_or(Malformed)?, &[]))
        }
        (_, None) => Ok(Key::on_curve(
            kind,
            <&OctetStringRef>::from_der(inner).map_err(malformed)?.as_bytes(),
            &[],
        )),
    }
}

/// In a certificate the key follows an optional version, the serial number, algorithm, issuer,
/// validity and subject.
fn certified_key(der: &[u8]) -> Result<Vec<u8>, Malformed> {
    let signed = members(der)?.first().ok_or(Malformed)?.to_der().map_err(malformed)?;
    let key =
        members(&signed)?.into_iter().skip_while(|field| field.tag().is_context_specific()).nth(5);
    key.ok_or(Malformed)?.to_der().map_err(malformed)
}

/// `protection` is the size of an AES-CBC key and a passphrase, for PKCS #8.
pub(super) fn encode(
    step: &Step,
    args: (Format, Key, Option<(usize, ByteBuf)>),
) -> OpResult<ByteBuf> {
    let (format, key, protection) = args;
    let key = completed(key)?;
    let der = match format {
        Format::Pkcs1 => write_pkcs1(&key, !key.d.is_empty()),
        Format::Pkcs8 => write_pkcs8(&key),
        Format::Sec1 => curves::of(key.kind).and_then(|curve| (curve.to_sec1)(&key.d)),
        Format::Spki => write_spki(&key),
        Format::Certificate => None,
    };
    let der = der.ok_or(Malformed)?;
    match protection {
        Some((key_size, passphrase)) => {
            encrypt(step, der, key_size, &passphrase).map(ByteBuf::from)
        }
        None => Ok(der.into()),
    }
}

fn algorithm_of(kind: Kind) -> AlgorithmIdentifierRef<'static> {
    let (oid, parameters) = match kind {
        Kind::Rsa => (RSA, Some(AnyRef::NULL)),
        Kind::Ed25519 => (ED25519, None),
        Kind::X25519 => (X25519, None),
        _ => (EC, curves::of(kind).map(|curve| AnyRef::from(&curve.oid))),
    };
    AlgorithmIdentifierRef { oid, parameters }
}

fn write_pkcs1(key: &Key, private: bool) -> Option<Vec<u8>> {
    let version = ByteBuf::from([0]);
    let all = [&version, &key.n, &key.e, &key.d, &key.p, &key.q, &key.dp, &key.dq, &key.qi];
    let numbers = if private { &all[..] } else { &all[1..3] };
    numbers
        .iter()
        .map(|number| UintRef::new(&number[..]).ok())
        .collect::<Option<Vec<_>>>()?
        .to_der()
        .ok()
}

fn write_spki(key: &Key) -> Option<Vec<u8>> {
    let bytes = if key.kind == Kind::Rsa { write_pkcs1(key, false)? } else { key.point.to_vec() };
    let subject_public_key = BitStringRef::from_bytes(&bytes).ok()?;
    SubjectPublicKeyInfoRef { algorithm: algorithm_of(key.kind), subject_public_key }.to_der().ok()
}

fn write_pkcs8(key: &Key) -> Option<Vec<u8>> {
    let inner = match (key.kind, curves::of(key.kind)) {
        (Kind::Rsa, _) => write_pkcs1(key, true)?,
        (_, Some(curve)) => return (curve.to_pkcs8)(&key.d),
        (_, None) => OctetStringRef::new(&key.d).ok()?.to_der().ok()?,
    };
    PrivateKeyInfoRef::new(algorithm_of(key.kind), OctetStringRef::new(&inner).ok()?).to_der().ok()
}

/// Derives the key here and not in `pkcs5`, because the file chooses the number of iterations.
fn cipher_for(
    step: &Step,
    parameters: &Parameters,
    passphrase: &[u8],
    encrypt: bool,
) -> OpResult<Cipher> {
    let (EncryptionScheme::Aes128Cbc { iv }
    | EncryptionScheme::Aes192Cbc { iv }
    | EncryptionScheme::Aes256Cbc { iv }) = parameters.encryption
    else {
        return Err(unknown_protection());
    };
    let kdf = parameters.kdf.pbkdf2().ok_or_else(unknown_protection)?;
    let digest = match kdf.prf {
        Pbkdf2Prf::HmacWithSha1 => "sha1",
        Pbkdf2Prf::HmacWithSha224 => "sha224",
        Pbkdf2Prf::HmacWithSha256 => "sha256",
        Pbkdf2Prf::HmacWithSha384 => "sha384",
        Pbkdf2Prf::HmacWithSha512 => "sha512",
        _ => return Err(unknown_protection()),
    };
    let size = parameters.encryption.key_size();
    Cipher::new(
        Mode::Cbc,
        &stretch(step, digest, passphrase, kdf.salt.as_bytes(), kdf.iteration_count, size)?,
        &iv,
        encrypt,
    )
}

fn unknown_protection() -> Fault {
    Fault::unsupported("A private key that is encrypted by other means than PBKDF2 and AES-CBC")
}

fn decrypt(step: &Step, der: &[u8], passphrase: &[u8]) -> OpResult<Vec<u8>> {
    let info = EncryptedPrivateKeyInfoRef::from_der(der).map_err(|_| unknown_protection())?;
    let parameters = info.encryption_algorithm.pbes2().ok_or_else(unknown_protection)?;
    let mut plain = info.encrypted_data.as_bytes().to_vec();
    cipher_for(step, parameters, passphrase, false)?.apply(&mut plain)?;
    let padding = plain.last().map_or(0, |byte| usize::from(*byte));
    plain.truncate(plain.len().saturating_sub(padding));
    if members(&plain).is_ok() { Ok(plain) } else { Err(bad_decrypt()) }
}

fn encrypt(step: &Step, mut der: Vec<u8>, key_size: usize, passphrase: &[u8]) -> OpResult<Vec<u8>> {
    let iv = random::array()?;
    let encryption = match key_size {
        16 => EncryptionScheme::Aes128Cbc { iv },
        24 => EncryptionScheme::Aes192Cbc { iv },
        32 => EncryptionScheme::Aes256Cbc { iv },
        _ => return Err(key_length()),
    };
    let kdf = Kdf::Pbkdf2(
        Pbkdf2Params::hmac_sha256(ITERATIONS, &random::array::<8>()?).map_err(malformed)?,
    );
    let parameters = Parameters { kdf, encryption };
    let padding = BLOCK - der.len() % BLOCK;
    der.resize(der.len() + padding, padding as u8);
    cipher_for(step, &parameters, passphrase, true)?.apply(&mut der)?;
    let encrypted_data = OctetStringRef::new(&der).map_err(malformed)?;
    let info =
        EncryptedPrivateKeyInfoRef { encryption_algorithm: parameters.into(), encrypted_data };
    Ok(info.to_der().map_err(malformed)?)
}
