//! scrypt, by RFC 7914. The loops are ours so that they stop with the step, which the `scrypt`
//! crate cannot.

use salsa20::SalsaCore;
use salsa20::cipher::StreamCipherCore;
use salsa20::cipher::consts::U4;
use serde_bytes::ByteBuf;

use super::kdf::stretch;
use crate::sandbox::calls::{Fault, OpResult, Step};

type Block = [u8; 64];

pub(super) fn derive(
    step: &Step,
    args: (ByteBuf, ByteBuf, u8, u16, u16, usize),
) -> OpResult<ByteBuf> {
    let (password, salt, log_n, r, p, length) = args;
    if !(1..32).contains(&log_n) || r == 0 || p == 0 {
        return Err(Fault::range_error(
            "ERR_CRYPTO_INVALID_SCRYPT_PARAMS",
            "Invalid scrypt params",
        ));
    }
    let (n, lanes, lane_blocks) = (1_usize << log_n, usize::from(p), 2 * usize::from(r));
    let lane_bytes = lane_blocks * size_of::<Block>();
    let _held = step.hold((lane_bytes * (n + lanes + 1)).saturating_add(length))?;
    let mut state = stretch(step, "sha256", &password, &salt, 1, lanes * lane_bytes)?;
    let mut table = Vec::with_capacity(n * lane_blocks);
    for lane in state.as_chunks_mut().0.chunks_mut(lane_blocks) {
        mix_lane(step, lane, n, &mut table)?;
    }
    stretch(step, "sha256", &password, &state, 1, length).map(ByteBuf::from)
}

/// The RFC's scryptROMix.
fn mix_lane(step: &Step, lane: &mut [Block], n: usize, table: &mut Vec<Block>) -> OpResult<()> {
    let size = lane.len();
    table.clear();
    for row in 0..n {
        step.check_stop()?;
        table.extend_from_slice(lane);
        mix_blocks(&table[row * size..], lane);
    }
    let mut mixed = lane.to_vec();
    for _ in 0..n {
        step.check_stop()?;
        let row = words_of(&lane[size - 1])[0] as usize % n;
        for ((into, own), earlier) in mixed.iter_mut().zip(&*lane).zip(&table[row * size..]) {
            *into = xor(own, earlier);
        }
        mix_blocks(&mixed, lane);
    }
    Ok(())
}

/// The RFC's scryptBlockMix.
fn mix_blocks(input: &[Block], output: &mut [Block]) {
    let mut link = input[input.len() - 1];
    for (index, block) in input.iter().enumerate() {
        SalsaCore::<U4>::from_raw_state(words_of(&xor(&link, block)))
            .write_keystream_block((&mut link).into());
        output[index / 2 + index % 2 * (input.len() / 2)] = link;
    }
}

fn xor(left: &Block, right: &Block) -> Block {
    std::array::from_fn(|index| left[index] ^ right[index])
}

fn words_of(block: &Block) -> [u32; 16] {
    let words = block.as_chunks().0;
    std::array::from_fn(|index| u32::from_le_bytes(words[index]))
}
