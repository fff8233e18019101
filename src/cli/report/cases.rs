//! Groups a flow's steps into test cases: one for each item of an `each`, and one for each other
//! counted step.

use std::collections::HashMap;

use stepwell_flows::{StepKind, StepReport};
use stepwell_runner::Status;

pub struct Case<'a> {
    /// No other case of the flow has it, since CI servers merge cases that share a name.
    pub name: String,
    pub steps: Vec<&'a StepReport>,
    /// How it failed in attempts that were repeated.
    pub earlier_failures: Vec<&'a StepReport>,
}

pub fn cases(steps: &[StepReport]) -> Vec<Case<'_>> {
    let mut cases: Vec<Case<'_>> = Vec::new();
    // The steps that the current one lies within, outermost first.
    let mut parents: Vec<&StepReport> = Vec::new();
    let (mut by_item, mut by_step, mut earlier) = (HashMap::new(), HashMap::new(), Vec::new());
    for step in steps {
        parents.truncate(step.depth as usize);
        let failures = step.earlier_attempts.iter().flatten().filter(|step| step.failure.is_some());
        earlier.extend(failures.map(|failure| (failure, cases.len())));
        let each = parents.iter().rfind(|parent| {
            parent.kind == StepKind::Each && parent.iteration.len() < step.iteration.len()
        });
        // An item that only echoes is still a case. One that only holds other items is not.
        if step.is_counted() || (each.is_some() && step.kind == StepKind::Echo) {
            let place = match each {
                Some(each) => *by_item.entry((each.index, &step.iteration)).or_insert(cases.len()),
                None => cases.len(),
            };
            if place == cases.len() {
                cases.push(Case {
                    name: name(&parents, step),
                    steps: Vec::new(),
                    earlier_failures: Vec::new(),
                });
            }
            cases[place].steps.push(step);
            if step.attempt.is_some() && step.status != Status::Skip {
                by_step.insert((step.index, &step.iteration), place);
            }
        }
        parents.push(step);
    }
    for (failure, first_of_retry) in earlier {
        // The last attempt may not have come to the step that failed.
        let place =
            by_step.get(&(failure.index, &failure.iteration)).copied().unwrap_or(first_of_retry);
        let last = cases.len().saturating_sub(1);
        if let Some(case) = cases.get_mut(place.min(last)) {
            case.earlier_failures.push(failure);
        }
    }
    let mut copies = HashMap::<String, usize>::new();
    for case in &mut cases {
        let count = copies.entry(case.name.clone()).or_default();
        *count += 1;
        if *count > 1 {
            case.name = format!("{} ({count})", case.name);
        }
    }
    cases
}

/// The names of the steps and items that lead to it. Only a step with no name is told by its index,
/// which changes when a step is inserted.
fn name(parents: &[&StepReport], step: &StepReport) -> String {
    let mut parts = Vec::new();
    let children = parents.iter().skip(1).copied().chain([step]);
    for (parent, child) in parents.iter().zip(children) {
        let item = child.item.as_deref().filter(|_| child.iteration.len() > parent.iteration.len());
        match (&parent.name, item) {
            // Such a name is the item's own.
            (Some(name), Some(_)) if name.contains("{{item:") => {}
            (Some(name), _) => parts.push(name.clone()),
            (None, Some(_)) => parts.push(format!("each {}", parent.target)),
            (None, None) => {}
        }
        if let Some(item) = item {
            parts.push(item.to_owned());
            if child.iteration.len() == step.iteration.len() {
                return parts.join(" > ");
            }
        }
    }
    parts.push(
        step.name
            .clone()
            .unwrap_or_else(|| format!("{} {} {}", step.index, step.kind, step.target)),
    );
    parts.join(" > ")
}
