//! The `stepwell` binary, with its front ends.
//!
//! They are kept out of the library, where each of their functions would be exported, and so take a
//! relocation at every start.

mod cli;
#[cfg(feature = "http")]
mod http;
#[cfg(feature = "mcp")]
mod mcp;
mod request;
#[cfg(feature = "temporal")]
mod temporal;

fn main() {
    cli::main();
}
