//! Takes a saved run as far as it can go.

use stepwell_runner::{Failure, Json, Rejection, Scrubber, codes};

use super::Gate;
use super::gate::{Checklist, Judge};
use super::journal::Journal;
use super::run::SavedRun;
use super::standing::Standing;
use super::store::Saved;
use crate::plan::walk;
use crate::replay::{AFTER_FAILURE, Frame, Replayer};
use crate::state::State;
use crate::{Event, Flow, Replay, Replayed, Warning};

/// Which saved run to take up, and how. The default resumes the run `default`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Resume {
    /// `--run`.
    pub run: Option<String>,
    /// `--restart`: begin anew. Artifacts stay, and decisions stay in the history.
    pub restart: bool,
    /// `--retry-step`: repeat a step in which an earlier process ended.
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
    /// Runs a flow with phases until it is complete, a step fails or a gate is closed, which the report's `gate` tells.
    /// It goes on from the saved run, with its document and its input, and repeats no finished step.
    ///
    /// A plain flow is checked against its input and replayed.
    pub async fn resume(&self, mut replay: Replay<'_>, resume: &Resume) -> Result<Replayed, Rejection> {
        if !self.has_phases() && *resume == Resume::default() {
            self.check_input(replay.input.clone().unwrap_or_else(Json::empty_map))?;
            return Ok(self.replay(replay).await);
        }
        let run = SavedRun::new(self, resume.run.as_deref())?;
        let _driving = run.drive()?;
        let mut state = run.open()?;
        let (standing, cleaned) = run.prepare(&mut state, &mut replay, resume)?;

        let (mut replayer, mut frame) = Replayer::new(self, replay);
        replayer.announce();
        frame.scope = Some(String::new());
        let was_complete = standing.phase == run.phases().len();
        let stop = run.go(&mut state, &mut replayer, &mut frame, standing).await.unwrap_or_else(|fault| {
            // Steps may have run by now, so this is no longer a rejection.
            replayer.fail_whole(self.step_count(), fault, &mut frame);
            Stop::StepFailed
        });
        (replayer.checkpoint, replayer.phase) = (None, None);
        match stop {
            Stop::Complete if was_complete && cleaned => {
                let restart = run.command("run", &["--restart"]);
                replayer.warn(Warning::new(format!(
                    "the run was already complete, so nothing ran; `{restart}` begins anew"
                )));
            }
            Stop::Complete => {
                if replayer.block(&self.plan.body.cleanup, true, &mut frame).await
                    && let Err(fault) = run.transact(&mut state, |rows| rows.set_cleaned(true))
                {
                    replayer.warn(Warning::new(format!("the next run will repeat the cleanup: {fault}")));
                }
            }
            Stop::StepFailed => _ = replayer.block(&self.plan.body.cleanup, true, &mut frame).await,
            Stop::AtGate(_) | Stop::NeedsInspection => {}
        }
        let mut replayed = replayer.finish(frame);
        if let Stop::AtGate(gate) = stop {
            (replayed.report.ok, replayed.report.gate) = (false, Some(gate));
        }
        Ok(replayed)
    }
}

impl<'a> SavedRun<'a> {
    /// Gives `replay` the run's input and document. A restart or a retry takes effect only once nothing can refuse it.
    fn prepare(
        &self,
        state: &mut State,
        replay: &mut Replay<'_>,
        resume: &Resume,
    ) -> Result<(Standing, bool), Rejection> {
        let mut saved = self.transact(state, |rows| rows.load())?;
        self.finish_rollback(state, &saved)?;
        if resume.restart {
            saved = Saved::default();
        }
        if let Some(last) = saved.phases.last_mut().filter(|_| resume.retry_step) {
            last.running = None;
        }
        let standing = self.standing(&saved.phases)?;
        let input = self.input(&saved, replay.input.take())?;
        self.flow.check_input(&input)?;
        let document = self.transact(state, |rows| {
            if resume.restart {
                rows.restart()?;
            } else if resume.retry_step {
                rows.forget_running_step()?;
            }
            rows.set_input(&input.to_string())?;
            rows.document()
        })?;
        if let Some(document) = document.as_deref().map(read_saved).transpose()? {
            replay.document = document.entries().collect();
        }
        replay.input = Some(input);
        Ok((standing, saved.cleaned))
    }

    /// Once a step has finished with one input, the rest get the same.
    fn input(&self, saved: &Saved, given: Option<Json>) -> Result<Json, Rejection> {
        let given = given.filter(|input| input.as_json() != "{}");
        let earlier = saved.input.as_deref().map(read_saved).transpose()?;
        let has_begun = saved.phases.iter().any(|phase| !phase.finished.is_empty());
        if has_begun && given.is_some() && earlier.is_some() && given != earlier {
            let rejection = Rejection::new(codes::RUN_INPUT_CHANGED, "the saved run began with another input");
            return Err(rejection.field("input"));
        }
        Ok(given.or(earlier).unwrap_or_else(Json::empty_map))
    }

    async fn go(
        &'a self,
        state: &mut State,
        replayer: &mut Replayer<'a>,
        frame: &mut Frame,
        mut standing: Standing,
    ) -> Result<Stop, Rejection> {
        while let Some(phase) = self.phases().get(standing.phase) {
            let steps = &self.flow.plan.phases[standing.phase];
            replayer.emit(Event::PhaseStarted { id: &phase.id, name: &replayer.scrubber().text(&phase.name) });
            replayer.checkpoint = Some(Box::new(Journal::open(self, standing, (*frame.document).clone())?));
            replayer.phase = Some(&phase.id);
            if let Some(node) = walk(steps).nth(standing.finished).filter(|_| standing.in_mid_step) {
                let retry = self.command("run", &["--retry-step"]);
                let failure = Failure::new(codes::STEP_INTERRUPTED)
                    .recovery(format!("Check what the step did, then repeat it with `{retry}`."));
                let mut report = replayer.describe(node, frame);
                report.fail(
                    "an earlier process ended in this step, so there is no telling how much of it was done",
                    failure,
                );
                replayer.record(report, frame);
                replayer.skip(steps.iter().filter(|later| later.index > node.index), AFTER_FAILURE, frame);
                return Ok(Stop::NeedsInspection);
            }
            if !replayer.block(steps, false, frame).await {
                return Ok(Stop::StepFailed);
            }
            let (_, Checklist { unmet, .. }) = self.pass_gate(state, &replayer.scrubber())?;
            if !unmet.is_empty() {
                let (run, name) = (self.id.to_owned(), replayer.scrubber().text(&phase.name).into_owned());
                return Ok(Stop::AtGate(Gate {
                    run,
                    phase: phase.id.clone(),
                    name,
                    unmet,
                    resume: self.command("run", &[]),
                }));
            }
            standing = Standing { phase: standing.phase + 1, ..Standing::default() };
        }
        Ok(Stop::Complete)
    }

    /// Judges the current gate and, if it is open, passes it. No decision can come between the two.
    pub fn pass_gate(&self, state: &mut State, scrubber: &Scrubber) -> Result<(Standing, Checklist), Rejection> {
        self.transact(state, |rows| {
            let saved = rows.load()?;
            let judged = self.standing(&saved.phases).map(|standing| {
                (standing, Judge { run: self, decisions: saved.in_force(), scrubber }.checklist(standing))
            });
            if let Ok((standing, checklist)) = &judged
                && let Some(phase) = self.phases().get(standing.phase).filter(|_| checklist.unmet.is_empty())
            {
                rows.pass(&phase.id)?;
            }
            Ok(judged)
        })?
    }
}

fn read_saved(json: &str) -> Result<Json, Rejection> {
    serde_json::from_str(json).map_err(|_| Rejection::new(codes::STATE_UNUSABLE, "a saved run is damaged"))
}
