//! Reading a script's source without running it: TypeScript, imports and static warnings.

mod error;
mod helper;
pub mod imports;
mod isolated;
mod layout;
pub mod typescript;
pub mod warnings;

pub use error::SourceError;
