//! Sends events and reports to the presenters that the flags choose.

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use clap::ValueHint;
use serde::Serialize;
use stepwell_flows::Event;
use stepwell_runner::Rejection;

use super::batch::{Batch, Ended};
use super::human::{self, Narration};
use super::{Spinner, junit, lone_script, stream};
use crate::cli::destination::Destination;
use crate::cli::exit::Exit;
use crate::cli::{print, text};

#[derive(clap::Args)]
#[command(next_help_heading = "Reports")]
pub struct ReportArgs {
    /// Print one JSON document
    #[arg(long)]
    json: bool,
    /// Print a line of JSON for each event, and last the document that --json prints
    #[arg(long, conflicts_with = "json")]
    json_stream: bool,
    /// Also write a JUnit XML report
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    junit: Option<PathBuf>,
}

/// What is being run. It follows from the command line alone, so a folder gives a batch even if it
/// holds one flow.
#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    /// One script, whose `output` a person wants to see.
    Script,
    Flow,
    /// Several flows, one after another.
    Batch,
    /// Several flows at once, whose lines must not mingle.
    ParallelBatch,
}

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Human,
    Json,
    Stream,
}

/// Whoever produces runs calls [`Self::event`] for as many events as it has, then
/// [`Self::flow_ended`].
pub struct Reporter {
    /// How many flows lie in subfolders that were not entered.
    pub left_out: usize,
    format: Format,
    layout: Layout,
    junit: Option<Destination>,
    began: Instant,
    /// Of the one flow that is being told as it happens.
    narration: Mutex<Narration>,
    spinner: Option<Spinner>,
}

impl Reporter {
    pub fn new(args: &ReportArgs, layout: Layout) -> Result<Self, Rejection> {
        let format = match args {
            ReportArgs { json: true, .. } => Format::Json,
            ReportArgs { json_stream: true, .. } => Format::Stream,
            _ => Format::Human,
        };
        Ok(Self {
            left_out: 0,
            format,
            layout,
            junit: args
                .junit
                .as_deref()
                .map(|path| Destination::reserve("--junit", path))
                .transpose()?,
            began: Instant::now(),
            narration: Mutex::default(),
            spinner: (format == Format::Human).then(Spinner::new),
        })
    }

    /// Notes a refusal of the whole command in the JUnit file, so that no earlier report passes for
    /// this run's.
    pub fn refuse(&self, rejection: Rejection) -> Rejection {
        let label = rejection.detail.file.clone().unwrap_or_else(|| "stepwell".to_owned());
        self.write_junit(&[Ended { label, result: Err(rejection.clone()) }]);
        rejection
    }

    /// `label` is the flow's file, as in [`Ended`].
    pub fn event(&self, label: &str, event: Event<'_>) {
        match (self.format, self.layout) {
            // A slow reader must not hold up a worker, or other flows' steps would miss their
            // deadlines.
            (Format::Stream, Layout::ParallelBatch) => {
                tokio::task::block_in_place(|| stream::event(label, event))
            }
            (Format::Stream, _) => stream::event(label, event),
            (Format::Json, _) | (Format::Human, Layout::ParallelBatch) => {}
            (Format::Human, _) => self.narrate(|narration, page| match event {
                Event::FlowStarted { name, execution_prerequisite, .. } => {
                    narration.begin(page, label, name, execution_prerequisite)
                }
                Event::Warning(warning) => narration.warning(page, warning),
                Event::PhaseStarted { id, name, .. } => narration.phase(page, id, name),
                Event::StepStarted { name, kind, target, .. } => {
                    self.wait_for(|| name.map_or_else(|| format!("{kind} {target}"), str::to_owned))
                }
                Event::StepEnded(step) => narration.step(page, step),
                _ => {}
            }),
        }
    }

    /// Names what a person is waiting for, until the next line is printed.
    pub fn wait_for(&self, what: impl FnOnce() -> String) {
        if let Some(spinner) = &self.spinner {
            spinner.wait_for(|| text::safe_line(&what()).into_owned());
        }
    }

    pub fn flow_ended(&self, ended: &Ended) {
        let is_batch = matches!(self.layout, Layout::Batch | Layout::ParallelBatch);
        // The refusal of a lone flow is the command's, and is printed as any other is.
        if self.format != Format::Human || (ended.result.is_err() && !is_batch) {
            return;
        }
        self.narrate(|narration, page| {
            std::mem::take(narration).end(page, ended);
            if let Ok(report) = &ended.result {
                page.extend(
                    (self.layout == Layout::Script).then(|| lone_script::postscript(report)),
                );
                page.push_str(&human::summary(report));
            }
            page.extend(is_batch.then_some('\n'));
        });
    }

    /// Prints the last word. `flows` are in the order in which they were named.
    pub fn finish(&self, flows: &[Ended]) -> Result<Exit, Rejection> {
        if let Some(spinner) = &self.spinner {
            spinner.clear();
        }
        let written = Exit::passed_if(self.write_junit(flows));
        let batch = Batch::new(flows, self.left_out, self.began.elapsed());
        match (self.layout, flows) {
            (Layout::Script | Layout::Flow, [only]) => {
                self.print_document(only.result.as_ref().map_err(Clone::clone)?)
            }
            _ if self.format == Format::Human => print::out(&human::batch_summary(&batch)),
            _ => self.print_document(&batch),
        }
        Ok(batch.exit().max(written))
    }

    fn narrate(&self, tell: impl FnOnce(&mut Narration, &mut String)) {
        let mut page = String::new();
        tell(&mut self.narration.lock().unwrap_or_else(PoisonError::into_inner), &mut page);
        if !page.is_empty() {
            if let Some(spinner) = &self.spinner {
                spinner.clear();
            }
            print::out(&page);
        }
    }

    fn print_document(&self, document: &impl Serialize) {
        match self.format {
            Format::Human => {}
            Format::Json => print::json(document),
            Format::Stream => stream::result(document),
        }
    }

    fn write_junit(&self, flows: &[Ended]) -> bool {
        self.junit
            .as_ref()
            .is_none_or(|file| file.write(junit::render(flows, self.began.elapsed())))
    }
}
