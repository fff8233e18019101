//! URL parsing.

mod parts;

use crate::sandbox::calls::Effect::Pure;
use crate::sandbox::calls::Ops;

pub(in crate::sandbox) fn register(ops: &mut Ops) {
    ops.linear("url.parse", Pure, parts::parse);
    ops.linear("url.set", Pure, parts::set);
    ops.linear("url.domain", Pure, parts::domain);
}
