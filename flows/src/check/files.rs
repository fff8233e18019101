//! Finds and reads the files that a flow names.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use stepwell_runner::yaml::{self, Node};
use stepwell_runner::{Code, Rejection, Runner, codes, did_you_mean, echo};

use super::letter_case::{Listings, Spelling};
use crate::model::FlowFile;
use crate::place::{Origin, relative};
use crate::{find, parse};

/// A flow file. Its tree is kept while it is checked, to find the line of any field that a later
/// check refuses.
#[derive(Clone)]
pub(super) struct Loaded {
    pub origin: Origin,
    pub tree: Option<Node>,
    pub file: Arc<FlowFile>,
}

impl Loaded {
    pub fn parse(resolved: &Path, text: &str, project: &Path) -> Result<Self, Rejection> {
        let origin = Origin(Some(resolved.into()));
        match yaml::parse(text).and_then(|tree| Ok((parse::flow_file(&tree)?, tree))) {
            Ok((file, tree)) => Ok(Self { origin, tree: Some(tree), file: Arc::new(file) }),
            Err(rejection) => Err(origin.mark(rejection, project)),
        }
    }

    /// Where its relative paths start.
    pub fn folder<'a>(&'a self, project: &'a Path) -> &'a Path {
        self.origin.0.as_deref().and_then(Path::parent).unwrap_or(project)
    }

    /// Adds the file, and the line of the rejection's field, unless it already lies in a nested
    /// file.
    pub fn mark(&self, mut rejection: Rejection, project: &Path) -> Rejection {
        if rejection.detail.file.is_none() && rejection.detail.line.is_none() {
            let at = self
                .tree
                .as_ref()
                .zip(rejection.detail.field.as_deref())
                .and_then(|(tree, field)| tree.locate(field));
            rejection = rejection.at(at);
        }
        self.origin.mark(rejection, project)
    }
}

pub(super) fn read_flow(runner: &Runner, path: &Path) -> Result<Loaded, Rejection> {
    let resolved = runner.check_root(path)?;
    let shown = relative(runner.project(), path).to_string_lossy();
    // A complaint about a file's syntax quotes it, so a stranger may name only files that are meant
    // to be flows.
    let is_private = !find::is_yaml(&resolved) || runner.protected().paths.contains(&resolved);
    if is_private && !runner.policy().is_local() {
        let message = format!(
            "`{}` is not a flow: under this policy, a flow is a .yaml or .yml file",
            echo(&shown)
        );
        return Err(Rejection::new(codes::FLOW_NOT_FOUND, message).given(shown));
    }
    if !resolved.is_file() {
        return Err(Rejection::new(
            codes::FLOW_NOT_FOUND,
            format!("`{}` is not a file", echo(&shown)),
        )
        .given(shown));
    }
    let text = yaml::read_text(&resolved).map_err(|error| {
        let message = format!("cannot read `{}`: {error}", echo(&shown));
        let rejection = match error.kind() {
            std::io::ErrorKind::FileTooLarge => {
                Rejection::new(codes::YAML_TOO_LARGE, message).max(yaml::MAX_BYTES as u64)
            }
            std::io::ErrorKind::InvalidData => {
                Rejection::new(codes::YAML_INVALID, message).recovery("Save it as UTF-8.")
            }
            _ => Rejection::new(codes::IO_ERROR, message),
        };
        Origin(Some(resolved.as_path().into())).mark(rejection, runner.project())
    })?;
    Loaded::parse(&resolved, &text, runner.project())
}

/// The first of `candidates` that is a file with exactly that spelling. Each starts from `folder`.
pub(super) fn locate(
    runner: &Runner,
    listings: &mut Listings,
    folder: &Path,
    candidates: &[PathBuf],
    not_found: &'static Code,
) -> Result<PathBuf, Rejection> {
    let project = runner.project();
    let mut other_case = None;
    for written in candidates {
        runner.check_root(&folder.join(written))?;
        // The project's own path was not written in the flow, and listing each folder above it
        // would be wasted.
        let (base, rest) =
            written.strip_prefix(project).map_or((folder, &**written), |rest| (project, rest));
        match listings.spelling(base, rest) {
            Spelling::Exact => return Ok(base.join(rest)),
            Spelling::Otherwise(actual) if runner.check_root(&base.join(&actual)).is_ok() => {
                other_case.get_or_insert((rest, actual));
            }
            Spelling::Otherwise(_) | Spelling::Absent => {}
        }
    }
    if let Some((written, actual)) = other_case {
        let (written, actual) = (written.to_string_lossy(), actual.to_string_lossy());
        let message = format!(
            "`{}` is spelled `{}` on disk, and letter case must match",
            echo(&written),
            echo(&actual)
        );
        return Err(Rejection::new(codes::PATH_CASE_MISMATCH, message).among(&written, &[actual]));
    }
    Err(absent(runner, listings, folder, &candidates[0], not_found))
}

fn absent(
    runner: &Runner,
    listings: &mut Listings,
    folder: &Path,
    written: &Path,
    code: &'static Code,
) -> Rejection {
    let (project, path) = (runner.project(), folder.join(written));
    let is_file = |path: &Path| runner.check_root(path).is_ok() && path.is_file();
    let name = written.file_name().unwrap_or_default().to_string_lossy();
    let hint = if path.exists() {
        "is not a file".to_owned()
    } else if is_file(&project.join(written)) {
        "does not exist beside the flow; a path is relative to the flow's file, not to the project"
            .to_owned()
    } else if let Some(near) = did_you_mean(&name, listings.siblings(&path))
        .filter(|near| is_file(&path.with_file_name(near)))
    {
        format!(
            "does not exist; did you mean `{}`?",
            echo(&written.with_file_name(near).to_string_lossy())
        )
    } else if written.to_string_lossy().contains('\\') {
        "does not exist; separate folders with `/` on every OS".to_owned()
    } else {
        "does not exist".to_owned()
    };
    let shown = relative(project, written).to_string_lossy();
    Rejection::new(code, format!("`{}` {hint}", echo(&shown))).given(shown)
}
