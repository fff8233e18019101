//! A compiled guest, ready to be instantiated from the snapshot or from one image.

use std::sync::Arc;

use wasmtime::{
    Engine, Extern, ExternType, Instance, InstancePre, Linker, Module, Result, Store, format_err,
};

use super::epoch::Ticker;
use super::guest::Guest;
use super::image::{MEMORY, PAGE};
use super::imports;

/// One way to get an instance.
pub(crate) struct Allocator {
    shared: Arc<Shared>,
    /// Without one, an instance starts from the snapshot.
    image: Option<Module>,
    /// How much larger the image is than the snapshot. That counts against a step, as it would have
    /// if the step had grown by it.
    pub(super) growth: usize,
}

struct Shared {
    snapshot: InstancePre<Guest>,
    code: Module,
    linker: Linker<Guest>,
    ticker: Ticker,
}

impl Allocator {
    pub(crate) fn new(code: Module, snapshot: &Module) -> Result<Self> {
        let (linker, ticker) =
            (imports::linker(code.engine())?, Ticker::new(code.engine().clone()));
        let shared = Shared { snapshot: linker.instantiate_pre(snapshot)?, code, linker, ticker };
        Ok(Self { shared: Arc::new(shared), image: None, growth: 0 })
    }

    pub(crate) fn with_image(&self, image: Module) -> Self {
        let growth = memory_size(&image).saturating_sub(memory_size(self.shared.snapshot.module()));
        Self { shared: self.shared.clone(), image: Some(image), growth }
    }

    pub(crate) fn engine(&self) -> &Engine {
        self.shared.code.engine()
    }

    pub(super) fn ticker(&self) -> &Ticker {
        &self.shared.ticker
    }

    pub(super) async fn instantiate(&self, store: &mut Store<Guest>) -> Result<Instance> {
        let instance = match &self.image {
            Some(image) => Box::pin(self.link(image, store)).await?,
            None => self.shared.snapshot.instantiate_async(&mut *store).await?,
        };
        store.data_mut().memory = instance.get_memory(&mut *store, MEMORY);
        Ok(instance)
    }

    async fn link(&self, image: &Module, store: &mut Store<Guest>) -> Result<Instance> {
        let Shared { code, linker, .. } = &*self.shared;
        let image = Instance::new_async(&mut *store, image, &[]).await?;
        let memory = image.get_memory(&mut *store, MEMORY);
        let imports = code.imports().map(|import| match import.name() {
            MEMORY => memory.map(Extern::from).ok_or_else(|| format_err!("the image is empty")),
            name => linker.get(&mut *store, import.module(), name),
        });
        let imports = imports.collect::<Result<Vec<_>>>()?;
        Instance::new_async(store, code, &imports).await
    }
}

fn memory_size(module: &Module) -> usize {
    match module.get_export(MEMORY) {
        Some(ExternType::Memory(memory)) => memory.minimum() as usize * PAGE,
        _ => 0,
    }
}
