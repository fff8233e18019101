//! One flow, for a person: a line for each step, with its log and its failure beneath.

use std::fmt::Write;

use stepwell_flows::{Report, StepKind, StepReport};
use stepwell_runner::Status;

use super::batch::{Batch, Ended};
use crate::cli::exit::Exit;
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
}

impl Narration {
    pub fn begin(&mut self, page: &mut String, label: &str, prerequisite: Option<&str>) {
        if std::mem::replace(&mut self.begun, true) {
            return;
        }
        let _ = writeln!(page, "{STRONG}{}{STRONG:#}", text::safe_line(label));
        if let Some(prerequisite) = prerequisite {
            let _ = writeln!(page, "  {NOTICE}needs{NOTICE:#} {}", text::safe_line(prerequisite.trim()));
        }
    }

    pub fn warning(&mut self, page: &mut String, warning: &stepwell_flows::Warning) {
        self.warnings += 1;
        page.extend(["  ", &diagnostic::warning(warning)]);
    }

    pub fn phase(&mut self, page: &mut String, id: &str, name: &str) {
        self.phase = Some(id.to_owned());
        let title = if name.is_empty() || name == id { id.to_owned() } else { format!("{id}: {name}") };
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
        let _ = write_step(page, &margin, step);
    }

    pub fn end(&mut self, page: &mut String, ended: &Ended) {
        let report = match &ended.result {
            Ok(report) => report,
            Err(rejection) => {
                self.begin(page, &ended.label, None);
                return indent(page, "  ", &diagnostic::rejection(rejection));
            }
        };
        self.begin(page, &ended.label, report.execution_prerequisite.as_deref());
        report.warnings.iter().skip(self.warnings).for_each(|warning| self.warning(page, warning));
        report.steps.iter().skip(self.steps).for_each(|step| self.step(page, step));
        if let Some(gate) = &report.gate {
            indent(page, "  ", &phase::describe_gate(gate));
        }
    }
}

fn write_step(page: &mut String, margin: &str, step: &StepReport) -> std::fmt::Result {
    let (kind, target) = (step.kind, text::safe_line(&step.target));
    let reason = step.reason.as_deref().unwrap_or_default();
    let (style, mark) = match step.status {
        Status::Pass if kind == StepKind::Echo => {
            text::push_lines(page, &format!("{margin}{FAINT}»{FAINT:#} "), &step.target);
            return Ok(());
        }
        Status::Skip => {
            return writeln!(page, "{margin}{FAINT}- {kind} {target}  skipped: {}{FAINT:#}", text::safe_line(reason));
        }
        Status::Pass => (GOOD, '✓'),
        Status::Fail | Status::Error => (BAD, '✗'),
    };
    write!(page, "{margin}{style}{mark}{style:#} {kind} {target}")?;
    match (step.backend, step.duration_ms.map(text::duration)) {
        (Some(backend), Some(took)) => writeln!(page, "  {FAINT}{backend}, {took}{FAINT:#}")?,
        (None, Some(took)) if kind == StepKind::Tool => writeln!(page, "  {FAINT}{took}{FAINT:#}")?,
        _ => page.push('\n'),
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
    styled.lines().for_each(|line| page.extend([margin, line, "\n"]));
}

/// The last line of a flow.
pub fn summary(report: &Report) -> String {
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
    let count = |exit| batch.flows.iter().filter(|flow| flow.exit() == exit).count();
    let ways = [Exit::Passed, Exit::Failed, Exit::Rejected, Exit::Waiting, Exit::Interrupted];
    let counts = ways.map(|exit| (count(exit), word(exit)));
    let mut page =
        last_line(batch.exit(), &format!("{}: ", text::count(batch.flows.len(), "flow")), &counts, batch.duration_ms);
    for flow in batch.flows.iter().filter(|flow| flow.exit() != Exit::Passed) {
        let _ = writeln!(page, "  {:12}{}", word(flow.exit()), text::safe_line(&flow.label));
    }
    page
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
    format!("{style}{}{style:#}  {subject}{} in {}\n", word(exit).to_uppercase(), counts.join(", "), text::duration(ms))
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
