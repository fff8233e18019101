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
    /// Whether the next step began and never reported.
    pub in_mid_step: bool,
}

/// Identifies a step by what it does and where it lies.
pub(super) fn digest(node: &Node) -> String {
    // A step that is added to a `when` that did not hold must not be taken for one that is due.
    let extent = if node.step.kind() == StepKind::When { node.end - node.index } else { 0 };
    let identity = Json::of(&(node.step.identity(), node.depth, node.cleanup, extent));
    blake3::hash(identity.as_json().as_bytes()).to_hex()[..32].to_owned()
}

impl SavedRun<'_> {
    /// An edit is a conflict if it changes what has already happened. What lies ahead may change freely.
    pub fn standing(&self, saved: &[SavedPhase]) -> Result<Standing, Rejection> {
        for (index, past) in saved.iter().enumerate() {
            let id = echo(&past.id);
            let problem = match self.phases().iter().position(|phase| phase.id == past.id) {
                None => format!("it has entered the phase `{id}`, which the file no longer has"),
                Some(now) if now != index => {
                    let intruder = echo(&self.phases()[index].id);
                    format!("it entered `{id}` as phase {}, and the file now has `{intruder}` there", index + 1)
                }
                Some(_) => {
                    self.compare_steps(index, past)?;
                    continue;
                }
            };
            let field = (index < self.phases().len()).then(|| &self.phases()[index].place);
            let rejection =
                field.into_iter().fold(self.conflict(&problem, index.checked_sub(1)), |no, place| place.mark(no));
            return Err(self.flow.origin.mark(rejection.given(&*past.id), self.project()));
        }
        Ok(match saved.last().filter(|last| !last.passed) {
            Some(last) => {
                Standing { phase: saved.len() - 1, finished: last.finished.len(), in_mid_step: last.running.is_some() }
            }
            None => Standing { phase: saved.len(), ..Standing::default() },
        })
    }

    fn compare_steps(&self, index: usize, past: &SavedPhase) -> Result<(), Rejection> {
        let (mut steps, id) = (walk(&self.flow.plan.phases[index]), echo(&past.id));
        let at_step = |node: &Node, rejection| node.origin.mark(node.step.place.mark(rejection), self.project());
        for (number, saved) in past.finished.iter().chain(&past.running).enumerate() {
            let step = steps.next();
            if step.is_some_and(|step| digest(step) == *saved) {
                continue;
            }
            let change = if step.is_some() { "changed" } else { "removed" };
            let rejection = if number < past.finished.len() {
                self.conflict(
                    &format!("step {} of `{id}` has finished, and was {change} since", number + 1),
                    index.checked_sub(1),
                )
            } else {
                let retry = self.command("run", &["--retry-step"]);
                self.conflict(&format!("step {} of `{id}` never reported, and was {change} since", number + 1), None)
                    .recovery(format!("Check what the step did, then go on with `{retry}`."))
            };
            return Err(match step {
                Some(step) => at_step(step, rejection),
                None => self.flow.origin.mark(self.phases()[index].place.mark(rejection), self.project()),
            });
        }
        match steps.next().filter(|_| past.passed) {
            Some(added) => Err(at_step(
                added,
                self.conflict(&format!("it has passed `{id}`, which has gained a step"), Some(index)),
            )),
            None => Ok(()),
        }
    }

    /// `sound` is the latest phase that the run can be rolled back to.
    fn conflict(&self, problem: &str, sound: Option<usize>) -> Rejection {
        let roll_back = sound.map(|index| self.command("phase rollback", &["--to", &self.phases()[index].id]));
        let roll_back = roll_back.map(|command| format!("go back with `{command}`, ")).unwrap_or_default();
        let restart = self.command("run", &["--restart"]);
        Rejection::new(
            codes::RUN_CONFLICT,
            format!("the flow contradicts its saved run `{}`: {problem}", echo(self.id)),
        )
        .recovery(format!("Undo the edit, {roll_back}or begin anew with `{restart}`."))
    }
}
