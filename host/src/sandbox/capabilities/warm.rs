//! What a guest says about warm starts, which `engine/warm/` acts on.

use std::sync::OnceLock;

use crate::sandbox::calls::Effect::{Acts, Loads};
use crate::sandbox::calls::{NoArgs, Ops, Step};

/// A script with more imports than this, or longer ones, starts from nothing.
const MAX_IMPORTS: usize = 256;
const MAX_SPECIFIER: usize = 1024;

/// A specifier, and its `type` attribute.
pub(in crate::sandbox) type Import = (String, Option<String>);

/// The imports of a step's script, in order; or those that a recording is to load.
#[derive(Default)]
pub(in crate::sandbox) struct Imports(pub(in crate::sandbox) OnceLock<Vec<Import>>);

pub(super) fn register(ops: &mut Ops) {
    ops.quick("warm.offer", Acts, |step: &Step, (imports,): (Vec<Import>,)| {
        let is_short = |(specifier, kind): &Import| {
            specifier.len() + kind.as_ref().map_or(0, String::len) <= MAX_SPECIFIER
        };
        Ok(imports.len() <= MAX_IMPORTS
            && imports.iter().all(is_short)
            && step.state::<Imports>().0.set(imports).is_ok())
    });
    ops.quick("warm.imports", Loads, |step, _: NoArgs| {
        Ok(step.state::<Imports>().0.get().cloned().unwrap_or_default())
    });
    ops.quick("warm.moved", Loads, |step, _: NoArgs| {
        if let Some(journal) = &step.journal {
            journal.note_move();
        }
        Ok(())
    });
}
