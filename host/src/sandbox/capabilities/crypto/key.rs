//! An asymmetric key as it crosses to and from the guest.

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::errors::bad_key;
use crate::sandbox::calls::{OpResult, wire_object, wire_words};

/// Named as Node names key types and curves.
#[derive(Clone, Copy, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Kind {
    #[default]
    Rsa,
    Ed25519,
    X25519,
    Prime256v1,
    Secp384r1,
    Secp521r1,
    Secp256k1,
}
wire_words!(Kind);

/// The parts have their names in JWK, and are empty where the key lacks them.
#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub(super) struct Key {
    pub(super) kind: Kind,
    /// The private exponent, scalar or seed.
    pub(super) d: ByteBuf,
    /// A curve's public key: an uncompressed SEC 1 point, or the 32 bytes of RFC 8410.
    pub(super) point: ByteBuf,
    pub(super) n: ByteBuf,
    pub(super) e: ByteBuf,
    pub(super) p: ByteBuf,
    pub(super) q: ByteBuf,
    pub(super) dp: ByteBuf,
    pub(super) dq: ByteBuf,
    pub(super) qi: ByteBuf,
}
wire_object!(partial Key { kind, d, point, n, e, p, q, dp, dq, qi });

impl Key {
    pub(super) fn on_curve(kind: Kind, d: &[u8], point: &[u8]) -> Self {
        Self { kind, d: d.to_vec().into(), point: point.to_vec().into(), ..Self::default() }
    }
}

pub(super) fn exactly<const N: usize>(bytes: &[u8]) -> OpResult<[u8; N]> {
    bytes.try_into().map_err(|_| bad_key())
}
