//! From the process's arguments to its exit. Nothing is set up here that the chosen command does
//! not need.

use std::ffi::OsString;
use std::panic::{AssertUnwindSafe, catch_unwind};

use clap::error::ErrorKind;
use clap::{ArgMatches, CommandFactory, FromArgMatches};
use stepwell_runner::{Rejection, codes};
use tokio::runtime::Builder;

use super::command::Cli;
use super::exit::Exit;
use super::{diagnostic, env_file, print, report, usage};

/// Values nest 512 deep, and are parsed, masked, printed and dropped by recursion.
const THREAD_STACK: usize = 16 << 20;

/// Runs the command line, and ends the process.
pub fn main() -> ! {
    let words: Vec<OsString> = std::env::args_os().collect();
    match Cli::command().try_get_matches_from(&words) {
        Ok(matches) => {
            let ended = Cli::from_arg_matches(&matches).map_err(internal).and_then(run);
            leave(ended, |flag| is_set(&matches, flag))
        }
        Err(error) => {
            let words = words.get(1..).unwrap_or_default();
            let has = |flag: &str| {
                let typed = format!("--{}", flag.replace('_', "-"));
                words.iter().take_while(|word| *word != "--").any(|word| *word == *typed)
            };
            leave(explain(&error, words), has)
        }
    }
}

fn run(Cli { command, env_file }: Cli) -> Result<Exit, Rejection> {
    if command.is_remote() && !env_file.is_empty() {
        let rejection = Rejection::new(
            codes::FLAG_INVALID,
            "with `--temporal`, variables resolve on the worker",
        );
        return Err(rejection
            .field("--env-file")
            .recovery("Give `--env-file` to `stepwell worker`."));
    }
    // SAFETY: no thread has been started yet.
    unsafe { env_file::load(&env_file) }?;
    let mut builder = if command.runs_steps_at_once() {
        Builder::new_multi_thread()
    } else {
        Builder::new_current_thread()
    };
    let runtime = builder.enable_all().thread_stack_size(THREAD_STACK).build().map_err(internal)?;
    // A caller of `--json` is owed a document even after a bug.
    let ended = catch_unwind(AssertUnwindSafe(|| runtime.block_on(Box::pin(command.run()))))
        .unwrap_or_else(|_| Err(internal("it panicked, as stderr says")));
    // Shutting down would wait for blocking work, such as a read of stdin, that nobody wants any
    // more.
    std::mem::forget(runtime);
    ended
}

fn explain(error: &clap::Error, words: &[OsString]) -> Result<Exit, Rejection> {
    match error.kind() {
        ErrorKind::DisplayHelp | ErrorKind::DisplayVersion => {
            print::out(&error.render().ansi().to_string());
            Ok(Exit::Passed)
        }
        ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => {
            print::err(&error.render().ansi().to_string());
            Ok(Exit::Rejected)
        }
        _ => Err(usage::rejection(error, Cli::command(), words)),
    }
}

fn leave(ended: Result<Exit, Rejection>, has: impl Fn(&str) -> bool) -> ! {
    let mut exit = ended.unwrap_or_else(|rejection| {
        if has("json") {
            print::json(&rejection);
        } else if has("json_stream") {
            report::stream::result(&rejection);
        } else {
            diagnostic::print(&rejection);
        }
        // Exit code 2 promises that nothing ran.
        if rejection.is(codes::INTERNAL_ERROR) { Exit::Failed } else { Exit::Rejected }
    });
    if let Some(error) = print::lost() {
        diagnostic::print(&Rejection::new(
            codes::IO_ERROR,
            format!("cannot write to stdout: {error}"),
        ));
        exit = exit.max(Exit::Failed);
    }
    std::process::exit(exit.code())
}

/// Whether the command, at any depth, has this switch and was given it.
fn is_set(matches: &ArgMatches, flag: &str) -> bool {
    matches!(matches.try_get_one(flag), Ok(Some(true)))
        || matches.subcommand().is_some_and(|(_, inner)| is_set(inner, flag))
}

fn internal(error: impl std::fmt::Display) -> Rejection {
    Rejection::new(codes::INTERNAL_ERROR, format!("Stepwell failed: {error}"))
}
