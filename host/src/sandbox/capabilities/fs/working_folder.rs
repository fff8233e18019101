//! Where a script's relative paths start, once it has called `process.chdir`.
//!
//! It is only text that is put before a path, so the whole is admitted as any absolute path is.

use std::borrow::Cow;
use std::sync::{Mutex, PoisonError};

use serde_bytes::ByteBuf;

use super::place::MAX_PATH_BYTES;
use crate::sandbox::calls::{Fault, OpResult, Step};

#[derive(Default)]
struct WorkingFolder(Mutex<Option<ByteBuf>>);

pub(super) fn set(step: &Step, (folder,): (ByteBuf,)) -> OpResult<()> {
    if folder.len() > MAX_PATH_BYTES {
        return Err(Fault::error("ENAMETOOLONG", "ENAMETOOLONG: name too long, chdir"));
    }
    *step.state::<WorkingFolder>().0.lock().unwrap_or_else(PoisonError::into_inner) = Some(folder);
    Ok(())
}

/// The path as it reads from the project's folder.
pub(super) fn seen_from_project<'a>(step: &Step, path: &'a [u8]) -> Cow<'a, [u8]> {
    match &*step.state::<WorkingFolder>().0.lock().unwrap_or_else(PoisonError::into_inner) {
        Some(folder) if !path.starts_with(b"/") => [folder.as_slice(), b"/", path].concat().into(),
        _ => path.into(),
    }
}
