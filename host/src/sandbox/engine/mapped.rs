//! A compiled module that lies in a file, so that all its instances share its pages.

use std::fs::File;
use std::io::Write;

use wasmtime::{Engine, Module, Result};

use super::cache::Cache;

pub(super) struct Mapped {
    pub(super) module: Module,
    file: File,
}

impl Mapped {
    pub(super) fn find(engine: &Engine, cache: &Cache, name: &str) -> Option<Self> {
        let file = cache.open_to_map(name)?;
        // SAFETY: the cache has checked that no other user could have written this, and that it is
        // what `compile` gave it. It replaces files only by renaming.
        let module = unsafe { Module::deserialize_open_file(engine, file.try_clone().ok()?) };
        Some(Self { module: module.ok()?, file })
    }

    /// It blocks. `store` may put the compiled module in the cache.
    pub(super) fn compile(engine: &Engine, wasm: &[u8], store: impl FnOnce(&[u8])) -> Result<Self> {
        let bytes = engine.precompile_module(wasm)?;
        store(&bytes);
        let mut file = crate::platform::nameless_file()?;
        file.write_all(&bytes)?;
        // SAFETY: the bytes come straight from wasmtime, and no other process can find the file.
        let module = unsafe { Module::deserialize_open_file(engine, file.try_clone()?)? };
        Ok(Self { module, file })
    }

    /// The bytes that it takes.
    pub(super) fn size(&self) -> usize {
        let range = self.module.image_range();
        range.end.addr() - range.start.addr()
    }

    /// The same module for another engine.
    pub(super) fn load_into(&self, engine: &Engine) -> Result<Module> {
        // SAFETY: this file has been loaded before.
        unsafe { Module::deserialize_open_file(engine, self.file.try_clone()?) }
    }
}
