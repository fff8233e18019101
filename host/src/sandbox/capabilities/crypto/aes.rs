//! AES of any key size as one type, so that each mode is compiled once.

use aes::cipher::consts::{U16, U64};
use aes::cipher::{
    BlockCipherDecBackend, BlockCipherDecClosure, BlockCipherDecrypt, BlockCipherEncBackend,
    BlockCipherEncClosure, BlockCipherEncrypt, BlockSizeUser, InOut, InOutBuf, KeyInit, ParBlocks,
    ParBlocksSizeUser, common::InnerInit,
};
use aes::{Aes128, Aes192, Aes256, Block};
use aes_kw::AesKw;
use serde_bytes::ByteBuf;

use super::errors::{bad_state, key_length};
use crate::sandbox::calls::{OpResult, Step};

trait Keyed: Send {
    fn seal(&self, blocks: InOutBuf<'_, '_, Block>);
    fn open(&self, blocks: InOutBuf<'_, '_, Block>);
}

impl<C: BlockCipherEncrypt<BlockSize = U16> + BlockCipherDecrypt + Send> Keyed for C {
    fn seal(&self, blocks: InOutBuf<'_, '_, Block>) {
        self.encrypt_blocks_inout(blocks);
    }

    fn open(&self, blocks: InOutBuf<'_, '_, Block>) {
        self.decrypt_blocks_inout(blocks);
    }
}

pub(super) struct Aes(Box<dyn Keyed>);

impl Aes {
    pub(super) fn new(key: &[u8]) -> OpResult<Self> {
        let keyed: Box<dyn Keyed> = match key.len() {
            16 => Box::new(Aes128::new_from_slice(key).map_err(|_| key_length())?),
            24 => Box::new(Aes192::new_from_slice(key).map_err(|_| key_length())?),
            _ => Box::new(Aes256::new_from_slice(key).map_err(|_| key_length())?),
        };
        Ok(Self(keyed))
    }
}

impl BlockSizeUser for Aes {
    type BlockSize = U16;
}

impl ParBlocksSizeUser for Aes {
    type ParBlocksSize = U64;
}

impl BlockCipherEncBackend for Aes {
    fn encrypt_block(&self, block: InOut<'_, '_, Block>) {
        self.0.seal(InOutBuf::from_mut(block.into_out_with_copied_in()));
    }

    fn encrypt_par_blocks(&self, blocks: InOut<'_, '_, ParBlocks<Self>>) {
        self.0.seal(blocks.into_buf());
    }
}

impl BlockCipherDecBackend for Aes {
    fn decrypt_block(&self, block: InOut<'_, '_, Block>) {
        self.0.open(InOutBuf::from_mut(block.into_out_with_copied_in()));
    }

    fn decrypt_par_blocks(&self, blocks: InOut<'_, '_, ParBlocks<Self>>) {
        self.0.open(blocks.into_buf());
    }
}

impl BlockCipherEncrypt for Aes {
    fn encrypt_with_backend(&self, work: impl BlockCipherEncClosure<BlockSize = U16>) {
        work.call(self);
    }
}

impl BlockCipherDecrypt for Aes {
    fn decrypt_with_backend(&self, work: impl BlockCipherDecClosure<BlockSize = U16>) {
        work.call(self);
    }
}

/// RFC 3394 key wrap, with its default initial value.
pub(super) fn wrap(_: &Step, (key, data, wrapping): (ByteBuf, ByteBuf, bool)) -> OpResult<ByteBuf> {
    const CHECK_BYTES: usize = 8;
    const MAX_BYTES: usize = 16 << 10;
    if !(if wrapping { 16 } else { 16 + CHECK_BYTES }..=MAX_BYTES).contains(&data.len()) {
        return Err(bad_state());
    }
    let wrapper = AesKw::inner_init(Aes::new(&key)?);
    let mut room = vec![0; data.len() + CHECK_BYTES];
    let result = if wrapping {
        wrapper.wrap_key(&data, &mut room)
    } else {
        wrapper.unwrap_key(&data, &mut room)
    };
    result.map(|bytes| bytes.to_vec().into()).map_err(|_| bad_state())
}
