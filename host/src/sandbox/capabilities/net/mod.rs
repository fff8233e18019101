//! HTTP requests, under `allow.net`.

use crate::sandbox::ops::Ops;

pub(super) fn register(_ops: &mut Ops) {}
