//! The runner: what it is made of, what it admits, and what one request adds to it.

mod admission;
mod ask;
mod offer;
mod scoped;
mod shared;

pub use admission::{SCRIPT_EXTENSIONS, check_variable};
pub(crate) use ask::Terms;
pub use ask::{Admitted, Ask};
pub use offer::Offer;
pub use shared::{Runner, RunnerBuilder};
