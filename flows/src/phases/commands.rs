//! Looking at a saved run, and changing it without running a step.

use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use stepwell_runner::{CancellationToken, Rejection, Scrubber, codes, echo};

use super::gate::{Checklist, Judge};
use super::run::SavedRun;
use super::standing::Standing;
use super::store::Saved;
use super::{Decision, Meta, NewDecision, Requirement, Spared};
use crate::check::{Depth, check_reads};
use crate::model::{APPROVED, DecisionTypes, SKIPPED};
use crate::state::State;
use crate::{Checker, Flow};

const MAX_TEXT: usize = 64 << 10;

/// One run of a flow with phases. Its calls use the disk, and block while they do.
#[derive(Debug)]
pub struct PhasedFlow {
    flow: Flow,
    run: Option<String>,
}

/// Where a run stands.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct PhaseStatus {
    /// False only if `advance` found the gate closed.
    pub ok: bool,
    /// The flow that the run belongs to.
    pub flow: String,
    /// The id of the run.
    pub run: String,
    /// The id of the current phase. It is null once the run is complete.
    pub phase: Option<String>,
    /// Whether the run has passed its last phase.
    pub complete: bool,
    /// Every phase, in order.
    pub phases: Vec<PhaseProgress>,
    /// What the current gate still needs.
    pub unmet: Vec<Requirement>,
    /// What it has.
    pub met: Vec<Requirement>,
    /// The decisions in force, oldest first.
    pub decisions: Vec<Decision>,
    /// Every decision, withdrawn ones too.
    pub history: Vec<Decision>,
    /// The command that takes the run further, unless it is done.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resume: Option<String>,
    /// The target of a rollback that was cut short. The next `run`, `advance` or `rollback`
    /// completes it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rolling_back_to: Option<String>,
    /// What `decide` recorded.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub recorded: Option<Decision>,
    /// The id of the phase that `advance` passed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub passed: Option<String>,
}

/// One phase of a run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct PhaseProgress {
    /// The phase's `id`.
    pub id: String,
    /// Its `name`, or else its id.
    pub name: String,
    /// Whether the run has reached it.
    pub state: PhaseState,
}

/// Where a phase lies from the run's point of view.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[allow(
    missing_docs,
    reason = "the names say it, and with no comments its schema is a plain `enum`"
)]
pub enum PhaseState {
    Passed,
    Current,
    Ahead,
}

/// What a rollback did, or in a dry run would do.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Rollback {
    /// Always true.
    pub ok: bool,
    /// The flow that the run belongs to.
    pub flow: String,
    /// The id of the run.
    pub run: String,
    /// The id of the target, which becomes the current phase.
    pub phase: String,
    /// Whether this only says what would happen.
    pub dry_run: bool,
    /// Relative to the project. A folder that goes whole is listed alone.
    pub deleted: Vec<String>,
    /// What lies under the artifacts' paths and stays.
    pub spared: Vec<Spared>,
    /// The decisions that no longer hold.
    pub withdrawn: Vec<Decision>,
}

impl Checker {
    /// Opens one run of a flow with phases; `None` is the run `default`. Scripts, secrets and
    /// grants are not checked, so a reviewer needs none of them.
    pub fn phased(&self, path: &Path, run: Option<String>) -> Result<PhasedFlow, Rejection> {
        let phased =
            PhasedFlow { flow: self.clone().admit_phases().load(path, Depth::Layout)?, run };
        phased.saved_run()?;
        Ok(phased)
    }
}

impl PhasedFlow {
    /// What the file says.
    pub fn meta(&self) -> Meta {
        Meta::of(self.flow.name(), &self.flow.file.phases)
    }

    /// Where the run stands. One that has never been started stands in its first phase.
    pub fn show(&self) -> Result<PhaseStatus, Rejection> {
        let run = self.saved_run()?;
        let saved = match State::open_existing(&self.flow.runner)? {
            Some(mut state) => run.load_reviewed(&mut state)?,
            None => Saved::default(),
        };
        let standing = self.readable_standing(&run, &saved)?;
        Ok(self.status(&run, saved, standing))
    }

    /// Records a decision in the current phase. It does not drive the run, so it need not wait for
    /// whoever does.
    pub fn decide(&self, decision: NewDecision) -> Result<PhaseStatus, Rejection> {
        let (run, decision) = (self.saved_run()?, self.masked(decision)?);
        let types = DecisionTypes::of(run.phases());
        let mut state = run.open()?;
        loop {
            let standing = run.standing(&run.load_reviewed(&mut state)?.phases)?;
            let phase = run.phases().get(standing.phase).ok_or_else(|| complete(&run))?;
            types.admit(&decision.kind, standing.phase)?;
            // Files are read with the database unlocked, so the run may have left the phase by now.
            let artifacts = run.approved_by(&decision.kind, standing.phase);
            let decided = run.transact(&mut state, |rows| {
                if run.standing(&rows.load()?.phases).is_ok_and(|now| now.phase == standing.phase) {
                    return Ok(Some((
                        rows.decide(&phase.id, decision.clone(), artifacts)?,
                        rows.load()?,
                    )));
                }
                Ok(None)
            })?;
            if let Some((recorded, saved)) = decided {
                return Ok(PhaseStatus {
                    recorded: Some(recorded),
                    ..self.status(&run, saved, standing)
                });
            }
        }
    }

    /// Passes the current gate if it is open, and runs no step. If it is closed, `ok` is false and
    /// `unmet` says why.
    pub fn advance(&self) -> Result<PhaseStatus, Rejection> {
        let run = self.saved_run()?;
        let (_driving, mut state) = (run.drive()?, run.open()?);
        run.recover(&mut state)?;
        let standing = self.readable_standing(&run, &run.load_reviewed(&mut state)?)?;
        let phase = run.phases().get(standing.phase).ok_or_else(|| complete(&run))?;
        let Checklist { unmet, .. } = run.pass_gate(&mut state, standing, &self.scrubber())?;
        let saved = run.transact(&mut state, |rows| rows.load())?;
        let standing = run.standing(&saved.phases)?;
        let passed = unmet.is_empty().then(|| phase.id.clone());
        Ok(PhaseStatus { ok: passed.is_some(), passed, ..self.status(&run, saved, standing) })
    }

    /// Goes back to just before the gate of the phase `to`, whose own steps and artifacts stay.
    pub fn rollback(&self, to: &str, dry_run: bool) -> Result<Rollback, Rejection> {
        let run = self.saved_run()?;
        let ids: Vec<_> = run.phases().iter().map(|phase| &*phase.id).collect();
        let Some(target) = ids.iter().position(|id| *id == to) else {
            return Err(Rejection::not_among(codes::PHASE_UNKNOWN, "phase", to, &ids).field("to"));
        };
        let mut sweep = run.plan_sweep(target, dry_run)?;
        let _driving = (!dry_run).then(|| run.drive()).transpose()?;
        let mut state = State::open_existing(&self.flow.runner)?;
        let mut saved = match &mut state {
            Some(state) => run.transact(state, |rows| rows.load())?,
            None => Saved::default(),
        };

        // Only what stays is held against the file, since rolling back is how a conflict further on
        // is undone.
        saved.phases.truncate(target + 1);
        if let Some(phase) = saved.phases.get_mut(target) {
            phase.passed = false;
        }
        let standing = run.standing(&saved.phases)?;
        let reached = standing.phase.max(saved.phases.len().saturating_sub(1));
        if reached < target {
            let message = format!(
                "the run is in `{}`, and has not reached `{}`",
                echo(ids[reached]),
                echo(to)
            );
            return Err(Rejection::new(codes::PHASE_NOT_REACHED, message)
                .field("to")
                .given(to)
                .admitted(&ids[..=reached]));
        }
        let goes = |decision: &&Decision| {
            !ids[..=target].contains(&&*decision.phase)
                || (decision.phase == to && [APPROVED, SKIPPED].contains(&&*decision.kind))
        };
        let withdrawn = saved
            .decisions
            .iter()
            .filter(|decision| decision.is_in_force())
            .filter(goes)
            .cloned()
            .collect();
        if dry_run {
            let made = state.as_mut().map(|state| run.inventory(state)).transpose()?;
            sweep.run(&made.unwrap_or_default());
        } else {
            let mut state = run.open()?;
            run.close_turn(&mut state)?;
            run.review_approvals(&mut state, standing)?;
            // Saved first: a run that is killed here must not go on as if the deleted files were
            // still there.
            run.transact(&mut state, |rows| rows.roll_back(target, to))?;
            run.finish_rollback(&mut state, &mut sweep)?;
        }
        let (flow, scrubber) = (self.flow.name().to_owned(), self.scrubber());
        let (mut deleted, mut spared) = (sweep.deleted, sweep.spared);
        for path in deleted.iter_mut().chain(spared.iter_mut().map(|spared| &mut spared.path)) {
            *path = scrubber.text(path).into_owned();
        }
        Ok(Rollback {
            ok: true,
            flow,
            run: run.id.to_owned(),
            phase: to.to_owned(),
            dry_run,
            deleted,
            spared,
            withdrawn,
        })
    }

    fn saved_run(&self) -> Result<SavedRun<'_>, Rejection> {
        SavedRun::new(&self.flow, self.run.as_deref())
    }

    fn scrubber(&self) -> Scrubber {
        self.flow.runner.begin(CancellationToken::new()).scrubber()
    }

    /// Where the run stands, if the policy lets its gate be judged.
    fn readable_standing(&self, run: &SavedRun<'_>, saved: &Saved) -> Result<Standing, Rejection> {
        let standing = run.standing(&saved.phases)?;
        let admitted = run
            .phases()
            .get(standing.phase)
            .map(|phase| check_reads(&self.flow.runner, phase, Some(run.id)));
        admitted
            .transpose()
            .map(|_| standing)
            .map_err(|rejection| self.flow.origin.mark(rejection, run.project()))
    }

    fn masked(&self, mut decision: NewDecision) -> Result<NewDecision, Rejection> {
        let scrubber = self.scrubber();
        let NewDecision { subject, note, reviewer, .. } = &mut decision;
        for (field, text) in [("subject", subject), ("note", note), ("reviewer", reviewer)] {
            let Some(text) = text else { continue };
            if text.len() > MAX_TEXT || (field != "note" && text.trim().is_empty()) {
                let rejection = Rejection::new(
                    codes::INVALID_VALUE,
                    format!("the {field} is blank, or over 64 KiB"),
                );
                return Err(rejection
                    .field(field)
                    .constraint("text that is not blank")
                    .max(MAX_TEXT as u64));
            }
            *text = scrubber.text(text).into_owned();
        }
        Ok(decision)
    }

    fn status(&self, run: &SavedRun<'_>, saved: Saved, standing: Standing) -> PhaseStatus {
        let scrubber = self.scrubber();
        let judge = Judge::new(run, &saved.decisions, &scrubber);
        let Checklist { met, unmet } = judge.checklist(standing);
        let progress = run.phases().iter().enumerate().map(|(index, phase)| {
            let state = match index.cmp(&standing.phase) {
                std::cmp::Ordering::Less => PhaseState::Passed,
                std::cmp::Ordering::Equal => PhaseState::Current,
                std::cmp::Ordering::Greater => PhaseState::Ahead,
            };
            PhaseProgress { id: phase.id.clone(), name: phase.name.clone(), state }
        });
        let phase = run.phases().get(standing.phase).map(|phase| phase.id.clone());
        let is_done = phase.is_none() && (saved.cleaned || self.flow.plan.body.cleanup.is_empty());
        PhaseStatus {
            ok: true,
            flow: self.flow.name().to_owned(),
            run: run.id.to_owned(),
            complete: phase.is_none(),
            phase,
            phases: progress.collect(),
            unmet,
            met,
            decisions: judge.decisions.into_iter().cloned().collect(),
            resume: (!is_done).then(|| run.command("run", &[])),
            history: saved.decisions,
            rolling_back_to: saved.rolling_back_to,
            recorded: None,
            passed: None,
        }
    }
}

fn complete(run: &SavedRun<'_>) -> Rejection {
    Rejection::new(
        codes::RUN_COMPLETE,
        format!("the run `{}` has passed its last phase", echo(run.id)),
    )
}
