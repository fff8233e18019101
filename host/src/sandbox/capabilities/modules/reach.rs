//! Which files a step may import without a read grant. Every path here is absolute, with its links
//! resolved.

use std::path::{Component, Path, PathBuf};

use stepwell_runner::{Access, Script};

use crate::sandbox::calls::{Fault, Step};
use crate::sandbox::capabilities::fs::is_in_package;

const CODE_EXTENSIONS: [&str; 7] = ["js", "mjs", "cjs", "ts", "mts", "cts", "tsx"];

/// Whether the step may import this file: code under its roots, or anything in a package.
pub(super) fn is_importable(step: &Step, path: &Path) -> bool {
    let is_code =
        path.extension().is_some_and(|found| CODE_EXTENSIONS.iter().any(|known| found == *known));
    let confinement = &step.job.confinement;
    // Scripts may lie beside recorded flows, so code in `.stepwell/` can be imported, though never
    // read or written.
    let outside_state = || path.iter().filter(|part| *part != ".stepwell").collect::<PathBuf>();
    let is_protected = confinement.protected.covers(path)
        && (!is_code || confinement.protected.covers(&outside_state()));
    let is_importable = !is_protected
        && (is_code && is_under(&confinement.import_roots, path) || is_in_package(step, path));
    // What happens next depends on the step's grants, or teaches it of a linked package.
    if !is_importable && let Some(journal) = &step.journal {
        journal.ask_again();
    }
    is_importable
}

/// Whether the step may be told that a path does or does not exist.
pub(super) fn is_visible(step: &Step, path: &Path) -> bool {
    let confinement = &step.job.confinement;
    let is_granted = || is_under(&confinement.read, path) || is_under(&confinement.write, path);
    is_importable(step, path) || is_granted() && !confinement.protected.covers(path)
}

/// Whether the step may look for packages from this folder.
pub(super) fn is_base(step: &Step, folder: &Path) -> bool {
    let confinement = &step.job.confinement;
    folder.starts_with(&step.job.project)
        || [&confinement.import_roots, &confinement.read, &confinement.write]
            .iter()
            .any(|roots| is_under(roots, folder))
        || matches!(&step.job.script, Script::File(script) if script.parent() == Some(folder))
        || is_in_package(step, folder)
}

fn is_under(roots: &[PathBuf], path: &Path) -> bool {
    roots.iter().any(|root| path.starts_with(root))
}

/// A path from the guest, if it is absolute and has no `..` in it.
pub(super) fn plain(path: &str) -> Result<&Path, Fault> {
    const MAX_PATH: usize = 4096;
    if path.len() > MAX_PATH {
        return Err(Fault::type_error("ERR_INVALID_ARG_VALUE", "A module's path is too long"));
    }
    let path = Path::new(path);
    let is_plain =
        path.is_absolute() && !path.components().any(|part| part == Component::ParentDir);
    if is_plain {
        Ok(path)
    } else {
        Err(Fault::type_error("ERR_INVALID_ARG_VALUE", "A module's path must be absolute"))
    }
}

pub(super) fn denial(step: &Step, path: &Path) -> Fault {
    let grant =
        (!step.job.confinement.protected.covers(path)).then(|| Access::Read(path.to_owned()));
    Fault::denied(grant, format!("Access to import '{}' is denied", path.display()))
}
