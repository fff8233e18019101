//! The Weierstrass curves, behind one interface of plain bytes.

use p256::ecdsa::signature::hazmat::{PrehashVerifier, RandomizedPrehashSigner};
use p256::elliptic_curve::Generate;
use p256::elliptic_curve::sec1::ToSec1Point;
use pkcs8::{AssociatedOid, EncodePrivateKey, ObjectIdentifier};

use super::key::Kind;
use super::random::StepRng;

/// Each function gives `None` for a scalar or a point that is not on the curve.
pub(super) struct Curve {
    pub(super) kind: Kind,
    pub(super) oid: ObjectIdentifier,
    /// The length of a scalar or a coordinate.
    pub(super) size: usize,
    pub(super) random_secret: fn(&mut StepRng) -> Option<Vec<u8>>,
    pub(super) point_of: fn(&[u8]) -> Option<Vec<u8>>,
    pub(super) decompress: fn(&[u8]) -> Option<Vec<u8>>,
    pub(super) secret_in_sec1: fn(&[u8]) -> Option<Vec<u8>>,
    pub(super) to_sec1: fn(&[u8]) -> Option<Vec<u8>>,
    pub(super) to_pkcs8: fn(&[u8]) -> Option<Vec<u8>>,
    /// A secret and a digest give r and s, side by side.
    pub(super) sign: Sign,
    /// Takes a point, a digest and a signature.
    pub(super) verify: Verify,
    pub(super) agree: Agree,
}

type Sign = fn(&mut StepRng, &[u8], &[u8]) -> Option<Vec<u8>>;
type Verify = fn(&[u8], &[u8], &[u8]) -> Option<()>;
type Agree = fn(&[u8], &[u8]) -> Option<Vec<u8>>;

macro_rules! curve {
    ($kind:ident, $size:literal, $krate:ident :: $curve:ident) => {{
        use $krate::ecdsa::{Signature, SigningKey, VerifyingKey};
        use $krate::{PublicKey, SecretKey};
        Curve {
            kind: Kind::$kind,
            oid: $krate::$curve::OID,
            size: $size,
            random_secret: |rng| {
                Some(SecretKey::try_generate_from_rng(rng).ok()?.to_bytes().to_vec())
            },
            point_of: |d| {
                Some(
                    SecretKey::from_slice(d)
                        .ok()?
                        .public_key()
                        .to_sec1_point(false)
                        .as_bytes()
                        .to_vec(),
                )
            },
            decompress: |point| {
                Some(
                    PublicKey::from_sec1_bytes(point)
                        .ok()?
                        .to_sec1_point(false)
                        .as_bytes()
                        .to_vec(),
                )
            },
            secret_in_sec1: |der| Some(SecretKey::from_sec1_der(der).ok()?.to_bytes().to_vec()),
            to_sec1: |d| Some(SecretKey::from_slice(d).ok()?.to_sec1_der().ok()?.to_vec()),
            to_pkcs8: |d| {
                Some(SecretKey::from_slice(d).ok()?.to_pkcs8_der().ok()?.as_bytes().to_vec())
            },
            sign: |rng, d, digest| {
                let signature: Signature =
                    SigningKey::from_slice(d).ok()?.sign_prehash_with_rng(rng, digest).ok()?;
                Some(signature.to_vec())
            },
            verify: |point, digest, signature| {
                // OpenSSL makes and accepts both forms of s, and `k256` only the low one.
                let signature = Signature::from_slice(signature).ok()?.normalize_s();
                VerifyingKey::from_sec1_bytes(point).ok()?.verify_prehash(digest, &signature).ok()
            },
            agree: |d, point| {
                let (own, other) =
                    (SecretKey::from_slice(d).ok()?, PublicKey::from_sec1_bytes(point).ok()?);
                Some(own.diffie_hellman(&other).raw_secret_bytes().to_vec())
            },
        }
    }};
}

pub(super) static CURVES: [Curve; 4] = [
    curve!(Prime256v1, 32, p256::NistP256),
    curve!(Secp384r1, 48, p384::NistP384),
    curve!(Secp521r1, 66, p521::NistP521),
    curve!(Secp256k1, 32, k256::Secp256k1),
];

pub(super) fn of(kind: Kind) -> Option<&'static Curve> {
    CURVES.iter().find(|curve| curve.kind == kind)
}
