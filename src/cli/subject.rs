//! From what a person typed to a flow that has passed every check.

use std::path::{Path, PathBuf};

use stepwell_flows::References;
use stepwell_runner::{Backend, Json, Object, Rejection, Runner, Script, codes};

use super::args::ScriptFlags;
use super::source;
use crate::request::Prepared;

/// Something to run.
pub enum Subject {
    Flow(PathBuf),
    Script { path: PathBuf, keys: Object, references: References },
}

/// A flow that is ready to run, with its name for a person.
pub struct Checked {
    pub label: String,
    pub prepared: Prepared,
}

impl Subject {
    /// The one flow that a path or a name stands for.
    pub fn flow(runner: &Runner, typed: &Path) -> Result<Self, Rejection> {
        match look(runner, |base| stepwell_flows::find_one(runner.project(), base, typed)) {
            Ok((_, file)) => Ok(Self::Flow(file)),
            Err(missing) if typed.is_dir() => {
                Err(missing.recovery("This command takes one flow, not a folder."))
            }
            Err(missing) => Err(missing),
        }
    }

    /// A script file, or `-` for code on stdin. `backend` becomes the step's own.
    pub fn script(
        runner: &Runner,
        typed: &Path,
        flags: &ScriptFlags,
        backend: Option<&str>,
    ) -> Result<Self, Rejection> {
        let code = (typed == Path::new("-")).then(|| read_code(flags)).transpose()?;
        let mut keys = flags.keys()?;
        keys.extend(backend.map(|backend| ("backend".to_owned(), backend.into())));
        let path = if let Some(code) = code {
            keys.insert("code".into(), code.into());
            Script::INLINE_NAME.into()
        } else {
            let found = look(runner, |base| {
                Some(base.join(typed)).filter(|path| path.exists()).ok_or(base.join(typed))
            });
            let path = found.map_or_else(|missing| missing, |(_, path)| path);
            let short = path
                .strip_prefix(runner.project())
                .ok()
                .filter(|rest| !rest.as_os_str().is_empty());
            keys.insert("path".into(), short.unwrap_or(&path).to_string_lossy().into());
            path
        };
        // A file may hold anyone's data, which must not be able to ask for a secret.
        let is_typed = flags.input.as_ref().is_some_and(|input| !input.starts_with('@'));
        Ok(Self::Script {
            path,
            keys,
            references: if is_typed { References::Everywhere } else { References::OutsideInput },
        })
    }

    /// Its file, as a person would type it.
    pub fn label(&self) -> String {
        let (Self::Flow(path) | Self::Script { path, .. }) = self;
        source::name(path)
    }

    /// `backend` is for the steps that name none.
    pub fn check(&self, runner: &Runner, backend: Option<Backend>) -> Result<Checked, Rejection> {
        let prepared = Prepared::check(runner, |checker| {
            let checker = checker.backend(backend).admit_phases();
            match self {
                Self::Flow(path) => checker.file(path),
                Self::Script { keys, references, .. } => checker.script(keys.clone(), *references),
            }
        })?;
        Ok(Checked { label: self.label(), prepared })
    }
}

impl Checked {
    /// Refuses an input that lacks a value which some step is sure to need.
    pub fn check_input(&self, input: Option<&Json>) -> Result<(), Rejection> {
        self.prepared.flow().check_input(input.unwrap_or(&Json::empty_map()))
    }
}

fn read_code(flags: &ScriptFlags) -> Result<String, Rejection> {
    let refuse = |why: String| {
        Rejection::new(codes::FLAG_INVALID, why)
            .field("SCRIPT")
            .constraint("code in UTF-8, alone on stdin")
    };
    if flags.input.as_deref() == Some("@-") {
        return Err(refuse("stdin cannot hold both the script and its input".to_owned()));
    }
    std::io::read_to_string(std::io::stdin())
        .map_err(|error| refuse(format!("cannot read the script from stdin: {error}")))
}

/// Looks for a typed path from the current folder, then from the project, and says which had it.
pub fn look<T, E>(
    runner: &Runner,
    find: impl Fn(&Path) -> Result<T, E>,
) -> Result<(PathBuf, T), E> {
    let from = |base: PathBuf| find(&base).map(|found| (base, found));
    let project = runner.project().to_owned();
    match std::env::current_dir() {
        Ok(here) if here != project => {
            from(here).or_else(|missing| from(project).map_err(|_| missing))
        }
        _ => from(project),
    }
}
