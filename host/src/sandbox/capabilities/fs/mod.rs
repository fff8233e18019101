//! Files, under `allow.read` and `allow.write`.

use crate::sandbox::ops::Ops;

pub(super) fn register(_ops: &mut Ops) {}
