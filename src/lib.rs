//! Runs JavaScript steps in a fresh WebAssembly sandbox or a fresh Node child.

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
#[cfg(feature = "http")]
#[doc(hidden)]
pub mod http;
#[cfg(feature = "mcp")]
#[doc(hidden)]
pub mod mcp;
#[cfg(feature = "temporal")]
#[doc(hidden)]
pub mod temporal;
#[cfg(feature = "flows")]
mod tools;
