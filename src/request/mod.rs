//! From what a caller asks for to a report. Nothing here knows how the request travelled.

mod callback;
mod prepared;
mod reading;
mod repeats;
mod schema;
mod scope;

pub use prepared::Prepared;
pub use reading::{RequestKind, off_thread_if_large};
pub use repeats::{Claim, Ledger, Refusal, RepeatKey, may_repeat, worth_retrying};
pub use schema::properties;
#[cfg(feature = "temporal")]
pub use scope::brings_secret_value;
