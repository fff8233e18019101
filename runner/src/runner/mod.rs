//! The runner: what it is made of, what it admits, and what one request adds to it.

mod admission;
mod offer;
mod scoped;
mod shared;

pub(crate) use admission::Terms;
pub use admission::{Admitted, Ask, SCRIPT_EXTENSIONS, check_variable};
pub use offer::Offer;
pub use shared::{Runner, RunnerBuilder};
