//! URL parsing.

mod parts;

use crate::sandbox::ops::Ops;

pub(super) fn register(ops: &mut Ops) {
    ops.linear("url.parse", parts::parse);
    ops.linear("url.set", parts::set);
    ops.linear("url.domain", parts::domain);
}
