//! Randomness, all of it from the operating system.

use rsa::rand_core::{TryCryptoRng, TryRng};
use serde_bytes::ByteBuf;

use super::errors::failed;
use crate::sandbox::calls::{OpResult, Step};

const MAX_BYTES: usize = 64 << 10;

pub(super) fn bytes(_: &Step, (length,): (usize,)) -> OpResult<ByteBuf> {
    if length > MAX_BYTES {
        return Err(failed());
    }
    let mut bytes = vec![0; length];
    getrandom::fill(&mut bytes).map_err(|_| failed())?;
    Ok(bytes.into())
}

pub(super) fn array<const N: usize>() -> OpResult<[u8; N]> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map_err(|_| failed())?;
    Ok(bytes)
}

/// Runs dry when the step ends.
pub(super) struct StepRng<'a>(pub(super) &'a Step);

impl TryRng for StepRng<'_> {
    type Error = getrandom::Error;

    fn try_next_u32(&mut self) -> Result<u32, Self::Error> {
        self.try_next_u64().map(|value| value as u32)
    }

    fn try_next_u64(&mut self) -> Result<u64, Self::Error> {
        let mut bytes = [0; 8];
        self.try_fill_bytes(&mut bytes).map(|()| u64::from_le_bytes(bytes))
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Self::Error> {
        self.0.check_stop().map_err(|_| getrandom::Error::UNEXPECTED)?;
        getrandom::fill(bytes)
    }
}

impl TryCryptoRng for StepRng<'_> {}
