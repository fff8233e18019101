//! From a file's bytes to JavaScript, and from that to bytecode. The engine makes the bytecode, and
//! lends itself to each step as a [`Compiler`].

use std::path::Path;
use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::sandbox::calls::{Fault, OpResult, Step, wire_words};
use crate::source::tsconfig::Dialect;
use crate::source::{SourceError, entry, typescript};

/// What a file is to be read as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(in crate::sandbox) enum Format {
    Module,
    Commonjs,
    /// One of those two, which only parsing it can tell.
    Ambiguous,
    Json,
    /// The names that a CommonJS file exports.
    Exports,
    Builtin,
}
wire_words!(Format);

impl From<entry::Format> for Format {
    fn from(format: entry::Format) -> Self {
        match format {
            entry::Format::Module => Self::Module,
            entry::Format::Commonjs => Self::Commonjs,
            entry::Format::Ambiguous => Self::Ambiguous,
        }
    }
}

#[derive(Serialize, Deserialize)]
pub(in crate::sandbox) struct Compiled {
    pub(in crate::sandbox) format: Format,
    pub(in crate::sandbox) bytes: ByteBuf,
}

#[async_trait]
pub(in crate::sandbox) trait Compiler: Send + Sync {
    async fn compile(
        &self,
        step: &Step,
        path: &Path,
        source: Vec<u8>,
        format: Format,
    ) -> OpResult<Arc<Compiled>>;
}

/// One step's means of loading modules.
#[derive(Default)]
pub(in crate::sandbox) struct Loader {
    pub(in crate::sandbox) compiler: OnceLock<Arc<dyn Compiler>>,
}

pub(super) async fn compile(
    step: &Step,
    path: &Path,
    source: Vec<u8>,
    format: Format,
) -> OpResult<Arc<Compiled>> {
    let loader = step.state::<Loader>();
    let compiler = loader
        .compiler
        .get()
        .ok_or_else(|| Fault::error("ERR_INTERNAL_ASSERTION", "no compiler"))?;
    compiler.compile(step, path, source, format).await
}

/// How a file is translated, if it is TypeScript.
pub(in crate::sandbox) fn dialect_of(path: &Path) -> OpResult<Option<Dialect>> {
    let dialect = typescript::is_typescript(path).then(|| typescript::dialect_of(path));
    dialect.transpose().map_err(|error| fault_in(path, &error))
}

/// A file's text, without its byte order mark or its types.
pub(in crate::sandbox) async fn to_javascript(
    step: &Step,
    path: &Path,
    source: Vec<u8>,
    dialect: Option<Dialect>,
) -> OpResult<String> {
    let text = encoding_rs::UTF_8.decode_with_bom_removal(&source).0.into_owned();
    let Some(dialect) = dialect else { return Ok(text) };
    let stripped =
        typescript::strip(&text, dialect, &step.account()).await.map_err(Fault::Exhausted)?;
    stripped.map_err(|error| fault_in(path, &error))
}

pub(super) fn fault_in(path: &Path, error: &SourceError) -> Fault {
    syntax_error(
        &error.message,
        &format!("    at {}:{}:{}", path.display(), error.line, error.column),
    )
}

pub(in crate::sandbox) fn syntax_error(message: &str, place: &str) -> Fault {
    Fault::syntax_error(message).with("stack", format!("SyntaxError: {message}\n{place}"))
}
