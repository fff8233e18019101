//! URL parsing.

mod parts;

use crate::sandbox::calls::Effect::Pure;
use crate::sandbox::calls::Ops;

pub(in crate::sandbox) fn register(ops: &mut Ops) {
    ops.steep("url.parse", Pure, parts::parse);
    ops.steep("url.set", Pure, parts::set);
    ops.steep("url.domain", Pure, parts::domain);
}
