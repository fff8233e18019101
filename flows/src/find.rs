//! From what a person typed to flow files.

use std::io;
use std::path::{Component, Path, PathBuf};

use stepwell_runner::{Rejection, codes, did_you_mean, echo};

/// Where flows that are called by name lie, relative to the project.
pub const NAMED_FLOWS: &str = ".stepwell/flows";

/// The flows that a path, a name or a folder stands for. A relative path starts from `base`.
///
/// A folder stands for the `.yaml` and `.yml` files that lie directly in it, in name order. Those
/// in its subfolders are left for `run` steps. Where a flow and a folder share a name, the folder
/// needs a trailing `/`.
pub fn find(project: &Path, base: &Path, given: &Path) -> Result<Vec<PathBuf>, Rejection> {
    let path = base.join(given);
    match find_one(project, base, given) {
        Err(_) if path.is_dir() && !given.as_os_str().is_empty() => {}
        found => return found.map(|file| vec![file]),
    }
    let files = flows_in(&path).map_err(|error| Rejection::io("list", &path, &error))?;
    if files.is_empty() {
        let message =
            format!("the folder `{}` holds no .yaml file", echo(&given.to_string_lossy()));
        return Err(Rejection::new(codes::FLOW_NOT_FOUND, message).given(given.to_string_lossy()));
    }
    Ok(files)
}

/// The `.yaml` and `.yml` files in a folder's subfolders, at any depth, in name order. It enters no
/// link, no hidden folder and no `node_modules`.
pub fn find_below(folder: &Path) -> Result<Vec<PathBuf>, Rejection> {
    let (mut files, mut pending) = (Vec::new(), vec![folder.to_owned()]);
    while let Some(folder) = pending.pop() {
        let unlisted = |path: &Path, error| Rejection::io("list", path, &error);
        for entry in folder.read_dir().map_err(|error| unlisted(&folder, error))?.flatten() {
            let is_left_alone = entry.file_name().as_encoded_bytes().starts_with(b".")
                || entry.file_name() == "node_modules";
            if !is_left_alone && entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                files.extend(
                    flows_in(&entry.path()).map_err(|error| unlisted(&entry.path(), error))?,
                );
                pending.push(entry.path());
            }
        }
    }
    files.sort();
    Ok(files)
}

/// The flow that a path or a name stands for. `.yaml` is optional in both, and a path is tried
/// first.
pub fn find_one(project: &Path, base: &Path, given: &Path) -> Result<PathBuf, Rejection> {
    find_within(project, base, given, |_| Ok(()))
}

/// As [`find_one`], but it looks only where `admit` lets it, so that a refusal does not tell what
/// exists.
pub(crate) fn find_within(
    project: &Path,
    base: &Path,
    given: &Path,
    admit: impl Fn(&Path) -> Result<(), Rejection>,
) -> Result<PathBuf, Rejection> {
    let folder = project.join(NAMED_FLOWS);
    let is_nameable = given.components().all(|component| matches!(component, Component::Normal(_)));
    let places = [Some(base.join(given)), is_nameable.then(|| folder.join(given))];
    // `.` and `suite/` can only be folders.
    let may_be_a_file = given.file_name().is_some_and(|name| {
        given.as_os_str().as_encoded_bytes().ends_with(name.as_encoded_bytes())
    });
    let mut candidates =
        places.into_iter().flatten().filter(|_| may_be_a_file).flat_map(|path| spellings(&path));
    if let Some(found) = candidates.find(|path| admit(path).is_ok() && path.is_file()) {
        return Ok(found);
    }
    let names_admitted = admit(&folder).is_ok();
    if !(names_admitted && is_name(given)) {
        admit(&base.join(given))?;
    }
    let known = if names_admitted { flows_in(&folder).unwrap_or_default() } else { Vec::new() };
    let names: Vec<_> = known.iter().filter_map(|path| path.file_stem()?.to_str()).collect();
    let text = given.to_string_lossy();
    let hint = did_you_mean(&text, &names).map(|near| format!("; did you mean `{}`?", echo(near)));
    let message =
        format!("no flow has the path or name `{}`{}", echo(&text), hint.unwrap_or_default());
    Err(Rejection::new(codes::FLOW_NOT_FOUND, message).among(&text, &names))
}

/// Where the flow lies, or would lie if it were made: a bare name under [`NAMED_FLOWS`], else the
/// path.
pub fn flow_path(project: &Path, base: &Path, given: &Path) -> PathBuf {
    find_one(project, base, given).ok().filter(|path| is_yaml(path)).unwrap_or_else(
        || match is_name(given) {
            true => named(project, given),
            false => spellings(&base.join(given)).swap_remove(0),
        },
    )
}

/// The files that a flow's path may mean, in the order in which they are tried.
pub(crate) fn spellings(path: &Path) -> Vec<PathBuf> {
    if is_yaml(path) {
        return vec![path.to_owned()];
    }
    vec![path.with_added_extension("yaml"), path.with_added_extension("yml"), path.to_owned()]
}

pub(crate) fn is_yaml(path: &Path) -> bool {
    path.extension().is_some_and(|found| {
        found.eq_ignore_ascii_case("yaml") || found.eq_ignore_ascii_case("yml")
    })
}

fn is_name(given: &Path) -> bool {
    given.file_name() == Some(given.as_os_str()) && !is_yaml(given)
}

fn named(project: &Path, name: &Path) -> PathBuf {
    project.join(NAMED_FLOWS).join(name).with_added_extension("yaml")
}

fn flows_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in folder.read_dir()? {
        let entry = entry?;
        // Editors and archivers leave hidden files, such as `._flow.yaml`, that are not flows.
        if !entry.file_name().as_encoded_bytes().starts_with(b".")
            && is_yaml(&entry.path())
            && !entry.path().is_dir()
        {
            files.push(entry.path());
        }
    }
    files.sort();
    Ok(files)
}
