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

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
#[cfg(feature = "http")]
#[doc(hidden)]
pub mod http;
mod library;
#[cfg(feature = "mcp")]
#[doc(hidden)]
pub mod mcp;
#[cfg(feature = "flows")]
mod outbound;
#[cfg(feature = "flows")]
#[doc(hidden)]
pub mod request;
#[cfg(feature = "flows")]
mod rpc;
#[cfg(feature = "temporal")]
#[doc(hidden)]
pub mod temporal;
#[cfg(feature = "flows")]
#[doc(hidden)]
pub mod tools;

pub use library::{Event, Step, builder};
/// Flow files: checking, replaying and recording them.
#[cfg(feature = "flows")]
pub use stepwell_flows as flows;
pub use stepwell_runner::{
    Access, Allow, Backend, BroughtSecret, ByteSize, CancellationToken, Code, Detail, Disposition,
    Failure, FileContent, Json, Kind, Language, Limits, Load, Object, Outcome, Output, OutputError,
    Policy, Ran, Readiness, Rejection, Runner, RunnerBuilder, Scope, Shape, Status, Stream, Usage,
    codes,
};
#[cfg(feature = "flows")]
pub use tools::McpTools;
