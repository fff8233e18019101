//! The symmetric ciphers that a step has open. Padding, and comparing tags, are the guest's work.

use std::sync::{Mutex, MutexGuard};

use aes::Block;
use aes::cipher::consts::U16;
use aes::cipher::{
    BlockCipherDecrypt, BlockCipherEncrypt, BlockModeDecrypt, BlockModeEncrypt, InnerIvInit,
    KeyInit, KeyIvInit, StreamCipher,
};
use chacha20::ChaCha20;
use ctr::{Ctr32BE, Ctr128BE, CtrCore};
use ghash::GHash;
use ghash::universal_hash::UniversalHash;
use poly1305::Poly1305;
use serde::Deserialize;
use serde_bytes::ByteBuf;

use super::aes::Aes;
use super::errors::{bad_iv, bad_state, key_length};
use crate::sandbox::calls::{Handles, Held, OpResult, Resource, Step, wire_words};

/// The most that one call takes. The guest loops.
const MAX_PIECE: usize = 64 << 10;
/// An expanded key and a mode's state, rounded up.
const STATE_BYTES: usize = 2 << 10;

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Mode {
    Ecb,
    Cbc,
    Ctr,
    Gcm,
    /// ChaCha20-Poly1305.
    Chacha,
}
wire_words!(Mode);

pub(super) enum Cipher {
    EcbEncrypt(Aes),
    EcbDecrypt(Aes),
    CbcEncrypt(cbc::Encryptor<Aes>),
    CbcDecrypt(cbc::Decryptor<Aes>),
    Ctr(Ctr128BE<Aes>),
    /// With the block that masks the tag.
    Gcm(Box<Sealer<Ctr32BE<Aes>, GHash>>, Block),
    Chacha(Box<Sealer<ChaCha20, Poly1305>>),
}

impl Cipher {
    pub(super) fn new(mode: Mode, key: &[u8], iv: &[u8], encrypt: bool) -> OpResult<Self> {
        let block = || Block::try_from(iv).map_err(|_| bad_iv());
        Ok(match (mode, encrypt) {
            (Mode::Ecb, true) => Self::EcbEncrypt(Aes::new(key)?),
            (Mode::Ecb, false) => Self::EcbDecrypt(Aes::new(key)?),
            (Mode::Cbc, true) => {
                Self::CbcEncrypt(cbc::Encryptor::inner_iv_init(Aes::new(key)?, &block()?))
            }
            (Mode::Cbc, false) => {
                Self::CbcDecrypt(cbc::Decryptor::inner_iv_init(Aes::new(key)?, &block()?))
            }
            (Mode::Ctr, _) => {
                Self::Ctr(Ctr128BE::from_core(CtrCore::inner_iv_init(Aes::new(key)?, &block()?)))
            }
            (Mode::Gcm, _) => Self::gcm(Aes::new(key)?, iv, encrypt)?,
            (Mode::Chacha, _) => {
                let mut stream = ChaCha20::new_from_slices(key, iv).map_err(|_| key_length())?;
                let mut first = [0; 64];
                stream.apply_keystream(&mut first);
                let mac = Poly1305::new_from_slice(&first[..32]).map_err(|_| key_length())?;
                Self::Chacha(Sealer::new(stream, mac, encrypt))
            }
        })
    }

    /// NIST SP 800-38D, section 7.1.
    fn gcm(aes: Aes, iv: &[u8], encrypt: bool) -> OpResult<Self> {
        let mut hash_key = Block::default();
        aes.encrypt_block(&mut hash_key);
        let mac = GHash::new(&hash_key);
        let mut counter = Block::default();
        match iv.len() {
            12 => {
                counter[..12].copy_from_slice(iv);
                counter[15] = 1;
            }
            1..=MAX_PIECE => {
                let mut hash = mac.clone();
                hash.update_padded(iv);
                hash.update_padded(&(iv.len() as u128 * 8).to_be_bytes());
                counter = hash.finalize();
            }
            _ => return Err(bad_iv()),
        }
        let mut stream = Ctr32BE::from_core(CtrCore::inner_iv_init(aes, &counter));
        let mut mask = Block::default();
        stream.apply_keystream(&mut mask);
        Ok(Self::Gcm(Sealer::new(stream, mac, encrypt), mask))
    }

    pub(super) fn apply(&mut self, data: &mut [u8]) -> OpResult<()> {
        match self {
            Self::EcbEncrypt(aes) => aes.encrypt_blocks(whole_blocks(data)?),
            Self::EcbDecrypt(aes) => aes.decrypt_blocks(whole_blocks(data)?),
            Self::CbcEncrypt(mode) => mode.encrypt_blocks(whole_blocks(data)?),
            Self::CbcDecrypt(mode) => mode.decrypt_blocks(whole_blocks(data)?),
            Self::Ctr(stream) => stream.try_apply_keystream(data).map_err(|_| bad_state())?,
            Self::Gcm(sealer, _) => sealer.apply(data)?,
            Self::Chacha(sealer) => sealer.apply(data)?,
        }
        Ok(())
    }

    fn tag(&self) -> Option<Vec<u8>> {
        match self {
            Self::Gcm(sealer, mask) => {
                let tag = sealer.tag(|bytes| (bytes * 8).to_be_bytes());
                Some(tag.iter().zip(mask).map(|(byte, other)| byte ^ other).collect())
            }
            Self::Chacha(sealer) => Some(sealer.tag(u64::to_le_bytes).to_vec()),
            _ => None,
        }
    }
}

fn whole_blocks(data: &mut [u8]) -> OpResult<&mut [Block]> {
    match Block::slice_as_chunks_mut(data) {
        (blocks, []) => Ok(blocks),
        _ => Err(bad_state()),
    }
}

/// Authenticated encryption in pieces, as Node offers it. The AEAD crates take only whole messages.
pub(super) struct Sealer<S, M> {
    stream: S,
    mac: M,
    encrypt: bool,
    /// Less than a block, which the MAC has yet to see.
    tail: Vec<u8>,
    associated_bytes: u64,
    message_bytes: u64,
}

impl<S: StreamCipher, M: UniversalHash<BlockSize = U16> + Clone> Sealer<S, M> {
    fn new(stream: S, mac: M, encrypt: bool) -> Box<Self> {
        Box::new(Self {
            stream,
            mac,
            encrypt,
            tail: Vec::new(),
            associated_bytes: 0,
            message_bytes: 0,
        })
    }

    fn authenticate(&mut self, data: &[u8]) {
        let joined = [&self.tail[..], data].concat();
        let (blocks, tail) = Block::slice_as_chunks(&joined);
        self.mac.update(blocks);
        self.tail = tail.to_vec();
    }

    fn associate(&mut self, data: &[u8]) -> OpResult<()> {
        if self.message_bytes > 0 {
            return Err(bad_state());
        }
        self.associated_bytes += data.len() as u64;
        self.authenticate(data);
        Ok(())
    }

    fn apply(&mut self, data: &mut [u8]) -> OpResult<()> {
        if self.message_bytes == 0 && !data.is_empty() {
            self.mac.update_padded(&std::mem::take(&mut self.tail));
        }
        self.message_bytes += data.len() as u64;
        if !self.encrypt {
            self.authenticate(data);
        }
        self.stream.try_apply_keystream(data).map_err(|_| bad_state())?;
        if self.encrypt {
            self.authenticate(data);
        }
        Ok(())
    }

    fn tag(&self, encode_length: fn(u64) -> [u8; 8]) -> Block {
        let mut mac = self.mac.clone();
        mac.update_padded(&self.tail);
        mac.update_padded(
            [self.associated_bytes, self.message_bytes].map(encode_length).as_flattened(),
        );
        mac.finalize()
    }
}

struct Open {
    cipher: Mutex<Cipher>,
    _held: Held,
}

impl Resource for Open {
    const LIMIT: usize = 1 << 18;
    const NAME: &'static str = "unfinished ciphers";
}

impl Open {
    fn cipher(&self, piece: &[u8]) -> OpResult<MutexGuard<'_, Cipher>> {
        self.cipher.try_lock().ok().filter(|_| piece.len() <= MAX_PIECE).ok_or_else(bad_state)
    }
}

pub(super) fn open(
    step: &Step,
    (mode, key, iv, encrypt): (Mode, ByteBuf, ByteBuf, bool),
) -> OpResult<u32> {
    let held = step.hold(STATE_BYTES)?;
    let cipher = Mutex::new(Cipher::new(mode, &key, &iv, encrypt)?);
    step.state::<Handles<Open>>().insert(Open { cipher, _held: held })
}

pub(super) fn associate(step: &Step, (id, data): (u32, ByteBuf)) -> OpResult<()> {
    let open = step.state::<Handles<Open>>().get(id)?;
    match &mut *open.cipher(&data)? {
        Cipher::Gcm(sealer, _) => sealer.associate(&data),
        Cipher::Chacha(sealer) => sealer.associate(&data),
        _ => Err(bad_state()),
    }
}

pub(super) fn update(step: &Step, (id, mut data): (u32, ByteBuf)) -> OpResult<ByteBuf> {
    step.state::<Handles<Open>>().get(id)?.cipher(&data)?.apply(&mut data)?;
    Ok(data)
}

/// Returns the tag, if the mode has one.
pub(super) fn close(step: &Step, (id,): (u32,)) -> OpResult<Option<ByteBuf>> {
    Ok(step.state::<Handles<Open>>().remove(id)?.cipher(&[])?.tag().map(ByteBuf::from))
}
