//! The guest as two modules: its code, and an *image*, which holds nothing but a memory.
//!
//! Between tasks an instance has no other state. So the code is compiled once for all warm starts,
//! and wasmtime maps and resets each image as it would any module's data. The snapshot alone is
//! joined with the code again, since linking two modules would add a tenth to a trivial step.

use stepwell_guest_shims::ENGINE_WASM;
use wasm_encoder::{
    ConstExpr, DataSection, EntityType, ExportKind, ExportSection, ImportSection, MemorySection,
    MemoryType, Module, RawSection,
};
use wasmparser::{Parser, Payload, TypeRef};
use wasmtime::{Result, bail};

/// The name under which an image exports its memory, and the code imports it.
pub(super) const MEMORY: &str = "memory";
pub(super) const PAGE: usize = 64 << 10;

/// The WebAssembly of the engine with no memory of its own. It imports one, after all else.
pub(crate) fn code() -> Result<Vec<u8>> {
    let mut code = Module::new();
    for payload in Parser::new(0).parse_all(ENGINE_WASM) {
        match payload? {
            Payload::ImportSection(section) => {
                let mut imports = ImportSection::new();
                for import in section.into_imports() {
                    let import = import?;
                    let TypeRef::Func(index) = import.ty else {
                        bail!("the engine imports {}, which is no function", import.name);
                    };
                    imports.import(import.module, import.name, EntityType::Function(index));
                }
                code.section(imports.import(super::imports::MODULE, MEMORY, memory_of(0)));
            }
            Payload::GlobalSection(globals) if globals.count() > 1 => {
                bail!("the engine has a global besides its stack pointer, which no image holds");
            }
            Payload::MemorySection(_)
            | Payload::DataCountSection { .. }
            | Payload::DataSection(_) => {}
            other => {
                if let Some((id, range)) = other.as_section() {
                    code.section(&RawSection { id, data: &ENGINE_WASM[range] });
                }
            }
        }
    }
    Ok(code.finish())
}

/// The image of an engine that has never run.
pub(super) fn blank() -> Result<Vec<u8>> {
    let mut image = Module::new();
    for payload in Parser::new(0).parse_all(ENGINE_WASM) {
        let payload = payload?;
        let Some((id, range)) = payload.as_section() else { continue };
        let section = RawSection { id, data: &ENGINE_WASM[range] };
        match payload {
            Payload::MemorySection(_) => _ = image.section(&section).section(&exports()),
            Payload::DataSection(_) => _ = image.section(&section),
            _ => {}
        }
    }
    Ok(image.finish())
}

/// The image of an instance's whole memory. Wasmtime leaves out the zeros at either end.
pub(super) fn of(memory: &[u8]) -> Vec<u8> {
    let mut image = Module::new();
    image.section(MemorySection::new().memory(memory_of(memory.len())));
    image.section(&exports());
    image.section(&data_of(memory));
    image.finish()
}

/// The engine with this as its own memory.
pub(super) fn joined_with_code(memory: &[u8]) -> Result<Vec<u8>> {
    let mut guest = Module::new();
    for payload in Parser::new(0).parse_all(ENGINE_WASM) {
        let payload = payload?;
        let Some((id, range)) = payload.as_section() else { continue };
        match payload {
            Payload::MemorySection(_) => {
                guest.section(MemorySection::new().memory(memory_of(memory.len())));
            }
            Payload::DataCountSection { .. } => {}
            Payload::DataSection(_) => _ = guest.section(&data_of(memory)),
            _ => _ = guest.section(&RawSection { id, data: &ENGINE_WASM[range] }),
        }
    }
    Ok(guest.finish())
}

fn data_of(memory: &[u8]) -> DataSection {
    let mut data = DataSection::new();
    data.active(0, &ConstExpr::i32_const(0), memory.iter().copied());
    data
}

fn memory_of(bytes: usize) -> MemoryType {
    let minimum = (bytes / PAGE) as u64;
    MemoryType { minimum, maximum: None, memory64: false, shared: false, page_size_log2: None }
}

fn exports() -> ExportSection {
    let mut exports = ExportSection::new();
    exports.export(MEMORY, ExportKind::Memory, 0);
    exports
}
