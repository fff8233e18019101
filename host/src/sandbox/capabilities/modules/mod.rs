//! Imports: finding a module as Node does, deciding whether the step may have it, and compiling it.

mod compile;
mod load;
mod reach;
mod resolve;

pub(in crate::sandbox) use compile::{
    Compiled, Compiler, Format, Loader, dialect_of, syntax_error, to_javascript,
};

use crate::sandbox::calls::Effect::{Acts, Loads};
use crate::sandbox::calls::Ops;

pub(super) fn register(ops: &mut Ops) {
    ops.future("module.entry", Acts, load::entry);
    ops.future("module.load", Loads, load::load);
    ops.future("module.source", Acts, load::source);
    ops.quick("module.resolve", Loads, resolve::resolve);
}
