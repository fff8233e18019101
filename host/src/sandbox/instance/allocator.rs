//! The guest's code and one image, ready to be instantiated together.

use std::sync::Arc;

use wasmtime::{Engine, Extern, ExternType, Instance, Linker, Module, Result, Store, format_err};

use super::epoch::Ticker;
use super::guest::Guest;
use super::image::{MEMORY, PAGE};
use super::imports;

/// One way to get an instance.
pub(crate) struct Allocator {
    code: Arc<Code>,
    image: Module,
    /// How much larger the image is than the snapshot. That counts against a step, as it would have
    /// if the step had grown by it.
    pub(super) growth: usize,
}

struct Code {
    module: Module,
    linker: Linker<Guest>,
    ticker: Ticker,
}

impl Allocator {
    pub(crate) fn new(module: Module, snapshot: Module) -> Result<Self> {
        let engine = module.engine().clone();
        let code = Code { module, linker: imports::linker(&engine)?, ticker: Ticker::new(engine) };
        Ok(Self { code: Arc::new(code), image: snapshot, growth: 0 })
    }

    /// The same code, with the image of an instance that this allocator's image grew into.
    pub(crate) fn with_image(&self, image: Module) -> Self {
        let growth = self.growth + memory_size(&image).saturating_sub(memory_size(&self.image));
        Self { code: self.code.clone(), image, growth }
    }

    pub(crate) fn engine(&self) -> &Engine {
        self.image.engine()
    }

    pub(super) fn ticker(&self) -> &Ticker {
        &self.code.ticker
    }

    pub(super) async fn instantiate(&self, store: &mut Store<Guest>) -> Result<Instance> {
        let Code { module, linker, .. } = &*self.code;
        let image = Instance::new_async(&mut *store, &self.image, &[]).await?;
        let memory = image.get_memory(&mut *store, MEMORY);
        store.data_mut().memory = memory;
        let imports = module.imports().map(|import| match import.name() {
            MEMORY => memory.map(Extern::from).ok_or_else(|| format_err!("the image is empty")),
            name => linker.get(&mut *store, import.module(), name),
        });
        let imports = imports.collect::<Result<Vec<_>>>()?;
        Instance::new_async(store, module, &imports).await
    }
}

fn memory_size(image: &Module) -> usize {
    match image.get_export(MEMORY) {
        Some(ExternType::Memory(memory)) => memory.minimum() as usize * PAGE,
        _ => 0,
    }
}
