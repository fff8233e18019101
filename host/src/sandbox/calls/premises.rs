//! All that an instance learnt from the host while its imports were recorded, and whether it still
//! holds for a step.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::fault::{Fault, OpResult};
use super::step::Step;
use super::table::{Ops, Reply, encode};

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Premises {
    /// In the order in which they were first asked.
    pub(super) questions: Vec<Question>,
    pub(super) files: BTreeMap<String, Found>,
    /// The variables that were looked for, whether or not they were set.
    pub(super) variables: BTreeSet<String>,
    pub(super) lists_variables: bool,
    /// Roughly the bytes that all this takes.
    pub(crate) size: usize,
}

/// A host call, with a digest of its reply.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Question {
    pub(super) name: String,
    pub(super) args: ByteBuf,
    pub(super) reply: [u8; blake3::OUT_LEN],
}

/// What is at a path, as far as loading a module can tell.
#[derive(PartialEq, Serialize, Deserialize)]
pub(super) enum Found {
    Nothing,
    Folder,
    /// With where it leads in the end.
    Link(Option<OsString>),
    /// No write leaves a file's change time as it was.
    File {
        device: u64,
        inode: u64,
        size: u64,
        changed: (i64, i64),
    },
}

impl Found {
    pub(super) fn at_ambient(path: &Path) -> Self {
        match path.symlink_metadata() {
            Err(_) => Self::Nothing,
            Ok(found) if found.is_dir() => Self::Folder,
            Ok(found) if found.is_symlink() => Self::Link(path.canonicalize().ok().map(Into::into)),
            Ok(found) => Self::File {
                device: found.dev(),
                inode: found.ino(),
                size: found.size(),
                changed: (found.ctime(), found.ctime_nsec()),
            },
        }
    }

    pub(super) fn target(&self) -> Option<&OsStr> {
        if let Self::Link(target) = self { target.as_deref() } else { None }
    }

    /// Whether a further write would show. Within one tick of the file system's clock it would not.
    pub(super) fn has_settled(&self) -> bool {
        let Self::File { changed: (seconds, nanoseconds), .. } = *self else { return true };
        let tick =
            if nanoseconds == 0 { Duration::from_secs(2) } else { Duration::from_millis(20) };
        let changed =
            SystemTime::UNIX_EPOCH + Duration::new(seconds.max(0) as u64, nanoseconds as u32);
        changed.elapsed().is_ok_and(|age| age > tick)
    }
}

impl Premises {
    pub(crate) fn depend_on_variable(&self, name: &str) -> bool {
        self.lists_variables || self.variables.contains(name)
    }

    /// Looks at each file again, and reads none.
    pub(crate) async fn files_are_unchanged(&self) -> bool {
        for (path, found) in &self.files {
            if Found::at_ambient(Path::new(path)) != *found {
                return false;
            }
            tokio::task::consume_budget().await;
        }
        true
    }

    /// Asks each question again, under this step's grants. It stops at the first difference, so it
    /// makes no call that the step would not have made itself.
    pub(crate) async fn replies_are_the_same(&self, ops: &Ops, step: &Arc<Step>) -> bool {
        for question in &self.questions {
            let reply = Reply::resolve(ops.dispatch(step, &question.name, &question.args)).await;
            if digest(&reply) != Some(question.reply) {
                return false;
            }
            tokio::task::consume_budget().await;
        }
        true
    }
}

/// A denial has no digest, since the host remembers it for the step that met it.
pub(super) fn digest(reply: &OpResult<Vec<u8>>) -> Option<[u8; blake3::OUT_LEN]> {
    match reply {
        Ok(bytes) => Some(blake3::hash(bytes).into()),
        Err(Fault::Throw(exception)) if exception.blame.is_none() => {
            Some(blake3::derive_key("exception", &encode(exception).ok()?))
        }
        Err(_) => None,
    }
}
