//! A compiled guest, linked and ready to be instantiated.

use wasmtime::{InstancePre, Module, Result};

use super::epoch::Ticker;
use super::guest::Guest;
use super::imports;

/// One way to get an instance.
pub(crate) struct Allocator {
    pub(super) guest: InstancePre<Guest>,
    pub(super) ticker: Ticker,
}

impl Allocator {
    pub(crate) fn new(module: &Module) -> Result<Self> {
        Ok(Self {
            guest: imports::linker(module.engine())?.instantiate_pre(module)?,
            ticker: Ticker::new(module.engine().clone()),
        })
    }
}
