//! Runs JavaScript steps, each in a fresh WebAssembly sandbox or a fresh Node child, under one
//! contract for limits, redaction and failures.
//!
//! ```
//! use stepwell::{Policy, Step};
//!
//! #[derive(serde::Deserialize)]
//! struct Quote { total: u32 }
//!
//! # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let runner = stepwell::builder(".", Policy::strict())
//!     .host_function("price", async |sku: String| if sku == "tea" { Ok(4) } else { Err("no such item") })
//!     .build()?;
//! let step = Step::code("output.total = input.qty * await host.price('tea');").input(serde_json::json!({ "qty": 3 }));
//! let quote: Quote = step.run(&runner).await?.into_output()?;
//! assert_eq!(quote.total, 12);
//! # Ok(()) }
//! ```
//!
//! Build one [`Runner`] and clone it freely. With `default-features = false` the crate is this API
//! alone; the `flows` feature adds flow files, and `cli`, `http`, `mcp` and `temporal` make up the
//! `stepwell` binary.

mod library;

// The binary's front ends share these. They are no part of the API.
#[cfg(feature = "flows")]
#[doc(hidden)]
pub mod outbound;
#[cfg(feature = "flows")]
#[doc(hidden)]
pub mod rpc;
#[cfg(feature = "flows")]
#[doc(hidden)]
pub mod tools;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use library::brief_builder;

pub use library::{Event, Step, builder};
pub use stepwell_runner::{
    Access, Allow, Backend, BroughtSecret, ByteSize, CancellationToken, Code, Detail, Disposition,
    Failure, FileContent, Json, JsonError, Kind, Language, Limits, Load, Object, Outcome, Output,
    OutputError, Place, Policy, Ran, Readiness, Rejection, RequestSummary, Runner, RunnerBuilder,
    Scope, Shape, Status, Stream, ToolReply, Tools, Usage, codes,
};
#[cfg(feature = "flows")]
pub use tools::McpTools;

/// Flow files: checking and replaying them.
#[cfg(feature = "flows")]
pub mod flows {
    pub use stepwell_flows::{
        Checker, Event, Flow, Gate, Interrupt, Normalized, Replay, Replayed, Report, Requirement,
        StepKind, StepReport, Warning,
    };
}
