//! `--tape` and `--replay`.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use clap::ValueHint;
use stepwell_flows::Warning;
use stepwell_runner::tape::{Deck, Har, MAX_TAPE_BYTES, Playback, Recording, Tape};
use stepwell_runner::{Backend, Json, Rejection, Runner, codes};

use super::args::ProjectArgs;
use super::destination::Destination;
use super::subject::{Checked, Subject};
use super::{diagnostic, print};

/// How many of a flow's unused entries are named.
const MAX_LISTED: usize = 20;

#[derive(clap::Args)]
#[command(next_help_heading = "Tapes")]
pub struct TapeArgs {
    /// Record requests, tool calls, the clock and randomness in a HAR file, with secrets left out
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    tape: Option<PathBuf>,
    /// Take all of those from a tape, and use no network and no tool server
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath, conflicts_with = "tape")]
    replay: Option<PathBuf>,
}

/// The tape of one command. The default is none.
#[derive(Default)]
pub struct Tapes {
    /// By the label of their flow.
    decks: HashMap<String, Deck>,
    recording: Option<(Recording, Destination)>,
}

impl TapeArgs {
    fn is_replay(&self) -> bool {
        self.replay.is_some()
    }

    /// Fails if either flag was given.
    pub fn refuse(&self, what: &str) -> Result<(), Rejection> {
        if self.tape.is_none() && self.replay.is_none() {
            return Ok(());
        }
        let flag = if self.is_replay() { "--replay" } else { "--tape" };
        let rejection =
            Rejection::new(codes::FLAG_INVALID, format!("`{flag}` cannot be used with {what}"));
        Err(rejection.field(flag).recovery(format!("Leave out `{flag}`.")))
    }

    /// The runner for a replay, in which each secret that the flows ask for and that is not set has
    /// a made-up value. Otherwise it is `runner` itself.
    pub fn with_missing_secrets(
        &self,
        mut runner: Runner,
        project: &ProjectArgs,
        flows: &[Subject],
        backend: Option<Backend>,
    ) -> Result<Runner, Rejection> {
        let mut missing: Vec<String> = Vec::new();
        if self.is_replay() {
            for flow in flows.iter() {
                while let Err(rejection) = flow.check(&runner, backend)
                    && rejection.is(codes::SECRET_NOT_FOUND)
                    && let Some(name) = rejection.detail.given.as_ref().and_then(Json::as_str)
                    && !missing.iter().any(|known| known == name)
                {
                    missing.push(name.to_owned());
                    runner = project.runner_with(|builder| {
                        missing.iter().fold(builder, |builder, name| {
                            builder.secret(name.as_str(), Playback::stand_in(name))
                        })
                    })?;
                }
            }
        }
        Ok(runner)
    }

    /// Ties each flow to the tape, if there is one.
    pub fn load(&self, runner: &Runner, flows: &[Checked]) -> Result<Tapes, Rejection> {
        if flows.iter().any(|checked| checked.prepared.flow().has_phases()) {
            self.refuse("a flow that has phases, since it saves its progress")?;
        }
        let decks = |deck: &dyn Fn(&str) -> Deck| -> HashMap<_, _> {
            flows
                .iter()
                .map(|checked| (checked.label.clone(), deck(&name_on_tape(runner, &checked.label))))
                .collect()
        };
        if self.tape.is_some() || self.is_replay() {
            let labels: HashSet<_> = flows.iter().map(|checked| &checked.label).collect();
            if labels.len() < flows.len() {
                self.refuse("a flow that is named twice")?;
            }
        }
        if let Some(path) = &self.replay {
            let tape = Tape::from_file(path).map_err(|rejection| rejection.field("--replay"))?;
            let playback = Playback::new(Arc::new(tape));
            // A lone flow may have been renamed or copied since.
            let decks = match (playback.flows().as_slice(), flows) {
                ([only], [_]) => decks(&|_| playback.deck(only)),
                _ => decks(&|name| playback.deck(name)),
            };
            return Ok(Tapes { decks, recording: None });
        }
        let Some(path) = &self.tape else { return Ok(Tapes::default()) };
        let (recording, file) =
            (Recording::default(), Destination::reserve_private("--tape", path)?);
        let decks = decks(&|name| recording.deck(name));
        Ok(Tapes { decks, recording: Some((recording, file)) })
    }
}

/// A flow's path within its project, which is the same on another machine.
fn name_on_tape(runner: &Runner, label: &str) -> String {
    let path = std::fs::canonicalize(label).unwrap_or_default();
    path.strip_prefix(runner.project())
        .map_or_else(|_| label.to_owned(), |within| within.to_string_lossy().into_owned())
}

impl Tapes {
    pub fn deck(&self, label: &str) -> Option<Deck> {
        self.decks.get(label).cloned()
    }

    /// A warning for each entry that a flow's replay did not ask for.
    pub fn unused(&self, label: &str) -> Vec<Warning> {
        let unused = self.decks.get(label).map(Deck::unused).unwrap_or_default();
        let named =
            unused.iter().take(MAX_LISTED).map(|(step, what)| format!("{what}, of step {step}"));
        let rest =
            (unused.len() > MAX_LISTED).then(|| format!("{} more", unused.len() - MAX_LISTED));
        named.chain(rest).map(|what| Warning::new(format!("unused on the tape: {what}"))).collect()
    }

    /// Writes a tape that was being recorded. It is false if that failed or the tape was full, as
    /// stderr then says.
    pub fn write(&self) -> bool {
        let Some((recording, file)) = &self.recording else { return true };
        let Har { text, gap } = recording.to_har();
        let is_written = file.write(Ok::<_, std::io::Error>(text));
        if recording.is_full() {
            let message = format!(
                "the tape is over its limit of {} MiB, and ends there",
                MAX_TAPE_BYTES >> 20
            );
            diagnostic::print(
                &Rejection::new(codes::TAPE_FULL, message).max(MAX_TAPE_BYTES as u64),
            );
        } else if let Some(gap) = gap {
            print::err(&diagnostic::warning(&Warning::new(format!(
                "a replay of this tape will fail: {gap}"
            ))));
        }
        is_written && !recording.is_full()
    }
}
