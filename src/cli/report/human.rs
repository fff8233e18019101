//! One flow, for a person: a line for each step, with its log and its failure beneath.

use std::fmt::Write;

use stepwell_flows::{Report, StepKind, StepReport};
use stepwell_runner::Status;

use super::batch::{Batch, Ended};
use crate::cli::exit::Exit;
use crate::cli::selection::describe_left_out;
use crate::cli::text::{self, BAD, FAINT, GOOD, NOTICE, STRONG};
use crate::cli::{diagnostic, phase};

/// What has been said of a flow so far, so that its report adds only what no event told.
#[derive(Default)]
pub struct Narration {
    begun: bool,
    warnings: usize,
    steps: usize,
    phase: Option<String>,
    in_cleanup: bool,
    /// Of the last step.
    iteration: Vec<usize>,
}

impl Narration {
    pub fn begin(
        &mut self,
        page: &mut String,
        label: &str,
        name: Option<&str>,
        prerequisite: Option<&str>,
    ) {
        if std::mem::replace(&mut self.begun, true) {
            return;
        }
        let label = text::safe_line(label);
        let _ = match name {
            Some(name) => writeln!(
                page,
                "{STRONG}{}{STRONG:#}  {FAINT}{label}{FAINT:#}",
                text::safe_line(name)
            ),
            None => writeln!(page, "{STRONG}{label}{STRONG:#}"),
        };
        if let Some(prerequisite) = prerequisite {
            let _ = writeln!(
                page,
                "  {NOTICE}needs{NOTICE:#} {}",
                text::safe_line(prerequisite.trim())
            );
        }
    }

    pub fn warning(&mut self, page: &mut String, warning: &stepwell_flows::Warning) {
        self.warnings += 1;
        page.extend(["  ", &diagnostic::warning(warning)]);
    }

    pub fn phase(&mut self, page: &mut String, id: &str, name: &str) {
        self.phase = Some(id.to_owned());
        let title =
            if name.is_empty() || name == id { id.to_owned() } else { format!("{id}: {name}") };
        let _ = writeln!(page, "  {STRONG}phase {}{STRONG:#}", text::safe_line(&title));
    }

    pub fn step(&mut self, page: &mut String, step: &StepReport) {
        self.steps += 1;
        if let Some(id) = step.phase.as_ref().filter(|id| self.phase.as_ref() != Some(id)) {
            self.phase(page, id, id);
        }
        let margin = "  ".repeat(step.depth as usize + 1);
        if !std::mem::replace(&mut self.in_cleanup, step.cleanup) && step.cleanup {
            let _ = writeln!(page, "{margin}{FAINT}cleanup{FAINT:#}");
        }
        if let Some(item) = step.item.as_deref()
            && !self.iteration.starts_with(&step.iteration)
        {
            let _ = writeln!(page, "{margin}{FAINT}item{FAINT:#} {}", text::safe_line(item));
        }
        self.iteration.clone_from(&step.iteration);
        let _ = write_step(page, &margin, step);
    }

    pub fn end(&mut self, page: &mut String, ended: &Ended) {
        let report = match &ended.result {
            Ok(report) => report,
            Err(rejection) => {
                self.begin(page, &ended.label, None, None);
                return indent(page, "  ", &diagnostic::rejection(rejection));
            }
        };
        self.begin(
            page,
            &ended.label,
            report.name.as_deref(),
            report.execution_prerequisite.as_deref(),
        );
        for warning in report.warnings.iter().skip(self.warnings) {
            self.warning(page, warning);
        }
        for step in report.steps.iter().skip(self.steps) {
            self.step(page, step);
        }
        if let Some(gate) = &report.gate {
            indent(page, "  ", &phase::describe_gate(gate));
        }
    }
}

fn write_step(page: &mut String, margin: &str, step: &StepReport) -> std::fmt::Result {
    let (kind, target) = (step.kind, text::safe_line(&step.target));
    let title = match &step.name {
        Some(name) => text::safe_line(name).into_owned(),
        None => format!("{kind} {target}"),
    };
    let reason = step.reason.as_deref().unwrap_or_default();
    let (style, mark) = match step.status {
        Status::Pass if kind == StepKind::Echo => {
            text::push_lines(page, &format!("{margin}{FAINT}»{FAINT:#} "), &step.target);
            return Ok(());
        }
        Status::Skip => {
            return writeln!(
                page,
                "{margin}{FAINT}- {title}  skipped: {}{FAINT:#}",
                text::safe_line(reason)
            );
        }
        // It only heads the steps within it, which say how it went.
        Status::Pass if !step.is_counted() => (FAINT, '•'),
        Status::Pass => (GOOD, '✓'),
        Status::Fail | Status::Error => (BAD, '✗'),
    };
    write!(page, "{margin}{style}{mark}{style:#} {title}")?;
    match (step.backend, step.duration_ms.map(text::duration)) {
        (Some(backend), Some(took)) => writeln!(page, "  {FAINT}{backend}, {took}{FAINT:#}")?,
        (None, Some(took)) if kind == StepKind::Tool => writeln!(page, "  {FAINT}{took}{FAINT:#}")?,
        _ => page.push('\n'),
    }
    for (number, steps) in (1..).zip(&step.earlier_attempts) {
        let reason = steps
            .iter()
            .find(|step| step.failure.is_some())
            .and_then(|step| step.reason.as_deref());
        let reason =
            text::safe_line(reason.and_then(|reason| reason.lines().next()).unwrap_or_default());
        writeln!(page, "{margin}  {FAINT}attempt {number}: {reason}{FAINT:#}")?;
    }
    if let Some(log) = step.script_log.as_deref().filter(|log| !log.is_empty()) {
        text::push_lines(page, &format!("{margin}  {FAINT}│{FAINT:#} "), log);
    }
    if let Some(failure) = &step.failure {
        indent(page, &format!("{margin}  "), &diagnostic::failure(reason, failure));
    }
    Ok(())
}

fn indent(page: &mut String, margin: &str, styled: &str) {
    for line in styled.lines() {
        page.extend([margin, line, "\n"]);
    }
}

/// The last line of a flow.
pub fn summary(report: &Report) -> String {
    if report.is_skipped() {
        return format!("{NOTICE}SKIPPED{NOTICE:#}  no step ran\n");
    }
    let counts = [
        (report.passed, "passed"),
        (report.failed, "failed"),
        (report.errored, "errored"),
        (report.skipped, "skipped"),
    ];
    last_line(Exit::of(report), "", &counts, report.duration_ms)
}

/// The last lines of several flows: those that did not pass, and the counts.
pub fn batch_summary(batch: &Batch<'_>) -> String {
    let outcome = |flow: &Ended| if flow.is_skipped() { "skipped" } else { word(flow.exit()) };
    let count = |way| batch.flows.iter().filter(|flow| outcome(flow) == way).count();
    let counts = ["passed", "failed", "rejected", "waiting", "interrupted", "skipped"]
        .map(|way| (count(way), way));
    let subject = format!("{}: ", text::count(batch.flows.len(), "flow"));
    let mut page = last_line(batch.exit(), &subject, &counts, batch.duration_ms);
    for flow in batch.flows.iter().filter(|flow| outcome(flow) != "passed") {
        let name = flow.result.as_ref().ok().and_then(|report| report.name.as_ref());
        let title =
            name.map_or_else(|| flow.label.clone(), |name| format!("{name} ({})", flow.label));
        let _ = writeln!(page, "  {:12}{}", outcome(flow), text::safe_line(&title));
    }
    page + &describe_left_out(batch.left_out)
}

fn last_line(exit: Exit, subject: &str, counts: &[(usize, &str)], ms: f64) -> String {
    let shown = counts.iter().enumerate().filter(|(place, (count, _))| *place == 0 || *count > 0);
    let counts: Vec<_> = shown.map(|(_, (count, word))| format!("{count} {word}")).collect();
    let style = match exit {
        Exit::Passed => GOOD,
        Exit::Waiting | Exit::Interrupted => NOTICE,
        Exit::Failed | Exit::Rejected => BAD,
    }
    .bold();
    format!(
        "{style}{}{style:#}  {subject}{} in {}\n",
        word(exit).to_uppercase(),
        counts.join(", "),
        text::duration(ms)
    )
}

fn word(exit: Exit) -> &'static str {
    match exit {
        Exit::Passed => "passed",
        Exit::Waiting => "waiting",
        Exit::Failed => "failed",
        Exit::Rejected => "rejected",
        Exit::Interrupted => "interrupted",
    }
}
