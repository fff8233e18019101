//! Folds each run's report into a comparison, so that memory does not grow with the runs' documents
//! and logs.

use std::collections::{BTreeMap, BTreeSet};

use stepwell_flows::{Report, StepKind, StepReport};
use stepwell_runner::{Backend, Status};

use super::comparison::{
    Agreement, Comparison, LIVE_NOTICE, Side, StepComparison, TAPED_NOTICE, Verdict,
};
use super::document::Documents;
use super::log::Logs;

const MAX_LISTED: usize = 50;
/// Medians closer than this ratio are within the noise of a few runs.
const NOISE: f64 = 1.1;

pub struct Tally {
    is_live: bool,
    runs: usize,
    /// By index, and by the items that they lie within.
    steps: BTreeMap<(usize, Vec<usize>), StepTally>,
}

/// One run on one backend.
pub struct Round {
    pub report: Report,
    /// The entries of its tape that it did not ask for, each with the id of its step.
    pub unused: Vec<(String, String)>,
}

struct StepTally {
    id: String,
    kind: StepKind,
    target: String,
    /// Whether it is a script that names no backend. Other steps are listed only if their verdicts
    /// differ.
    follows_default: bool,
    sandbox: Runs,
    node: Runs,
}

/// One step's runs on one backend.
#[derive(Default)]
struct Runs {
    verdicts: Vec<Verdict>,
    times_ms: Vec<f64>,
    peak_memory_bytes: Option<u64>,
    documents: Documents,
    logs: Logs,
    /// What it left unused on the tape.
    unused: BTreeSet<String>,
}

impl Tally {
    pub fn new(is_live: bool) -> Self {
        Self { is_live, runs: 0, steps: BTreeMap::new() }
    }

    /// Adds one run on each backend.
    pub fn add(&mut self, sandbox: &Round, node: &Round) {
        self.runs += 1;
        for (backend, Round { report, unused }) in
            [(Backend::Sandbox, sandbox), (Backend::Node, node)]
        {
            let mut unused_by_step: BTreeMap<_, Vec<_>> = BTreeMap::new();
            for (id, what) in unused {
                unused_by_step.entry(id).or_default().push(what.clone());
            }
            for ran in &report.steps {
                let step =
                    self.steps.entry((ran.index, ran.iteration.clone())).or_insert_with(|| {
                        StepTally {
                            id: without_attempts(&ran.id),
                            kind: ran.kind,
                            target: ran.target.clone(),
                            follows_default: ran.kind == StepKind::Script && !ran.backend_named,
                            sandbox: Runs::default(),
                            node: Runs::default(),
                        }
                    });
                let runs =
                    if backend == Backend::Sandbox { &mut step.sandbox } else { &mut step.node };
                runs.add(ran, step.follows_default);
                if ran.status != Status::Skip {
                    runs.unused.extend(unused_by_step.remove(&ran.id).unwrap_or_default());
                }
            }
        }
    }

    pub fn finish(self, flow: String, interrupted: bool) -> Comparison {
        let steps: Vec<_> =
            self.steps.into_iter().filter_map(|((index, _), step)| step.compare(index)).collect();
        Comparison {
            flow,
            agree: steps.iter().all(|step| step.agree),
            runs: self.runs,
            interrupted,
            live: self.is_live,
            notice: if self.is_live { LIVE_NOTICE } else { TAPED_NOTICE },
            steps,
        }
    }
}

impl Runs {
    fn add(&mut self, step: &StepReport, in_full: bool) {
        let verdict = Verdict {
            status: step.status,
            kind: step.failure.as_ref().and_then(|failure| failure.kind),
            error_code: step.failure.as_ref().map(|failure| failure.error_code.to_string()),
            reason: step.reason.as_deref().map(str::to_owned),
            runs: 1,
        };
        match self.verdicts.iter_mut().find(|known| known.is_like(&verdict)) {
            Some(known) => known.runs += 1,
            None => self.verdicts.push(verdict),
        }
        if in_full && step.status != Status::Skip {
            self.times_ms.extend(step.duration_ms);
            self.peak_memory_bytes = self.peak_memory_bytes.max(step.peak_memory_bytes);
            if let Some(output) = &step.output {
                self.documents.add(output);
            }
            self.logs.add(step.script_log.as_deref().unwrap_or_default());
        }
    }

    fn always_skipped(&self) -> bool {
        self.verdicts.iter().all(|verdict| verdict.status == Status::Skip)
    }

    fn into_side(self) -> Side {
        let mut times_ms = self.times_ms;
        times_ms.sort_by(f64::total_cmp);
        let last = times_ms.len().checked_sub(1);
        Side {
            verdicts: self.verdicts,
            median_ms: last.map(|last| times_ms[last / 2].midpoint(times_ms[last.div_ceil(2)])),
            p99_ms: last.map(|last| times_ms[((last + 1) * 99).div_ceil(100) - 1]),
            peak_memory_bytes: self.peak_memory_bytes,
            times_ms,
        }
    }
}

impl StepTally {
    fn compare(self, index: usize) -> Option<StepComparison> {
        let Self { id, kind, target, follows_default, sandbox, node } = self;
        let verdict = agreement(
            (!sandbox.always_skipped() || !node.always_skipped()).then(|| {
                !sandbox
                    .verdicts
                    .iter()
                    .any(|left| node.verdicts.iter().any(|right| left.is_like(right)))
            }),
            sandbox.verdicts.len() + node.verdicts.len() > 2,
        );
        // A step that one backend never reached only echoes the difference that stopped it.
        let is_news =
            verdict == Agreement::Differs && !sandbox.always_skipped() && !node.always_skipped();
        if !follows_default && !is_news {
            return None;
        }

        let varying: BTreeSet<_> =
            sandbox.documents.varying().chain(node.documents.varying()).collect();
        let differences = Documents::differences(&sandbox.documents, &node.documents);
        let document =
            agreement(differences.as_ref().map(|found| !found.is_empty()), !varying.is_empty());
        let log_diff = Logs::diff(&sandbox.logs, &node.logs);
        let log = agreement(
            log_diff.as_ref().map(|diff| !diff.is_empty()),
            sandbox.logs.varies() || node.logs.varies(),
        );
        let (differences, differences_omitted) = capped(differences.unwrap_or_default());
        let (varying, varying_omitted) = capped(varying.into_iter().map(str::to_owned).collect());

        let (only_in_sandbox, _) =
            capped(node.unused.difference(&sandbox.unused).cloned().collect());

        let (sandbox, node) = (sandbox.into_side(), node.into_side());
        // To fail early is not to be fast.
        let medians =
            sandbox.median_ms.zip(node.median_ms).filter(|_| verdict != Agreement::Differs);
        let ratio = medians.map(|(sandbox, node)| node / sandbox).filter(|ratio| ratio.is_normal());
        let speedup = ratio.map(|ratio| ratio.max(ratio.recip()));
        let faster = ratio.map(|ratio| if ratio > 1.0 { Backend::Sandbox } else { Backend::Node });
        Some(StepComparison {
            index,
            id,
            kind,
            target,
            agree: ![verdict, document, log].contains(&Agreement::Differs)
                && only_in_sandbox.is_empty(),
            verdict,
            document,
            log,
            differences,
            differences_omitted,
            log_diff: log_diff.unwrap_or_default(),
            only_in_sandbox,
            varying,
            varying_omitted,
            sandbox,
            node,
            faster: faster.filter(|_| speedup > Some(NOISE)),
            speedup,
        })
    }
}

/// Only the last attempt of a `retry` counts, whichever that is.
fn without_attempts(id: &str) -> String {
    let parts: Vec<_> =
        id.split('.').map(|part| part.split_once('#').map_or(part, |(step, _)| step)).collect();
    parts.join(".")
}

fn agreement(differs: Option<bool>, varies: bool) -> Agreement {
    match differs {
        None => Agreement::Absent,
        Some(true) => Agreement::Differs,
        Some(false) if varies => Agreement::Varies,
        Some(false) => Agreement::Same,
    }
}

fn capped<T>(mut list: Vec<T>) -> (Vec<T>, usize) {
    let omitted = list.len().saturating_sub(MAX_LISTED);
    list.truncate(MAX_LISTED);
    (list, omitted)
}
