//! Reading a script's source without running it: its shape, TypeScript, imports and static
//! warnings.

mod answers;
pub(crate) mod entry;
mod error;
pub(crate) mod files;
mod helper;
mod idle;
pub mod imports;
mod inline;
mod isolated;
mod layout;
mod outline;
pub(crate) mod specifiers;
mod translate;
pub(crate) mod tsconfig;
pub mod typescript;
pub mod warnings;

pub use error::SourceError;
