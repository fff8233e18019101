//! The commands. Each has a file of its own, with its `Args` and its `run`.

use std::path::PathBuf;

use clap::{Parser, Subcommand, ValueHint};
use stepwell_runner::Rejection;

use super::exit::Exit;
use super::{check, compare, completions, doctor, exec, phase, record, run, schema, types};

/// Runs JavaScript steps, alone or in YAML flows, in a fresh WebAssembly sandbox or a fresh Node
/// child
#[derive(Parser)]
#[command(name = "stepwell", bin_name = "stepwell", version)]
#[command(
    after_help = "Exit codes: 0 passed, 1 a step failed, 2 rejected with nothing run, 3 waiting at a gate, 130 interrupted"
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// Read NAME=value lines as if they were in the environment, which outranks them
    #[arg(long, global = true, value_name = "FILE", value_hint = ValueHint::FilePath, help_heading = "Project")]
    pub env_file: Vec<PathBuf>,
}

// Deferred, so that only the chosen command's flags are built.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Run flows
    Run(run::Args),
    /// Run one script
    Exec(exec::Args),
    /// Check flows without running them
    Check(check::Args),
    /// Run a flow or a script on both backends, and show how they differ
    Compare(compare::Args),
    /// Build a flow by running it, a step at a time
    Record(record::Args),
    /// Inspect and steer a flow that has phases
    Phase(phase::Args),
    /// Serve an agent over MCP, on stdin and stdout
    #[cfg(feature = "mcp")]
    Mcp(super::mcp::Args),
    /// Serve scripts and flows over HTTP
    #[cfg(feature = "http")]
    Serve(super::serve::Args),
    /// Take scripts and flows from a Temporal cluster
    #[cfg(feature = "temporal")]
    Worker(super::worker::Args),
    /// Say whether each backend is ready, and what limits are in force
    Doctor(doctor::Args),
    /// Print a JSON Schema, for editors and other programs
    Schema(schema::Args),
    /// Print TypeScript declarations of the script globals and the admitted tools, for editors
    Types(types::Args),
    /// Print a shell's completion script
    Completions(completions::Args),
}

impl Command {
    /// Worker threads cost start-up time, and pay only when steps run side by side.
    pub fn runs_steps_at_once(&self) -> bool {
        match self {
            Self::Run(args) => args.runs_flows_at_once(),
            #[cfg(feature = "mcp")]
            Self::Mcp(_) => true,
            #[cfg(feature = "http")]
            Self::Serve(_) => true,
            #[cfg(feature = "temporal")]
            Self::Worker(_) => true,
            _ => false,
        }
    }

    /// Whether its steps run on another machine.
    pub fn is_remote(&self) -> bool {
        match self {
            #[cfg(feature = "temporal")]
            Self::Run(args) => args.remote.is_given(),
            #[cfg(feature = "temporal")]
            Self::Exec(args) => args.remote.is_given(),
            _ => false,
        }
    }

    /// The caller prints a rejection, as JSON if the command has a `json` switch that is on.
    pub async fn run(self) -> Result<Exit, Rejection> {
        match self {
            Self::Run(args) => run::run(args).await,
            Self::Exec(args) => exec::run(args).await,
            Self::Check(args) => check::run(&args),
            Self::Compare(args) => compare::run(args).await,
            Self::Record(args) => record::run(args).await,
            Self::Phase(args) => phase::run(args).await,
            #[cfg(feature = "mcp")]
            Self::Mcp(args) => super::mcp::run(args).await,
            #[cfg(feature = "http")]
            Self::Serve(args) => super::serve::run(args).await,
            #[cfg(feature = "temporal")]
            Self::Worker(args) => super::worker::run(args).await,
            Self::Doctor(args) => doctor::run(args).await,
            Self::Schema(args) => Ok(schema::run(&args)),
            Self::Types(args) => types::run(args).await,
            Self::Completions(args) => Ok(completions::run(&args)),
        }
    }
}
