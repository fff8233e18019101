//! Where a run stands, found by holding what has happened against the file as it is now.

use stepwell_runner::{Json, Rejection, codes, echo};

use super::run::SavedRun;
use super::store::SavedPhase;
use crate::StepKind;
use crate::plan::{Node, walk};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Standing {
    /// The index of the current phase. It is the count of phases once the run is complete.
    pub phase: usize,
    /// How many of its steps have finished, nested ones included.
    pub finished: usize,
    /// Whether a step began and never reported.
    pub in_mid_step: bool,
}

impl Standing {
    fn of(phase: usize, past: Option<&SavedPhase>) -> Self {
        let finished = past.map_or(0, |past| past.finished.len());
        Self { phase, finished, in_mid_step: past.is_some_and(|past| !past.running.is_empty()) }
    }
}

/// Identifies a step by what it does and where it lies.
pub(super) fn digest(node: &Node) -> String {
    // A step that is added to a `when` that did not hold must not be taken for one that is due.
    let extent = if node.step.kind() == StepKind::When || node.stands_apart() {
        node.end - node.index
    } else {
        0
    };
    let identity = Json::of(&(node.step.identity(), node.depth, node.cleanup, extent));
    blake3::hash(identity.as_json().as_bytes()).to_hex()[..32].to_owned()
}

impl SavedRun<'_> {
    /// An edit is a conflict if it changes what has already happened. What lies ahead may change
    /// freely.
    pub fn standing(&self, saved: &[SavedPhase]) -> Result<Standing, Rejection> {
        for (index, past) in saved.iter().enumerate() {
            let id = echo(&past.id);
            let problem = match self.phases().iter().position(|phase| phase.id == past.id) {
                None => format!("it has entered the phase `{id}`, which the file no longer has"),
                Some(now) if now != index => {
                    let intruder = echo(&self.phases()[index].id);
                    format!(
                        "it entered `{id}` as phase {}, and the file now has `{intruder}` there",
                        index + 1
                    )
                }
                Some(_) => {
                    self.compare_steps(index, past, past.passed || index + 1 < saved.len())?;
                    continue;
                }
            };
            let field = (index < self.phases().len()).then(|| &self.phases()[index].place);
            let rejection = field
                .into_iter()
                .fold(self.conflict(&problem, index.checked_sub(1)), |no, place| place.mark(no));
            return Err(self.flow.origin.mark(rejection.given(&*past.id), self.project()));
        }
        // A withdrawn approval can close a gate that lies behind phases which were entered since.
        let current = saved.iter().position(|past| !past.passed).unwrap_or(saved.len());
        Ok(Standing::of(current, saved.get(current)))
    }

    fn compare_steps(
        &self,
        index: usize,
        past: &SavedPhase,
        is_left: bool,
    ) -> Result<(), Rejection> {
        let (nodes, id) = (walk(&self.flow.plan.phases[index]).collect::<Vec<_>>(), echo(&past.id));
        let at_step = |position: usize, rejection| match nodes.get(position) {
            Some(node) => node.origin.mark(node.step.place.mark(rejection), self.project()),
            None => {
                self.flow.origin.mark(self.phases()[index].place.mark(rejection), self.project())
            }
        };
        let change = |position: usize, saved: &str| match nodes.get(position) {
            Some(node) => (digest(node) != saved).then_some("changed"),
            None => Some("removed"),
        };
        let in_scopes = past.scopes.values().flatten().map(|(position, saved)| (*position, saved));
        for (position, saved) in past.finished.iter().enumerate().chain(in_scopes) {
            if let Some(change) = change(position, saved) {
                let problem =
                    format!("step {} of `{id}` has finished, and was {change} since", position + 1);
                return Err(at_step(position, self.conflict(&problem, index.checked_sub(1))));
            }
        }
        for (&position, saved) in &past.running {
            if let Some(change) = change(position, saved) {
                let problem = format!(
                    "step {} of `{id}` never reported, and was {change} since",
                    position + 1
                );
                let retry = self.command("run", &["--retry-step"]);
                let recovery = format!("Check what the step did, then go on with `{retry}`.");
                return Err(at_step(position, self.conflict(&problem, None).recovery(recovery)));
            }
        }
        if is_left && nodes.len() > past.finished.len() {
            let problem = format!("it has passed `{id}`, which has gained a step");
            return Err(at_step(past.finished.len(), self.conflict(&problem, Some(index))));
        }
        Ok(())
    }

    /// `sound` is the latest phase that the run can be rolled back to.
    fn conflict(&self, problem: &str, sound: Option<usize>) -> Rejection {
        let roll_back =
            sound.map(|index| self.command("phase rollback", &["--to", &self.phases()[index].id]));
        let roll_back =
            roll_back.map(|command| format!("go back with `{command}`, ")).unwrap_or_default();
        let restart = self.command("run", &["--restart"]);
        Rejection::new(
            codes::RUN_CONFLICT,
            format!("the flow contradicts its saved run `{}`: {problem}", echo(self.id)),
        )
        .recovery(format!("Undo the edit, {roll_back}or begin anew with `{restart}`."))
    }
}
