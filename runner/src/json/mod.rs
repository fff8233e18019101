//! JSON that stays text until a part of it is needed.
//!
//! A tree of values costs up to 200 times its text and cannot hold a long integer, so `input`,
//! `output`, requests and tools' results all travel as [`Json`].

mod convert;
mod read;
mod tokens;
mod value;
mod write;

pub use read::{JsonError, MAX_OUTPUT_BYTES, MAX_OUTPUT_DEPTH};
pub(crate) use read::{OutputFault, parse_output};
pub(crate) use tokens::{Tokens, quote, unquote};
pub use value::{Json, Object, Shape};
