//! The packages that a step may import. It may read their files too, since a package keeps its data
//! beside its code. Every path here is absolute, with its links resolved.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use stepwell_runner::Script;

use crate::sandbox::calls::Step;

const NODE_MODULES: &str = "node_modules";

/// The folders of packages that Node's lookup found by way of a link.
#[derive(Default)]
struct Linked(Mutex<Vec<PathBuf>>);

fn is_under(roots: &[PathBuf], path: &Path) -> bool {
    roots.iter().any(|root| path.starts_with(root))
}

/// Whether a path is a package or lies in one. Tools keep caches beside the packages, in folders
/// such as `.cache`.
pub(super) fn is_package_data(step: &Step, path: &Path) -> bool {
    let package = path
        .ancestors()
        .find(|folder| folder.parent().is_some_and(|above| above.ends_with(NODE_MODULES)));
    let is_cache =
        package.and_then(Path::file_name).is_some_and(|name| name.as_bytes().starts_with(b"."));
    !is_cache && !path.ends_with(NODE_MODULES) && is_in_package(step, path)
}

pub(in crate::sandbox) fn is_in_package(step: &Step, path: &Path) -> bool {
    let job = &step.job;
    let is_looked_in = |owner: &Path| {
        job.project.starts_with(owner)
            || matches!(&job.script, Script::File(script) if script.starts_with(owner))
            || is_under(&job.confinement.import_roots, owner)
    };
    path.ancestors()
        .any(|folder| folder.ends_with(NODE_MODULES) && folder.parent().is_some_and(is_looked_in))
        || is_under(&step.state::<Linked>().0.lock().unwrap_or_else(PoisonError::into_inner), path)
}

/// Admits the package that a link in `node_modules` leads to, as workspaces and pnpm make them. A
/// link is followed only into a `node_modules` or to a package of that very name, so that it is not
/// a way to import any other folder.
pub(in crate::sandbox) fn admit_linked(
    step: &Step,
    base: &Path,
    name: &str,
    manifest_name: Option<&str>,
) {
    let Some(root) = base
        .ancestors()
        .find_map(|folder| folder.join(NODE_MODULES).join(name).canonicalize().ok())
    else {
        return;
    };
    let is_package = manifest_name == Some(name) || root.iter().any(|part| part == NODE_MODULES);
    if is_package && !step.job.project.starts_with(&root) {
        let linked = step.state::<Linked>();
        let mut linked = linked.0.lock().unwrap_or_else(PoisonError::into_inner);
        if !linked.contains(&root) {
            linked.push(root);
        }
    }
}
