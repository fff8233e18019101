//! A comparison, for a terminal.

use std::fmt::Write;

use stepwell_runner::Status;

use super::comparison::{Agreement, Comparison, StepComparison};
use crate::cli::text::{self, BAD, FAINT, GOOD, NOTICE, STRONG};

/// How many lines of a log's diff are shown. The JSON and the HTML page have them all.
const SHOWN_LINES: usize = 40;

pub fn render(comparison: &Comparison) -> String {
    let mut page = String::new();
    for step in &comparison.steps {
        let _ = write_step(&mut page, step);
    }
    let style = if comparison.agree { GOOD } else { BAD }.bold();
    let stopped = if comparison.interrupted { "Interrupted. " } else { "" };
    page + &format!("\n{style}{stopped}{}{style:#}\n", comparison.conclusion())
}

fn write_step(page: &mut String, step: &StepComparison) -> std::fmt::Result {
    if step.verdict == Agreement::Absent {
        return writeln!(page, "\n{FAINT}- {}  reached on neither backend{FAINT:#}", step.title());
    }
    let (style, mark) = if step.agree { (GOOD, '✓') } else { (BAD, '✗') };
    write!(page, "\n{style}{mark}{style:#} {STRONG}{}{STRONG:#}\n ", step.title())?;
    for (aspect, agreement) in step.aspects() {
        let style = match agreement {
            Agreement::Same => GOOD,
            Agreement::Varies => NOTICE,
            Agreement::Differs => BAD,
            Agreement::Absent => continue,
        };
        write!(page, "   {aspect} {style}{}{style:#}", agreement.word())?;
    }
    writeln!(
        page,
        "\n    {FAINT}{:8}{:>11}{:>11}{:>13}{FAINT:#}",
        "", "median", "p99", "peak memory"
    )?;
    for (backend, side) in step.sides() {
        let [median, p99, memory] = side.figures();
        writeln!(page, "    {backend:8}{median:>11}{p99:>11}{memory:>13}")?;
    }
    if let Some(speed) = step.speed() {
        writeln!(page, "    {speed}")?;
    }

    let verdicts = || {
        step.sides()
            .into_iter()
            .flat_map(|(backend, side)| side.verdicts.iter().map(move |v| (backend, v)))
    };
    if verdicts().any(|(_, verdict)| verdict.status != Status::Pass) {
        for (backend, verdict) in verdicts() {
            writeln!(page, "    {backend:8} {}", verdict.describe())?;
        }
    }
    for request in &step.only_in_sandbox {
        writeln!(page, "    {BAD}only in the sandbox:{BAD:#} {}", text::safe_line(request))?;
    }
    for [path, sandbox, node] in step.differences.iter().map(|difference| difference.describe()) {
        writeln!(
            page,
            "    {path}\n      {BAD}- sandbox{BAD:#} {sandbox}\n      {GOOD}+ node{GOOD:#}    {node}"
        )?;
    }
    if step.differences_omitted > 0 {
        writeln!(page, "    and {} more", step.differences_omitted)?;
    }
    if !step.log_diff.is_empty() {
        writeln!(page, "    log ({BAD}- sandbox{BAD:#}, {GOOD}+ node{GOOD:#})")?;
        let mut lines = step.log_diff.split_terminator('\n');
        for line in lines.by_ref().take(SHOWN_LINES) {
            let style = if line.starts_with('-') { BAD } else { GOOD };
            writeln!(page, "      {style}{}{style:#}", text::safe(line))?;
        }
        if let more @ 1.. = lines.count() {
            writeln!(page, "      and {more} more")?;
        }
    }
    if let Some(paths) = step.set_apart() {
        writeln!(page, "    {NOTICE}varies between runs, so set apart:{NOTICE:#} {paths}")?;
    }
    Ok(())
}
