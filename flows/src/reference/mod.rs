//! `{{kind:path}}` references: how they are written, and how they become values.

mod amount;
mod resolve;
mod syntax;
mod template;

pub(crate) use amount::Amount;
pub(crate) use resolve::Scope;
pub use syntax::reference_paths;
pub(crate) use syntax::{Key, Reference, Source, spell};
pub(crate) use template::{Template, Text};
