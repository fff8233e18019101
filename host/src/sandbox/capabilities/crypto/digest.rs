//! Hashes and HMAC. An unfinished hash is a few bytes that the guest keeps, so a script may have
//! any number.

use rsa::Pkcs1v15Sign;
use serde_bytes::ByteBuf;
use sha2::digest::Digest;
use sha2::digest::common::BlockSizeUser;
use sha2::digest::common::hazmat::{SerializableState, SerializedState};
use sha2::digest::const_oid::AssociatedOid;

use super::errors::failed;
use crate::sandbox::calls::{Fault, OpResult, Step};

/// The longest digest.
pub(super) const MAX_SIZE: usize = 64;

pub(super) trait Hasher {
    fn absorb(&mut self, data: &[u8]);
    /// Writes the digest of what was absorbed followed by `tail`, and stays as it is.
    fn peek(&self, tail: &[u8], digest: &mut [u8; MAX_SIZE]);
    fn size(&self) -> usize;
    fn block_length(&self) -> usize;
    fn save(&self) -> Vec<u8>;
    fn restore(&mut self, state: &[u8]) -> Option<()>;
    fn pkcs1_scheme(&self) -> Pkcs1v15Sign;
}

impl<D: Digest + BlockSizeUser + SerializableState + AssociatedOid + Clone> Hasher for D {
    fn absorb(&mut self, data: &[u8]) {
        Digest::update(self, data);
    }

    fn peek(&self, tail: &[u8], digest: &mut [u8; MAX_SIZE]) {
        let output = self.clone().chain_update(tail).finalize();
        digest[..output.len()].copy_from_slice(&output);
    }

    fn size(&self) -> usize {
        <D as Digest>::output_size()
    }

    fn block_length(&self) -> usize {
        D::block_size()
    }

    fn save(&self) -> Vec<u8> {
        self.serialize().to_vec()
    }

    fn restore(&mut self, state: &[u8]) -> Option<()> {
        *self = D::deserialize(<&SerializedState<D>>::try_from(state).ok()?).ok()?;
        Some(())
    }

    fn pkcs1_scheme(&self) -> Pkcs1v15Sign {
        Pkcs1v15Sign::new::<D>()
    }
}

pub(super) fn hasher(name: &str) -> OpResult<Box<dyn Hasher>> {
    Ok(match name {
        "md5" => Box::new(md5::Md5::new()),
        "ripemd160" => Box::new(ripemd::Ripemd160::new()),
        "sha1" => Box::new(sha1::Sha1::new()),
        "sha224" => Box::new(sha2::Sha224::new()),
        "sha256" => Box::new(sha2::Sha256::new()),
        "sha384" => Box::new(sha2::Sha384::new()),
        "sha512" => Box::new(sha2::Sha512::new()),
        "sha512-224" => Box::new(sha2::Sha512_224::new()),
        "sha512-256" => Box::new(sha2::Sha512_256::new()),
        "sha3-224" => Box::new(sha3::Sha3_224::new()),
        "sha3-256" => Box::new(sha3::Sha3_256::new()),
        "sha3-384" => Box::new(sha3::Sha3_384::new()),
        "sha3-512" => Box::new(sha3::Sha3_512::new()),
        _ => return Err(Fault::type_error("ERR_CRYPTO_INVALID_DIGEST", "Invalid digest")),
    })
}

fn absorb_all(step: &Step, hasher: &mut dyn Hasher, data: &[u8]) -> OpResult<()> {
    step.in_pieces(data, |piece| hasher.absorb(piece))
}

fn digest_of(hasher: &dyn Hasher) -> Vec<u8> {
    let mut digest = [0; MAX_SIZE];
    hasher.peek(&[], &mut digest);
    digest[..hasher.size()].to_vec()
}

/// RFC 2104 over a hash chosen at run time, which the `hmac` crate cannot take or save.
pub(super) struct Hmac {
    inner: Box<dyn Hasher>,
    outer: Box<dyn Hasher>,
}

impl Hmac {
    pub(super) fn new(step: &Step, name: &str, key: &[u8]) -> OpResult<Self> {
        let (mut inner, mut outer) = (hasher(name)?, hasher(name)?);
        let mut block = if key.len() > inner.block_length() {
            let mut shortener = hasher(name)?;
            absorb_all(step, &mut *shortener, key)?;
            digest_of(&*shortener)
        } else {
            key.to_vec()
        };
        block.resize(inner.block_length(), 0);
        for (hasher, pad) in [(&mut inner, 0x36), (&mut outer, 0x5c)] {
            hasher.absorb(&block.iter().map(|byte| byte ^ pad).collect::<Vec<u8>>());
        }
        Ok(Self { inner, outer })
    }

    pub(super) fn size(&self) -> usize {
        self.inner.size()
    }

    pub(super) fn absorb(&mut self, step: &Step, data: &[u8]) -> OpResult<()> {
        absorb_all(step, &mut *self.inner, data)
    }

    /// The code of what was absorbed followed by `tail`, in the first `size` bytes.
    pub(super) fn peek(&self, tail: &[u8]) -> [u8; MAX_SIZE] {
        let (mut inner, mut outer) = ([0; MAX_SIZE], [0; MAX_SIZE]);
        self.inner.peek(tail, &mut inner);
        self.outer.peek(&inner[..self.size()], &mut outer);
        outer
    }
}

/// The algorithm, the key if it is an HMAC, the state that `update` last returned, and more data.
type Absorb = (String, Option<ByteBuf>, Option<ByteBuf>, ByteBuf);

/// The hash of the message so far, and for an HMAC the hash that goes around it.
type Resumed = (Box<dyn Hasher>, Option<Box<dyn Hasher>>);

fn resume(step: &Step, (name, key, state, data): Absorb) -> OpResult<Resumed> {
    let (mut inner, outer) = match key {
        Some(key) => Hmac::new(step, &name, &key).map(|hmac| (hmac.inner, Some(hmac.outer)))?,
        None => (hasher(&name)?, None),
    };
    if let Some(state) = state {
        inner.restore(&state).ok_or_else(failed)?;
    }
    absorb_all(step, &mut *inner, &data)?;
    Ok((inner, outer))
}

pub(super) fn update(step: &Step, args: Absorb) -> OpResult<ByteBuf> {
    Ok(resume(step, args)?.0.save().into())
}

pub(super) fn finish(step: &Step, args: Absorb) -> OpResult<ByteBuf> {
    let (inner, outer) = resume(step, args)?;
    let digest = digest_of(&*inner);
    let Some(mut outer) = outer else { return Ok(digest.into()) };
    outer.absorb(&digest);
    Ok(digest_of(&*outer).into())
}
