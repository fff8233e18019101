//! Imports: finding a module as Node does, deciding whether the step may have it, and compiling it.

mod compile;
mod files;
mod load;
mod reach;
mod resolve;

pub(in crate::sandbox) use compile::CompiledModules;

use crate::sandbox::ops::Ops;

pub(super) fn register(ops: &mut Ops) {
    ops.future("module.entry", load::entry);
    ops.future("module.load", load::load);
    ops.future("module.source", load::source);
    ops.quick("module.resolve", resolve::resolve);
}
