//! How a run that can be resumed keeps its progress.

use stepwell_runner::{Object, Rejection};

use crate::plan::Node;

/// Keeps progress. Each entry must be safe on disk when its call returns.
///
/// A `scope` names one document and the steps that share it. The flow's own is the empty text.
pub(crate) trait Checkpoint: Send + Sync {
    /// Whether an earlier process finished the step.
    fn is_finished(&self, scope: &str, node: &Node) -> bool;

    /// What earlier processes laid over the document of a scope other than the flow's own.
    fn keys(&self, scope: &str) -> Result<Object, Rejection>;

    /// A step that takes time is about to begin.
    fn starting(&self, scope: &str, node: &Node) -> Result<(), Rejection>;

    /// Keeps all of `finished`, or none of it.
    fn finished(&self, scope: &str, finished: Finished<'_>) -> Result<(), Rejection>;

    /// The step's end is known and reported, so the next run may take it up without being told to.
    fn failed(&self, scope: &str, node: &Node) -> Result<(), Rejection>;

    /// A cleanup step is about to begin, and may undo what finished steps set up.
    fn undoing(&self) -> Result<(), Rejection>;
}

/// The scope of the steps within `node`. With an empty `item`, it is what all such scopes begin
/// with.
pub(crate) fn inner_scope(outer: &str, node: &Node, item: &str) -> String {
    format!("{outer}/{}:{item}", node.index)
}

/// A step that need not run again, and what it changed.
pub(crate) struct Finished<'a> {
    pub node: &'a Node,
    /// Whether the steps within it have finished too.
    pub is_whole: bool,
    /// Whether it, or a step within it, was skipped.
    pub has_skipped: bool,
    /// What it laid over the document.
    pub keys: &'a Object,
    pub decisions: &'a [Decided],
}

/// What a `decide` step said, with secrets masked.
pub(crate) struct Decided {
    pub kind: String,
    pub subject: Option<String>,
    pub note: Option<String>,
}
