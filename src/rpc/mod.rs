//! MCP's messages on the wire, for both the server and the client.
//!
//! rmcp reads and writes JSON as trees, which stop at 128 levels, refuse half a surrogate pair and
//! round long integers. So messages are read and written here, and the data in them passes through
//! rmcp as text.

mod lines;
mod message;

pub use lines::Lines;
pub use message::{Arguments, MAX_MESSAGE_BYTES, as_structured, decode, encode, from_structured};
