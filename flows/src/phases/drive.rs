//! Takes a saved run as far as it can go.

use stepwell_runner::{Failure, Json, Rejection, Run, Scrubber, codes, echo};

use super::Gate;
use super::gate::{Checklist, Judge};
use super::journal::{Journal, unseal_keys};
use super::run::SavedRun;
use super::standing::Standing;
use super::store::{Saved, SavedPhase};
use crate::check::check_paths;
use crate::plan::{Node, span, walk};
use crate::replay::{AFTER_FAILURE, Frame, Replayer, unless_it_panics};
use crate::state::{State, reseal, restore_masks, seal, unseal};
use crate::{Event, Flow, Replay, Replayed, Warning};

/// Which saved run to take up, and how. The default resumes the run `default`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Resume {
    /// `--run`.
    pub run: Option<String>,
    /// `--restart`: begin anew. Artifacts stay, and decisions stay in the history.
    pub restart: bool,
    /// `--retry-step`: repeat a step in which an earlier process ended, or go on although cleanup
    /// has run.
    pub retry_step: bool,
}

impl Resume {
    /// From the three flags.
    pub fn new(run: Option<String>, restart: bool, retry_step: bool) -> Self {
        Self { run, restart, retry_step }
    }
}

/// How a process's turn at a run ended.
enum Stop {
    Complete,
    AtGate(Gate),
    StepFailed,
    /// An earlier process ended in mid-step, and nobody has said to go on.
    NeedsInspection,
}

impl Flow {
    /// Runs a flow with phases until it is complete, a step fails or a gate is closed, which the
    /// report's `gate` tells. It goes on from the saved run, with its document and its input, and
    /// repeats no finished step.
    ///
    /// A plain flow is checked against its input and replayed.
    pub async fn resume(&self, replay: Replay<'_>, resume: &Resume) -> Result<Replayed, Rejection> {
        if !self.has_phases() && *resume == Resume::default() {
            self.check_input(replay.input.clone().unwrap_or_else(Json::empty_map))?;
            return Ok(self.replay(replay).await);
        }
        let run = SavedRun::new(self, resume.run.as_deref())?;
        check_paths(&self.runner, run.phases(), Some(run.id))
            .map_err(|no| self.origin.mark(no, run.project()))?;
        let _driving = run.drive()?;
        let mut state = run.open()?;
        let (mut replayer, mut frame) = Replayer::new(self, replay);
        let saved = run.prepare(&mut state, &replayer.run, &mut frame, resume)?;
        let was_done = saved.cleaned && run.standing(&saved.phases)?.phase == run.phases().len();
        replayer.run_id = Some(run.id);
        replayer.announce();

        let stop =
            unless_it_panics(run.go(&mut state, &mut replayer, &mut frame, saved.phases)).await;
        let stop = stop.flatten().unwrap_or_else(|fault| {
            // Steps may have run by now, so this is no longer a rejection.
            replayer.fail_whole(self.step_count(), fault, &mut frame);
            Stop::StepFailed
        });
        match stop {
            Stop::Complete if was_done => {
                let restart = run.command("run", &["--restart"]);
                let message = format!(
                    "the run was already complete, so nothing ran; `{restart}` begins anew"
                );
                replayer.warn(Warning::new(message));
            }
            Stop::Complete => {
                if run.clean_up(&mut replayer, &mut frame).await
                    && let Err(fault) = run.transact(&mut state, |rows| rows.set_cleaned(true))
                {
                    replayer.warn(Warning::new(format!(
                        "the next run will repeat the cleanup: {fault}"
                    )));
                }
            }
            Stop::StepFailed => _ = run.clean_up(&mut replayer, &mut frame).await,
            Stop::AtGate(_) | Stop::NeedsInspection => {}
        }
        let mut replayed = replayer.finish(frame);
        if was_done {
            (replayed.report.already_complete, replayed.report.skipped) = (true, 1);
        }
        if let Stop::AtGate(gate) = stop {
            (replayed.report.ok, replayed.report.gate) = (false, Some(gate));
        }
        Ok(replayed)
    }
}

impl<'a> SavedRun<'a> {
    /// Gives `frame` the run's input and document. A restart or a retry takes effect only once
    /// nothing can refuse it.
    fn prepare(
        &self,
        state: &mut State,
        run: &Run,
        frame: &mut Frame,
        resume: &Resume,
    ) -> Result<Saved, Rejection> {
        self.recover(state)?;
        let mut saved = Saved::default();
        if !resume.restart {
            saved = self.transact(state, |rows| rows.load())?;
            if resume.retry_step {
                for phase in saved.phases.iter_mut() {
                    phase.running.clear();
                }
            }
            let is_complete = self.standing(&saved.phases)?.phase == self.phases().len();
            if saved.undone && !is_complete && !resume.retry_step && self.has_set_up(&saved.phases)
            {
                return Err(self.cleaned_away());
            }
            self.transact(state, |rows| restore_masks(rows.db, rows.run, run))?;
            frame.lay_over(unseal_keys(&self.transact(state, |rows| rows.keys(""))?, run)?);
            saved.undone &= is_complete;
        }
        frame.input = self.input(&saved, &frame.input, run)?;
        self.flow.check_input(&frame.input)?;
        self.transact(state, |rows| {
            if resume.restart {
                rows.restart()?;
            } else if resume.retry_step {
                rows.forget_running_steps()?;
            }
            rows.set_undone(saved.undone)?;
            rows.set_input(&seal(frame.input.as_json(), run))?;
            reseal(rows.db, Some(rows.run), run)
        })?;
        frame.scope = Some(String::new());
        frame.has_skipped = saved.phases.iter().any(|phase| phase.has_skipped);
        self.load_reviewed(state)
    }

    /// Whether a step has finished that a cleanup could undo.
    fn has_set_up(&self, past: &[SavedPhase]) -> bool {
        past.iter().zip(&self.flow.plan.phases).any(|(past, steps)| {
            !past.scopes.is_empty() || walk(steps).take(past.finished.len()).any(Node::has_effects)
        })
    }

    fn cleaned_away(&self) -> Rejection {
        let message = format!(
            "cleanup has run for `{}`, and may have undone what its finished steps set up",
            echo(self.id)
        );
        let [restart, retry] =
            ["--restart", "--retry-step"].map(|flag| self.command("run", &[flag]));
        Rejection::new(codes::RUN_CLEANED, message)
            .recovery(format!("Begin anew with `{restart}`, or go on regardless with `{retry}`."))
    }

    /// Once a step has finished with one input, the rest get the same.
    fn input(&self, saved: &Saved, given: &Json, run: &Run) -> Result<Json, Rejection> {
        let Some(earlier) = saved.input.as_deref().map(|sealed| unseal(sealed, run)).transpose()?
        else {
            return Ok(given.clone());
        };
        let has_begun =
            saved.phases.iter().any(|phase| !phase.finished.is_empty() || !phase.scopes.is_empty());
        if given.as_json() == "{}" {
            Ok(earlier)
        } else if has_begun && *given != earlier {
            Err(Rejection::new(codes::RUN_INPUT_CHANGED, "the saved run began with another input")
                .field("input"))
        } else {
            Ok(given.clone())
        }
    }

    async fn go(
        &'a self,
        state: &mut State,
        replayer: &mut Replayer<'a>,
        frame: &mut Frame,
        mut past: Vec<SavedPhase>,
    ) -> Result<Stop, Rejection> {
        let mut index = 0;
        while let Some(phase) = self.phases().get(index) {
            let own_past = past.get_mut(index).map(std::mem::take).unwrap_or_default();
            if own_past.passed {
                index += 1;
                continue;
            }
            replayer.emit(Event::PhaseStarted {
                id: &phase.id,
                name: &replayer.scrubber().text(&phase.name),
            });
            replayer.phase = Some(&phase.id);
            if let Some(stop) = self.run_steps(state, replayer, frame, index, own_past).await? {
                return Ok(stop);
            }
            let standing = Standing {
                phase: index,
                finished: span(&self.flow.plan.phases[index]).len(),
                in_mid_step: false,
            };
            if self.review_approvals(state, standing)? {
                // The gate that has closed may be an earlier one.
                past = self.transact(state, |rows| rows.load())?.phases;
                if past.iter().take(index).any(|earlier| !earlier.passed) {
                    index = 0;
                    continue;
                }
            }
            let Checklist { unmet, .. } = self.pass_gate(state, standing, &replayer.scrubber())?;
            if !unmet.is_empty() {
                let (run, name) =
                    (self.id.to_owned(), replayer.scrubber().text(&phase.name).into_owned());
                let resume = self.command("run", &[]);
                return Ok(Stop::AtGate(Gate {
                    run,
                    phase: phase.id.clone(),
                    name,
                    unmet,
                    resume,
                }));
            }
            index += 1;
        }
        Ok(Stop::Complete)
    }

    /// Runs those of a phase's steps that have not finished. It gives nothing if they all pass.
    async fn run_steps(
        &'a self,
        state: &mut State,
        replayer: &mut Replayer<'a>,
        frame: &mut Frame,
        index: usize,
        past: SavedPhase,
    ) -> Result<Option<Stop>, Rejection> {
        let (id, steps) = (&self.phases()[index].id, &self.flow.plan.phases[index]);
        if let Some(node) =
            past.running.keys().next().and_then(|&position| walk(steps).nth(position))
        {
            let retry = self.command("run", &["--retry-step"]);
            let failure = Failure::new(codes::STEP_INTERRUPTED)
                .recovery(format!("Check what the step did, then repeat it with `{retry}`."));
            let mut report = replayer.describe(node, frame);
            report
                .fail("an earlier process ended in this step, so there is no telling how much of it was done", failure);
            replayer.record(report, frame);
            replayer.skip(
                steps.iter().filter(|later| later.index > node.index),
                AFTER_FAILURE,
                frame,
            );
            return Ok(Some(Stop::NeedsInspection));
        }
        if past.finished.len() == span(steps).len() {
            return Ok(None);
        }
        replayer.checkpoint = Some(Box::new(Journal::open(self, &replayer.run, index, past)?));
        self.begin_turn(state, id)?;
        let passed = replayer.block(steps, false, frame).await;
        self.renew_approvals(state, id)?;
        self.end_turn(state)?;
        Ok((!passed).then_some(Stop::StepFailed))
    }

    /// Cleanup's steps are not saved. Its journal notes only that they have run.
    async fn clean_up(&'a self, replayer: &mut Replayer<'a>, frame: &mut Frame) -> bool {
        let journal = Journal::open(self, &replayer.run, 0, SavedPhase::default()).ok();
        replayer.checkpoint = journal.map(|journal| Box::new(journal) as _);
        (replayer.phase, frame.is_saving) = (None, false);
        replayer.clean_up(&self.flow.plan.body.cleanup, frame).await
    }

    /// Judges the current gate and, if it is open, passes it. No decision can come between the two.
    pub fn pass_gate(
        &self,
        state: &mut State,
        standing: Standing,
        scrubber: &Scrubber,
    ) -> Result<Checklist, Rejection> {
        self.transact(state, |rows| {
            let checklist = Judge::new(self, &rows.decisions()?, scrubber).checklist(standing);
            if checklist.unmet.is_empty() {
                rows.pass(&self.phases()[standing.phase].id)?;
            }
            Ok(checklist)
        })
    }
}
