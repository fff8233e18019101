//! `stepwell phase`.

use std::path::PathBuf;

use clap::{Subcommand, ValueHint};
use serde::Serialize;
use stepwell_flows::Checker;
use stepwell_flows::phases::{
    Decision, Gate, Meta, NewDecision, PhaseState, PhaseStatus, PhasedFlow, Requirement, Rollback,
};
use stepwell_runner::Rejection;

use super::args::ProjectArgs;
use super::exit::Exit;
use super::print;
use super::subject::Subject;
use super::text::{BAD, FAINT, GOOD, NOTICE, STRONG, count, safe_line};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// List the phases and the types of decision, as the file has them
    Meta {
        /// Draw the phases as a Mermaid flowchart
        #[arg(long)]
        mermaid: bool,
        #[command(flatten)]
        target: Target,
    },
    /// Say where a run stands, and what its gate still needs
    Show(Target),
    /// Record a decision in the current phase
    Decide {
        #[command(flatten)]
        target: Target,
        /// phase_approved, phase_skipped, or a type that the flow's prerequisites name
        #[arg(value_name = "TYPE", help_heading = None)]
        kind: String,
        /// What the decision is about
        #[arg(long, value_name = "S", help_heading = "Decision")]
        subject: Option<String>,
        /// A remark to keep with it
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true, help_heading = "Decision")]
        note: Option<String>,
        /// Who decided; a reviewer_decide gate needs it
        #[arg(long, value_name = "NAME", help_heading = "Decision")]
        reviewer: Option<String>,
    },
    /// Pass one open gate, without running any step
    Advance(Target),
    /// Go back to a phase, deleting the artifacts of later ones
    Rollback {
        /// The id of the phase to go back to; its own steps and artifacts stay
        #[arg(long, value_name = "ID")]
        to: String,
        /// Say what would be deleted and withdrawn, and change nothing
        #[arg(long)]
        dry_run: bool,
        #[command(flatten)]
        target: Target,
    },
}

#[derive(clap::Args)]
struct Target {
    /// The flow's path, or its name under .stepwell/flows/
    #[arg(value_name = "FLOW", value_hint = ValueHint::FilePath)]
    flow: PathBuf,
    /// Which of the flow's saved runs
    #[arg(long, value_name = "ID")]
    run: Option<String>,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    project: ProjectArgs,
}

#[derive(Serialize)]
struct Drawn {
    #[serde(flatten)]
    meta: Meta,
    mermaid: String,
}

impl Target {
    fn open(&self) -> Result<PhasedFlow, Rejection> {
        let runner = self.project.runner()?;
        let (Subject::Flow(path) | Subject::Script { path, .. }) =
            Subject::flow(&runner, &self.flow)?;
        Checker::new(&runner).phased(&path, self.run.clone())
    }

    fn print<T: Serialize>(&self, result: &T, describe: fn(&T) -> String) {
        if self.json { print::json(result) } else { print::out(&describe(result)) }
    }
}

pub async fn run(args: Args) -> Result<Exit, Rejection> {
    match args.command {
        Command::Meta { mermaid: false, target } => {
            target.print(&target.open()?.meta(), describe_meta)
        }
        Command::Meta { mermaid: true, target } => {
            let meta = target.open()?.meta();
            target.print(&Drawn { mermaid: meta.mermaid(), meta }, |drawn| drawn.mermaid.clone());
        }
        Command::Show(target) => target.print(&target.open()?.show()?, describe_status),
        Command::Decide { target, kind, subject, note, reviewer } => {
            let mut decision = NewDecision::new(kind);
            (decision.subject, decision.note, decision.reviewer) = (subject, note, reviewer);
            target.print(&target.open()?.decide(decision)?, describe_status);
        }
        Command::Advance(target) => {
            let status = target.open()?.advance()?;
            target.print(&status, describe_status);
            return Ok(if status.ok { Exit::Passed } else { Exit::Waiting });
        }
        Command::Rollback { to, dry_run, target } => {
            target.print(&target.open()?.rollback(&to, dry_run)?, describe_rollback)
        }
    }
    Ok(Exit::Passed)
}

/// What a person is told of the gate at which `run` stopped: styled lines, with other people's text
/// made safe.
pub fn describe_gate(gate: &Gate) -> String {
    let mut page = format!(
        "{NOTICE}Waiting{NOTICE:#} at the gate of {}, which needs:\n",
        title(&gate.phase, &gate.name)
    );
    for requirement in &gate.unmet {
        push_unmet(&mut page, "  ", requirement);
    }
    page + &format!("Then go on with: {STRONG}{}{STRONG:#}\n", safe_line(&gate.resume))
}

fn describe_meta(meta: &Meta) -> String {
    let mut page = format!(
        "{STRONG}{}{STRONG:#} has {}\n",
        safe_line(&meta.flow),
        count(meta.max_phase, "phase")
    );
    for (number, phase) in (1..).zip(&meta.phases) {
        page += &format!("{number}. {}\n", title(&phase.id, &phase.name));
        let decisions = meta
            .decision_min_phase
            .iter()
            .filter(|(_, first)| **first == number)
            .map(|(kind, _)| &**kind);
        let lines = (phase.artifacts_out.iter().map(|path| ("makes", &**path)))
            .chain(phase.prerequisites.iter().map(|predicate| ("needs", &**predicate)))
            .chain(decisions.map(|kind| ("admits", kind)))
            .chain([("advance", phase.advance.as_str())]);
        page.extend(
            lines.map(|(label, text)| format!("   {FAINT}{label:8}{FAINT:#}{}\n", safe_line(text))),
        );
    }
    page
}

fn describe_status(status: &PhaseStatus) -> String {
    let mut page = match (&status.recorded, &status.passed) {
        (Some(decision), _) => format!("Recorded {}\n\n", describe_decision(decision)),
        (_, Some(phase)) => format!("Passed the gate of {}\n\n", safe_line(phase)),
        _ if !status.ok => format!("{NOTICE}The gate is closed{NOTICE:#}\n\n"),
        _ => String::new(),
    };
    let complete = if status.complete { ", complete" } else { "" };
    page += &format!(
        "{STRONG}{}{STRONG:#}, run {}{complete}\n",
        safe_line(&status.flow),
        safe_line(&status.run)
    );
    for phase in &status.phases {
        let title = title(&phase.id, &phase.name);
        match phase.state {
            PhaseState::Passed => page += &format!("  {GOOD}✓{GOOD:#} {title}\n"),
            PhaseState::Ahead => page += &format!("  {FAINT}·{FAINT:#} {title}\n"),
            PhaseState::Current => {
                page += &format!("  {NOTICE}▸{NOTICE:#} {title}\n");
                page.extend(status.met.iter().map(|met| {
                    format!("      {GOOD}[x]{GOOD:#} {}\n", safe_line(&met.description))
                }));
                for requirement in status.unmet.iter() {
                    push_unmet(&mut page, "      ", requirement);
                }
            }
        }
    }
    if !status.decisions.is_empty() {
        page += "Decisions in force:\n";
        page.extend(
            status.decisions.iter().map(|decision| format!("  {}\n", describe_decision(decision))),
        );
    }
    if let Some(phase) = &status.rolling_back_to {
        page += &format!(
            "A rollback to {} was cut short; the next run, advance or rollback completes it.\n",
            safe_line(phase)
        );
    }
    if let Some(command) = status.resume.as_ref()
        && status.unmet.is_empty()
    {
        page += &format!("Go on with: {STRONG}{}{STRONG:#}\n", safe_line(command));
    }
    page
}

fn describe_rollback(rollback: &Rollback) -> String {
    let [went, deleted, withdrew] = match rollback.dry_run {
        true => ["Would roll back", "would delete", "would withdraw"],
        false => ["Rolled back", "deleted", "withdrew"],
    };
    let mut page = format!("{went} to {STRONG}{}{STRONG:#}\n", safe_line(&rollback.phase));
    page.extend(
        rollback
            .deleted
            .iter()
            .map(|path| format!("  {BAD}{deleted}{BAD:#} {}\n", safe_line(path))),
    );
    for spared in &rollback.spared {
        page += &format!(
            "  {NOTICE}spared{NOTICE:#} {}: {}\n",
            safe_line(&spared.path),
            safe_line(&spared.reason)
        );
    }
    page.extend(
        rollback
            .withdrawn
            .iter()
            .map(|decision| format!("  {withdrew} {}\n", describe_decision(decision))),
    );
    page
}

fn describe_decision(decision: &Decision) -> String {
    let part = |lead: &str, text: &Option<String>| {
        text.as_ref().map(|text| format!("{lead}{text}")).unwrap_or_default()
    };
    let (subject, reviewer, note) = (
        part(" on ", &decision.subject),
        part(" by ", &decision.reviewer),
        part(": ", &decision.note),
    );
    safe_line(&format!("{}{subject}{reviewer}, in {}{note}", decision.kind, decision.phase))
        .into_owned()
}

fn push_unmet(page: &mut String, margin: &str, requirement: &Requirement) {
    *page += &format!("{margin}{NOTICE}[ ]{NOTICE:#} {}\n", safe_line(&requirement.description));
    page.extend(
        requirement.reason.iter().map(|reason| format!("{margin}    {}\n", safe_line(reason))),
    );
    let command = requirement.command.iter().filter(|_| requirement.parts.is_empty());
    page.extend(
        command.map(|command| format!("{margin}    {STRONG}{}{STRONG:#}\n", safe_line(command))),
    );
    for part in &requirement.parts {
        push_unmet(page, &format!("{margin}    "), part);
    }
}

fn title(id: &str, name: &str) -> String {
    let name = if name == id { String::new() } else { format!(" ({})", safe_line(name)) };
    format!("{STRONG}{}{STRONG:#}{name}", safe_line(id))
}
