//! Text encodings.

mod decoder;

use crate::sandbox::ops::Ops;

pub(super) fn register(ops: &mut Ops) {
    ops.linear("text.name", decoder::name);
    ops.linear("text.open", decoder::open);
    ops.linear("text.decode", decoder::decode);
}
