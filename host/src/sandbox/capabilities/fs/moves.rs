//! Calls that change where a path leads: renames, links, and removing a whole folder.
//!
//! This step could never follow a link out of its grants. But a later step's grant is resolved
//! through links, and Node and other programs follow them, so a script may not leave one behind
//! that points elsewhere.

use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path};
use std::sync::{Mutex, PoisonError};

use rustix::fs::AtFlags;
use rustix::io::Errno;
use serde_bytes::ByteBuf;

use super::failure::{Failure, FsResult, syscall};
use super::place::{Last, Place};
use super::quota::spend_entry;
use super::reach::{Need, Reach, join_lexically};
use super::tree::Tree;
use crate::sandbox::calls::{OpResult, Step};

/// These calls look before they act, so a step makes one at a time.
#[derive(Default)]
struct Turn(Mutex<()>);

fn in_turn(
    step: &Step,
    name: &str,
    paths: &[&[u8]],
    work: impl FnOnce() -> FsResult<()>,
) -> OpResult<()> {
    let turn = step.state::<Turn>();
    let _turn = turn.0.lock().unwrap_or_else(PoisonError::into_inner);
    syscall(name, paths, work)
}

/// A link in place of a grant, or above a protected path, would move that grant or that path.
fn admit_link_at(reach: &Reach, path: &Path) -> OpResult<()> {
    if reach.leads_to_grant(path) || reach.leads_to_protected(path) {
        return Err(reach.never("a link may not take the place of a granted or protected path"));
    }
    Ok(())
}

/// A relative link points somewhere new once it has moved.
fn admit_moved_link(reach: &Reach, text: &Path, from: &Path, to: &Path) -> OpResult<()> {
    admit_link_at(reach, to)?;
    let target = |link: &Path| join_lexically(link.parent().unwrap_or(link), text);
    let after = target(to);
    if after == target(from)
        || (only_climbs_first(text) && reach.is_readable(&after) && !reach.is_protected(&after))
    {
        return Ok(());
    }
    Err(reach.never("it would leave a link that points outside the step's grants"))
}

/// A `..` after a name goes wherever that name is later made to lead.
fn only_climbs_first(text: &Path) -> bool {
    let mut rest = text.components().skip_while(|part| !matches!(part, Component::Normal(_)));
    !rest.any(|part| part == Component::ParentDir)
}

/// The second end of a rename or a hard link. Both need a write grant, since a second name is a way
/// to write.
fn goal_of(step: &Step, source: &Place, to: &[u8]) -> FsResult<Place> {
    let goal = Place::find(step, to, Need::Write, Last::Keep)?;
    if source.existing()?.is_symlink() {
        let text = source.folder.read_link_contents(&source.name)?;
        admit_moved_link(&Reach::new(step, to), &text, &source.path, &goal.path)?;
    }
    Ok(goal)
}

pub(super) fn rename(step: &Step, (from, to): (ByteBuf, ByteBuf)) -> OpResult<()> {
    in_turn(step, "rename", &[&from, &to], || {
        let source = Place::find(step, &from, Need::Write, Last::Keep)?;
        let goal = goal_of(step, &source, &to)?;
        if (source.must_be_folder || goal.must_be_folder) && !source.existing()?.is_dir() {
            return Err(Errno::NOTDIR.into());
        }
        let reach = Reach::new(step, &to);
        if reach.leads_to_protected(&goal.path) {
            return Err(reach.never("something protected belongs under it").into());
        }
        if source.existing()?.is_dir() {
            let tree = Tree::survey(&Reach::new(step, &from), &source)?;
            for (link, _) in tree.entries.iter().filter(|(_, kind)| kind.is_symlink()) {
                step.check_stop()?;
                let text = tree.top.read_link_contents(link)?;
                admit_moved_link(&reach, &text, &source.path.join(link), &goal.path.join(link))?;
            }
        }
        Ok(rustix::fs::renameat(&source.folder, &source.name, &goal.folder, &goal.name)?)
    })
}

pub(super) fn link(step: &Step, (from, to): (ByteBuf, ByteBuf)) -> OpResult<()> {
    in_turn(step, "link", &[&from, &to], || {
        let source = Place::find(step, &from, Need::Write, Last::Inspect)?;
        source.existing()?;
        let goal = goal_of(step, &source, &to)?;
        goal.vacant()?;
        spend_entry(step)?;
        Ok(rustix::fs::linkat(
            &source.folder,
            &source.name,
            &goal.folder,
            &goal.name,
            AtFlags::empty(),
        )?)
    })
}

pub(super) fn symlink(step: &Step, (text, path): (ByteBuf, ByteBuf)) -> OpResult<()> {
    in_turn(step, "symlink", &[&text, &path], || {
        let place = Place::find(step, &path, Need::Write, Last::Keep)?;
        place.vacant()?;
        let (reach, text) = (Reach::new(step, &path), Path::new(OsStr::from_bytes(&text)));
        admit_link_at(&reach, &place.path)?;
        if !only_climbs_first(text) {
            return Err(reach.never("a link's target may have `..` only at its start").into());
        }
        // Learning grants from this run must not make the link itself a grant.
        let folder = place.path.parent().unwrap_or(&place.path);
        reach.admit(folder, Need::Write)?;
        let target = join_lexically(folder, text);
        // A link to something that is granted and not there yet is fine.
        if let Err(denial @ Failure::Fault(_)) =
            Place::find(step, target.as_os_str().as_bytes(), Need::Read, Last::Follow)
        {
            return Err(denial);
        }
        spend_entry(step)?;
        Ok(rustix::fs::symlinkat(text, &place.folder, &place.name)?)
    })
}

/// Removes a folder and all in it, or nothing if any of that is protected.
pub(super) fn remove_tree(step: &Step, (path,): (ByteBuf,)) -> OpResult<()> {
    let unless_gone = |removed: io::Result<()>| match removed {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        other => other,
    };
    in_turn(step, "rmdir", &[&path], || {
        let place = Place::find(step, &path, Need::Write, Last::Keep)?;
        if place.name == "." {
            return Err(Errno::INVAL.into());
        }
        let tree = Tree::survey(&Reach::new(step, &path), &place)?;
        for (entry, kind) in tree.entries.iter().rev() {
            step.check_stop()?;
            unless_gone(if kind.is_dir() {
                tree.top.remove_dir(entry)
            } else {
                tree.top.remove_file(entry)
            })?;
        }
        Ok(unless_gone(place.folder.remove_dir(&place.name))?)
    })
}
