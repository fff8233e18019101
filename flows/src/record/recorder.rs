//! Starting, undoing and finishing a recording.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use stepwell_runner::{Json, Rejection, Runner, codes, echo, resolve_path, yaml};

use super::Recorded;
use super::file::FlowOnDisk;
use super::lock::Lock;
use super::secrets::Secrets;
use super::session::{self, Session};
use super::store::Store;
use super::text::{FlowText, Written};
use crate::{Checker, Interrupt, Tools, Warning, state};

/// Records one flow. It keeps nothing itself, so a recording may pass from one process to another.
pub struct Recorder {
    pub(super) runner: Runner,
    pub(super) checker: Checker,
    pub(super) file: FlowOnDisk,
    pub(super) interrupt: Interrupt,
}

/// How to start a recording.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Start {
    /// The flow's `executionPrerequisite`.
    pub prerequisite: Option<String>,
    /// What `{{input:...}}` reads while recording. It is not written to the flow.
    pub input: Option<Json>,
    /// What to do when the flow's file is already there.
    pub if_exists: IfExists,
}

/// What to do when the flow's file is already there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum IfExists {
    /// Leave it alone, and give a rejection.
    #[default]
    Refuse,
    /// Keep it, and go on from the steps of it that were recorded here.
    Append,
    /// Begin again with an empty flow.
    Overwrite,
}

impl Recorder {
    /// A recorder for the flow that a name, or a path from `base`, stands for, if the policy admits
    /// that place.
    pub fn new(runner: &Runner, base: &Path, name: &Path) -> Result<Self, Rejection> {
        let typed = name.to_string_lossy();
        if matches!(typed.rsplit('/').next(), Some("" | "." | ".."))
            || typed.contains(char::is_control)
        {
            let rejection = Rejection::new(
                codes::INVALID_VALUE,
                format!("`{}` cannot name a flow", echo(&typed)),
            );
            return Err(rejection
                .field("name")
                .constraint("a name, or the path of a .yaml file")
                .given(typed));
        }
        let file = FlowOnDisk::admit(runner, &crate::flow_path(runner.project(), base, name))?;
        Ok(Self {
            runner: runner.clone(),
            checker: Checker::new(runner),
            file,
            interrupt: Interrupt::new(),
        })
    }

    /// Sets the servers that `tool` steps call.
    #[must_use]
    pub fn tools(self, tools: Arc<dyn Tools>) -> Self {
        Self { checker: self.checker.tools(tools), ..self }
    }

    /// Lets the caller give up on a step, or on waiting for another process's step.
    #[must_use]
    pub fn interrupt(self, interrupt: impl Into<Interrupt>) -> Self {
        Self { interrupt: interrupt.into(), ..self }
    }

    /// The flow's file: absolute, with its links resolved.
    pub fn path(&self) -> &Path {
        &self.file.path
    }

    /// Where a process that keeps this recording's tool servers listens. The folder is private to
    /// the user, and exists once a recording has been started.
    pub fn tools_socket(&self) -> PathBuf {
        let name =
            format!("tools-{}.sock", &blake3::hash(self.file.shown.as_bytes()).to_hex()[..16]);
        self.runner.project().join(state::FOLDER).join(name)
    }

    /// How a step of this flow spells the path of a file: relative to the flow's own.
    pub fn spell(&self, file: &Path) -> PathBuf {
        let real_folder = file.parent().and_then(|folder| resolve_path(folder).ok());
        let file = real_folder
            .zip(file.file_name())
            .map_or_else(|| file.to_owned(), |(folder, name)| folder.join(name));
        let folder = self.file.path.parent().unwrap_or(&self.file.path);
        let shared = folder
            .components()
            .zip(file.components())
            .take_while(|(ours, its)| ours == its)
            .count();
        folder
            .components()
            .skip(shared)
            .map(|_| Component::ParentDir)
            .chain(file.components().skip(shared))
            .collect()
    }

    /// Opens the recording, and makes the flow's file if there is none.
    pub async fn start(
        &self,
        Start { prerequisite, input, if_exists }: Start,
    ) -> Result<Recorded, Rejection> {
        let (project, shown) = (self.runner.project(), &self.file.shown);
        let mut secrets = Secrets::new(&self.runner);
        prerequisite
            .iter()
            .try_for_each(|text| secrets.refuse_in(text).map_err(|no| no.field("prerequisite")))?;
        let mut store = Store::open(&self.runner, shown)?;
        let _lock = Lock::acquire(project, shown, &self.interrupt).await?;

        let existing = self.file.text()?;
        let flow = self
            .opening_text(existing.as_deref(), prerequisite.as_deref(), if_exists)
            .map_err(|no| self.masked(no))?;
        let (old_input, old_steps) = store.load()?.map(|saved| (saved.input, saved.steps)).unzip();
        let (kept, forgotten) = session::still_in(&flow, old_steps.unwrap_or_default());
        let input = match (input, old_input) {
            (None, Some(old)) if if_exists == IfExists::Append => old,
            (new, _) => secrets.seal(&new.unwrap_or_else(Json::empty_map)),
        };
        if existing != Some(flow.text()) {
            self.file.write(&flow)?;
        }
        store.begin(&input, &forgotten.iter().map(|step| step.id).collect::<Vec<_>>())?;

        if kept.is_empty() {
            store.forget_masks()?;
        }
        store.restore_masks(&secrets.run)?;

        let count = flow.steps().len();
        let document = session::document(&kept, &mut secrets)?;
        let mut answer = Recorded::new(shown, count, &document, &secrets.scrubber());
        answer.message = match count {
            0 => format!("Recording to {shown}."),
            _ => format!(
                "Recording to {shown}, after its {}. Starting runs none of them.",
                steps(count)
            ),
        };
        answer.warnings.extend(not_run_here(
            count - kept.len(),
            "so their output cannot be referred to while recording",
        ));
        Ok(answer)
    }

    fn opening_text(
        &self,
        existing: Option<&str>,
        prerequisite: Option<&str>,
        if_exists: IfExists,
    ) -> Result<FlowText, Rejection> {
        let fresh = FlowText::fresh(prerequisite)?;
        // Starting again loses nothing if the file is just what starting would write.
        let Some(text) = existing.filter(|text| !text.trim().is_empty() && *text != fresh.text())
        else {
            return Ok(fresh);
        };
        let taken = |what| {
            Rejection::new(codes::FLOW_EXISTS, format!("`{}` {what}", echo(&self.file.shown)))
                .field("name")
        };
        match if_exists {
            IfExists::Refuse => Err(taken("already exists")),
            IfExists::Overwrite if is_other_yaml(text) => {
                Err(taken("is some other YAML file, not a flow")
                    .recovery("Choose another name, or delete the file."))
            }
            IfExists::Overwrite => Ok(fresh),
            IfExists::Append => {
                let flow =
                    crate::outline(text).and_then(|_| FlowText::parse(text)).and_then(|flow| {
                        match prerequisite {
                            Some(prerequisite) => flow.with_prerequisite(prerequisite),
                            None => Ok(flow),
                        }
                    });
                flow.map_err(|rejection| self.file.mark(rejection))
            }
        }
    }

    /// Takes the last recorded step out of the flow and out of its document. What the step did
    /// stays done.
    pub async fn undo(&self) -> Result<Recorded, Rejection> {
        let mut session = self.resume().await?;
        let (step, was_in_file) = session.undo()?;
        let mut answer = self.answer(&mut session)?;
        answer.message = match was_in_file {
            true => "Removed the last recorded step. Whatever it did when it ran has not been undone.",
            false => "Forgot the last recorded step's output. The file is as it was, since that step has been edited or deleted.",
        }
        .into();
        answer.step = Some(step);
        Ok(answer)
    }

    /// Closes the recording, once the file's syntax is sound. Whatever else would stop a replay is
    /// a warning.
    pub async fn finish(&self) -> Result<Recorded, Rejection> {
        let mut session = self.resume().await?;
        crate::outline(&session.flow.text())
            .map_err(|rejection| self.masked(self.file.mark(rejection)))?;
        session.finish()?;
        let mut answer = self.answer(&mut session)?;
        answer.message = format!("Saved {} with {}.", self.file.shown, steps(answer.step_count));
        let (kept, _) = session::still_in(&session.flow, std::mem::take(&mut session.saved.steps));
        answer
            .warnings
            .extend(not_run_here(answer.step_count - kept.len(), "so replay the flow to try them"));
        if let Err(refusal) = self.checker.file(&self.file.path) {
            answer
                .warnings
                .push(Warning::new(format!("a replay would be refused: {}", refusal.message)));
        }
        Ok(answer)
    }

    pub(super) async fn resume(&self) -> Result<Session<'_>, Rejection> {
        Session::resume(&self.runner, &self.file, &self.interrupt)
            .await
            .map_err(|rejection| self.masked(rejection))
    }

    fn answer(&self, session: &mut Session<'_>) -> Result<Recorded, Rejection> {
        let document = session.document()?;
        Ok(Recorded::new(
            &self.file.shown,
            session.flow.steps().len(),
            &document,
            &session.secrets.scrubber(),
        ))
    }

    /// A complaint about a file that was edited by hand may quote a secret from it.
    pub(super) fn masked(&self, mut rejection: Rejection) -> Rejection {
        let scrubber = Secrets::new(&self.runner).scrubber();
        rejection.message = scrubber.text(&rejection.message).into_owned();
        rejection.detail.given = rejection.detail.given.take().map(|given| scrubber.json(&given));
        rejection
    }
}

/// Such as a CI pipeline, which a mistyped path must not empty.
fn is_other_yaml(text: &str) -> bool {
    yaml::parse(text).map(|tree| Written::of(&tree)).is_ok_and(|tree| {
        matches!(tree, Written::Map(_))
            && ["steps", "phases", "executionPrerequisite"]
                .iter()
                .all(|key| tree.get(key).is_none())
    })
}

fn steps(count: usize) -> String {
    format!("{count} step{}", if count == 1 { "" } else { "s" })
}

fn not_run_here(count: usize, consequence: &str) -> Option<Warning> {
    (count > 0).then(|| {
        Warning::new(format!(
            "the recorder has not run {count} of the flow's steps as they stand, {consequence}"
        ))
    })
}
