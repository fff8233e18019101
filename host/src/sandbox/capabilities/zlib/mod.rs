//! Compression.

use crate::sandbox::ops::Ops;

pub(super) fn register(_ops: &mut Ops) {}
