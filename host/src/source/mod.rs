//! Reading a script's source without running it: TypeScript and static warnings.

mod error;
mod isolated;
mod layout;
pub mod typescript;
pub mod warnings;

pub use error::SourceError;
