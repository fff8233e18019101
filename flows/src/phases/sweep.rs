//! Deletes what later phases made. It walks from the project by folder handles and follows no link.

use std::ffi::OsStr;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use cap_fs_ext::DirExt;
use cap_std::fs::Dir;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use stepwell_runner::{Protected, Rejection};

use super::inventory::Inventory;
use super::run::SavedRun;
use crate::model::Phase;
use crate::place::relative;
use crate::state::State;

/// Each level holds a descriptor and a stack frame.
const MAX_DEPTH: usize = 128;

/// Something that a rollback left in place.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Spared {
    /// Relative to the project.
    pub path: String,
    /// Why it stays.
    pub reason: String,
}

/// One pass over the artifacts of the phases after a target.
pub(super) struct Sweep<'a> {
    project: &'a Path,
    protected: Protected,
    doomed: Vec<PathBuf>,
    kept: Vec<(PathBuf, &'static str)>,
    staying: &'a [Phase],
    dry_run: bool,
    pub deleted: Vec<String>,
    pub spared: Vec<Spared>,
}

impl<'a> SavedRun<'a> {
    /// Asks the policy, and touches nothing yet.
    pub fn plan_sweep(&self, target: usize, dry_run: bool) -> Result<Sweep<'a>, Rejection> {
        let (runner, project) = (&self.flow.runner, self.project());
        let (earlier, later) = self.phases().split_at(target + 1);
        let kept = earlier
            .iter()
            .flat_map(|phase| &phase.artifacts)
            .map(|path| (path.in_run(self.id), "a phase that stays names it"));
        let flows = self
            .flow
            .files()
            .iter()
            .map(|path| (relative(project, path).to_owned(), "the flow is made of it"));
        let mut doomed = Vec::new();
        for artifact in later.iter().flat_map(|phase| &phase.artifacts) {
            // `local` refuses only what is protected, and the sweep spares that and goes on.
            if !runner.policy().is_local() {
                runner
                    .check_write(&artifact.in_run(self.id))
                    .map_err(|no| self.flow.origin.mark(artifact.place.mark(no), project))?;
            }
            if !doomed.contains(&artifact.in_run(self.id)) {
                doomed.push(artifact.in_run(self.id));
            }
        }
        let (protected, kept) = (runner.protected(), kept.chain(flows).collect());
        Ok(Sweep {
            project,
            protected,
            doomed,
            kept,
            staying: earlier,
            dry_run,
            deleted: Vec::new(),
            spared: Vec::new(),
        })
    }

    /// Completes what an earlier process began and did not end: its turn at a phase, or a rollback.
    pub fn recover(&self, state: &mut State) -> Result<(), Rejection> {
        self.close_turn(state)?;
        let Some(id) = self.transact(state, |rows| rows.load())?.rolling_back_to else {
            return Ok(());
        };
        match self.phases().iter().position(|phase| phase.id == id) {
            Some(target) => self.finish_rollback(state, &mut self.plan_sweep(target, false)?),
            None => self.transact(state, |rows| rows.set_rolling_back_to(None)),
        }
    }

    /// Deletes the files of a rollback that has been saved.
    pub fn finish_rollback(
        &self,
        state: &mut State,
        sweep: &mut Sweep<'_>,
    ) -> Result<(), Rejection> {
        sweep.run(&self.inventory(state)?);
        self.renew_approvals(state, "")?;
        self.transact(state, |rows| rows.set_rolling_back_to(None))
    }
}

impl Sweep<'_> {
    pub fn run(&mut self, made: &Inventory) {
        for path in std::mem::take(&mut self.doomed) {
            match self.delete_artifact(&path, made) {
                Ok(true) => self.deleted.push(path.to_string_lossy().into_owned()),
                Ok(false) => {}
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                Err(error) => _ = self.spare(&path, &error.to_string()),
            }
        }
    }

    fn delete_artifact(&mut self, path: &Path, made: &Inventory) -> io::Result<bool> {
        let mut folder = Dir::open_ambient_dir(self.project, cap_std::ambient_authority())?;
        let mut names = path.iter().peekable();
        while let Some(name) = names.next() {
            let found = folder.symlink_metadata(name)?;
            match names.peek() {
                None if found.is_symlink() => return Ok(self.spare(path, "it is a link")),
                None => return self.delete(&folder, name, path, 0, made),
                Some(_) if found.is_symlink() => {
                    return Ok(self.spare(path, "it lies behind a link"));
                }
                Some(_) if found.is_dir() => folder = folder.open_dir_nofollow(name)?,
                Some(_) => break,
            }
        }
        Ok(false)
    }

    /// Whether all of it went. A link inside a folder is itself removed, and what it leads to is
    /// not.
    fn delete(
        &mut self,
        parent: &Dir,
        name: &OsStr,
        path: &Path,
        depth: usize,
        made: &Inventory,
    ) -> io::Result<bool> {
        if self.protected.covers(&self.project.join(path)) {
            return Ok(self.spare(path, "it is protected"));
        }
        if let Some(&(_, reason)) = self.kept.iter().find(|(kept, _)| kept == path) {
            return Ok(self.spare(path, reason));
        }
        let entry = made.get(path);
        let objection = match entry.and_then(|entry| entry.made_by.as_ref()) {
            None => Some("this run is not known to have made it"),
            Some(maker) if self.staying.iter().any(|phase| phase.id == *maker) => {
                Some("a phase that stays made it")
            }
            Some(_) => None,
        };
        if !parent.symlink_metadata(name)?.is_dir() {
            if let Some(reason) = objection {
                return Ok(self.spare(path, reason));
            }
            if !entry.is_some_and(|entry| entry.is_intact(&self.project.join(path))) {
                return Ok(self.spare(path, "it has changed since this run made it"));
            }
            return if self.dry_run { Ok(true) } else { parent.remove_file(name).map(|()| true) };
        }
        if depth == MAX_DEPTH {
            return Ok(self.spare(path, "it is nested too deeply"));
        }
        let folder = parent.open_dir_nofollow(name)?;
        let mut names = folder
            .entries()?
            .map(|entry| Ok(entry?.file_name()))
            .collect::<io::Result<Vec<_>>>()?;
        names.sort();
        let (mut gone, mut emptied) = (Vec::new(), true);
        for name in names {
            let inner = path.join(&name);
            match self.delete(&folder, &name, &inner, depth + 1, made) {
                Ok(true) => gone.push(inner),
                Ok(false) => emptied = false,
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                Err(error) => emptied = self.spare(&inner, &error.to_string()),
            }
        }
        if let Some(reason) = objection
            && emptied
        {
            emptied = self.spare(path, reason);
        }
        if !emptied {
            self.deleted.extend(gone.iter().map(|path| path.to_string_lossy().into_owned()));
        } else if !self.dry_run {
            parent.remove_dir(name)?;
        }
        Ok(emptied)
    }

    /// Always false: it did not go.
    fn spare(&mut self, path: &Path, reason: &str) -> bool {
        self.spared
            .push(Spared { path: path.to_string_lossy().into_owned(), reason: reason.to_owned() });
        false
    }
}
