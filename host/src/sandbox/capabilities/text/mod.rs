//! Text encodings.

mod decoder;

use crate::sandbox::calls::Effect::{Acts, Pure};
use crate::sandbox::calls::Ops;

pub(super) fn register(ops: &mut Ops) {
    ops.linear("text.name", Pure, decoder::name);
    ops.linear("text.open", Acts, decoder::open);
    ops.linear("text.decode", Acts, decoder::decode);
}
