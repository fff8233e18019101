//! A remote caller's JSON request in, a report out. Nothing here knows how the request travelled.

mod prepared;
mod shapes;

pub use prepared::{Prepared, RequestKind, ran_nothing};
pub use shapes::{ExecuteRequest, FlowRequest};
