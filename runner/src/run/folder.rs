//! Makes and empties a script's private folder, off the runtime's threads.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use tokio::task::spawn_blocking;

use crate::scope::{Files, Scratch};
use crate::{FileContent, Rejection, Scrubber, codes};

pub(super) struct Folder {
    files: Arc<Files>,
    path: Arc<Path>,
    /// `None` once it has been handed over for removal.
    scratch: Option<Scratch>,
}

impl Folder {
    pub(super) async fn make(files: &Arc<Files>, project: &Arc<Path>) -> Result<Self, Rejection> {
        let (files, project) = (files.clone(), project.clone());
        let make = move || {
            let scratch = Scratch::new(&files, &project)?;
            Ok(Self { files, path: scratch.folder().clone(), scratch: Some(scratch) })
        };
        spawn_blocking(make).await.map_err(std::io::Error::other).flatten().map_err(|error| {
            Rejection::new(
                codes::IO_ERROR,
                format!("cannot make a folder for the request's files: {error}"),
            )
            .recovery("Give the server a temporary folder that it can write to, with TMPDIR.")
        })
    }

    pub(super) fn path(&self) -> &Arc<Path> {
        &self.path
    }

    /// Gives the files that were asked for, once the folder is gone.
    pub(super) async fn close(
        mut self,
        scrubber: Scrubber,
    ) -> Result<BTreeMap<String, FileContent>, Rejection> {
        let (files, path, scratch) = (self.files.clone(), self.path.clone(), self.scratch.take());
        let closed = spawn_blocking(move || {
            let found = files.collect(&path, &scrubber);
            drop(scratch);
            found
        });
        closed.await.unwrap_or_else(|_| {
            Err(Rejection::new(codes::INTERNAL_ERROR, "collecting the files failed"))
        })
    }
}

/// For a step whose future is dropped.
impl Drop for Folder {
    fn drop(&mut self) {
        if let (Some(scratch), Ok(runtime)) =
            (self.scratch.take(), tokio::runtime::Handle::try_current())
        {
            runtime.spawn_blocking(move || drop(scratch));
        }
    }
}
