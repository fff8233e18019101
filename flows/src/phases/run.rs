//! One run of one flow: where its state is kept, who may drive it, and the commands that name it.

use std::fs::{File, TryLockError};
use std::path::Path;

use stepwell_runner::{Protected, Rejection, codes, echo};

use super::store::{Rows, Saved};
use crate::flow::Flow;
use crate::model::Phase;
use crate::place::relative;
use crate::state::{State, private_folder};

const DEFAULT_RUN: &str = "default";
const MAX_ID: usize = 128;

pub(super) struct SavedRun<'a> {
    pub flow: &'a Flow,
    pub id: &'a str,
    /// Relative to the project, so that the project can move.
    key: String,
}

/// The right to drive a run. The kernel releases it however the process ends.
pub(super) struct Driving {
    lock: File,
}

impl<'a> SavedRun<'a> {
    pub fn new(flow: &'a Flow, id: Option<&'a str>) -> Result<Self, Rejection> {
        let Some(path) = flow.path().filter(|_| flow.has_phases()) else {
            let message = format!("`{}` has no phases, so it has no saved runs", echo(flow.name()));
            return Err(Rejection::new(codes::NO_PHASES, message));
        };
        let id = id.unwrap_or(DEFAULT_RUN);
        if !(1..=MAX_ID).contains(&id.len()) || id.starts_with('-') || id.contains(char::is_control)
        {
            let rejection = Rejection::new(
                codes::INVALID_VALUE,
                format!("`{}` cannot be the id of a run", echo(id)),
            );
            let rule = format!("1 to {MAX_ID} bytes, with no control character and no leading `-`");
            return Err(rejection.field("run").constraint(rule).given(id));
        }
        let paths = flow
            .file
            .phases
            .iter()
            .flat_map(|phase| phase.artifacts.iter().chain(phase.validated_files().flatten()));
        for path in paths.filter(|path| path.takes_run_id()) {
            if id.contains('/')
                || id.starts_with('.')
                || Protected::default().covers(&path.in_run(id))
            {
                let message = format!(
                    "the id `{}` cannot stand in `{}`",
                    echo(id),
                    echo(&path.written.to_string())
                );
                let rejection =
                    Rejection::new(codes::INVALID_VALUE, message).field("run").given(id);
                return Err(rejection
                    .constraint("an id with no `/` and no leading `.`, since it names a file"));
            }
        }
        Ok(Self {
            flow,
            id,
            key: format!("{}\n{id}", relative(flow.runner.project(), path).display()),
        })
    }

    pub fn phases(&self) -> &'a [Phase] {
        &self.flow.file.phases
    }

    pub fn project(&self) -> &'a Path {
        self.flow.runner.project()
    }

    pub fn open(&self) -> Result<State, Rejection> {
        State::open(&self.flow.runner)
    }

    /// What has happened, once every approval whose files have changed is withdrawn.
    pub fn load_reviewed(&self, state: &mut State) -> Result<Saved, Rejection> {
        let saved = self.transact(state, |rows| rows.load())?;
        match self.standing(&saved.phases) {
            Ok(standing) if self.review_approvals(state, standing)? => {
                self.transact(state, |rows| rows.load())
            }
            _ => Ok(saved),
        }
    }

    pub fn transact<T>(
        &self,
        state: &mut State,
        work: impl FnOnce(Rows<'_>) -> rusqlite::Result<T>,
    ) -> Result<T, Rejection> {
        state.transact(|db| work(Rows { db, run: &self.key }))
    }

    pub fn drive(&self) -> Result<Driving, Rejection> {
        let digest = blake3::hash(self.key.as_bytes()).to_hex();
        let path = private_folder(self.project())?.join(format!("run-{}.lock", &digest[..32]));
        let lock = File::options()
            .create(true)
            .append(true)
            .open(&path)
            .map_err(|error| Rejection::io("open", &path, &error))?;
        match lock.try_lock() {
            Ok(()) => Ok(Driving { lock }),
            Err(TryLockError::Error(error)) => Err(Rejection::io("lock", &path, &error)),
            Err(TryLockError::WouldBlock) => {
                let message = format!(
                    "the run `{}` of `{}` is being driven elsewhere",
                    echo(self.id),
                    echo(self.flow.name())
                );
                Err(Rejection::new(codes::RUN_BUSY, message).field("run").given(self.id))
            }
        }
    }

    /// A command for this run that a shell takes as it stands, from this process's working folder.
    pub fn command(&self, verb: &str, arguments: &[&str]) -> String {
        let here = std::env::current_dir().unwrap_or_default();
        let path =
            self.flow.path().map_or(Path::new(""), |path| relative(&here, path)).to_string_lossy();
        let path = if path.starts_with('-') { format!("./{path}").into() } else { path };
        let project = self.project().to_string_lossy();
        let mut words = [&[&*path], arguments].concat();
        if self.id != DEFAULT_RUN {
            words.extend(["--run", self.id]);
        }
        if here != self.project() {
            words.extend(["--project", &project]);
        }
        let quoted = shlex::Quoter::new().allow_nul(true).join(words).unwrap_or_default();
        format!("stepwell {verb} {quoted}")
    }
}

impl Drop for Driving {
    /// A child that is being started shares the descriptor until it execs, and would keep the lock
    /// for that long.
    fn drop(&mut self) {
        _ = self.lock.unlock();
    }
}
