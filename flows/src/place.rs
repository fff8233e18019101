//! Where a part of a flow was written, for the rejections that point at it.

use std::path::Path;
use std::sync::Arc;

use stepwell_runner::Rejection;
use stepwell_runner::yaml::{Field, Position};

/// Where something stands in its file.
#[derive(Clone, Debug)]
pub(crate) struct Place {
    pub field: Box<str>,
    pub at: Option<Position>,
}

impl Place {
    pub fn of(field: &Field<'_>) -> Self {
        Self { field: field.path().into(), at: field.position() }
    }

    pub fn mark(&self, rejection: Rejection) -> Rejection {
        rejection.within(&self.field).at(self.at)
    }
}

/// The file that a step was written in. A step that was made in code has none.
#[derive(Clone, Default)]
pub(crate) struct Origin(pub Option<Arc<Path>>);

impl Origin {
    /// Names this file in a rejection that names none yet.
    pub fn mark(&self, rejection: Rejection, project: &Path) -> Rejection {
        let Some(path) = self.0.as_deref().filter(|_| rejection.detail.file.is_none()) else {
            return rejection;
        };
        let mut rejection = rejection.file(relative(project, path));
        rejection.detail.path = Some(path.to_owned());
        rejection
    }
}

pub(crate) fn relative<'a>(project: &Path, path: &'a Path) -> &'a Path {
    path.strip_prefix(project).unwrap_or(path)
}
