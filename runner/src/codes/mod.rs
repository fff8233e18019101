//! The one table of error codes, joined from a file of rows for each area.

/// Declares rows of the table. The doc comment is the row's meaning in `docs/errors.md`, and the rest is one of:
///
/// - `rejected(name, http_status, disposition, recovery)`: a request that is refused with nothing run;
/// - `script(name, kind, ran, disposition, recovery)`: a step's failure that has one of the twelve kinds;
/// - `step(name, status, ran, disposition, recovery)`: a step's failure that has none, such as an `assert`.
macro_rules! codes {
    ($($(#[doc = $meaning:literal])+ $constant:ident = $form:ident($($part:expr),+ $(,)?);)*) => {
        $(
            $(#[doc = $meaning])+
            pub const $constant: &$crate::Code = &{
                #[allow(unused_imports, reason = "each form of row needs only some of these")]
                use $crate::{Disposition::*, Kind::*, Ran::*, Status::*};
                $crate::Code::$form(concat!($($meaning),+), $($part),+)
            };
        )*
        pub(super) const ROWS: &[&$crate::Code] = &[$($constant),*];
    };
}

mod cli;
mod flow;
mod page;
mod phase;
mod record;
mod request;
pub(crate) mod row;
mod script;
mod service;
mod temporal;

#[allow(unused_imports, reason = "an area may have no rows")]
pub use self::{
    cli::*, flow::*, phase::*, record::*, request::*, script::*, service::*, temporal::*,
};
pub use page::markdown;

use row::Code;

const AREAS: &[(&str, &[&Code])] = &[
    ("Scripts", script::ROWS),
    ("Requests, policy and secrets", request::ROWS),
    ("Flows", flow::ROWS),
    ("Phases", phase::ROWS),
    ("Recording, tools and MCP", record::ROWS),
    ("Command line", cli::ROWS),
    ("HTTP service", service::ROWS),
    ("Temporal", temporal::ROWS),
];

/// Every row of the table.
pub fn all() -> impl Iterator<Item = &'static Code> {
    AREAS.iter().flat_map(|(_, rows)| rows.iter().copied())
}

/// The row for an `error_code`. One that is not in the table, such as a later release's, is [`INTERNAL_ERROR`].
pub fn find(name: &str) -> &'static Code {
    all().find(|code| code.name == name).unwrap_or(INTERNAL_ERROR)
}
