//! Reads a module, and gives the guest its bytecode or its text.

use std::path::Path;
use std::sync::Arc;

use serde::{Serialize, Serializer};
use stepwell_runner::{Language, Script};

use super::compile::{Compiled, Format, compile, dialect_of, fault_in, to_javascript};
use super::reach;
use crate::exhaustion;
use crate::sandbox::calls::{Fault, OpResult, Step, Way, Wire};
use crate::sandbox::capabilities::fs::read_granted;
use crate::source::{entry, files};

pub(super) enum Code {
    Compiled(Arc<Compiled>),
    Text(String),
}

impl Serialize for Code {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Compiled(compiled) => serializer.serialize_bytes(&compiled.bytes),
            Self::Text(text) => serializer.serialize_str(text),
        }
    }
}

impl Wire for Code {
    fn typescript(_: Way) -> String {
        "Uint8Array | string".to_owned()
    }
}

/// The step's own script. Inline code seldom comes twice, so the step compiles that itself, and
/// asks again with `did_not_compile` if it looked like a module and was none.
pub(super) async fn entry(
    step: Arc<Step>,
    (did_not_compile,): (bool,),
) -> OpResult<(Format, Code)> {
    match &step.job.script {
        Script::Inline(source, language)
            if !did_not_compile && entry::looks_plain(source, *language) =>
        {
            Ok((Format::Module, Code::Text(source.to_string())))
        }
        Script::Inline(source, language) => {
            let (format, text) = reshape(&step, source, *language).await?;
            Ok((format, Code::Text(text)))
        }
        Script::File(path) => {
            let compiled =
                compile(&step, path, read_ambient(path)?, entry::format_of_file(path).into())
                    .await?;
            Ok((compiled.format, Code::Compiled(compiled)))
        }
    }
}

async fn reshape(step: &Step, source: &str, language: Language) -> OpResult<(Format, String)> {
    let reshaped =
        entry::reshape(source, language, &step.account()).await.map_err(Fault::Exhausted)?;
    let code = reshaped.map_err(|error| fault_in(&step.script_path(), &error))?;
    Ok((code.format.into(), code.text.unwrap_or_default()))
}

pub(super) async fn load(
    step: Arc<Step>,
    (path, format, as_text): (String, Format, bool),
) -> OpResult<(Format, Code)> {
    let path = reach::plain(&path)?;
    let source = if reach::is_importable(&step, path) {
        read_ambient(path)?
    } else {
        let (reader, path) = (step.clone(), path.to_owned());
        step.off_thread(move || read_granted(&reader, &path)).await??
    };
    let _held = step.hold(source.len())?;
    if as_text || format == Format::Json {
        return Ok((
            format,
            Code::Text(to_javascript(&step, path, source, dialect_of(path)?).await?),
        ));
    }
    let compiled = compile(&step, path, source, format).await?;
    Ok((compiled.format, Code::Compiled(compiled)))
}

/// The JavaScript of a file in a stack frame, which a failed `assert` quotes.
pub(super) async fn source(step: Arc<Step>, (path,): (String,)) -> OpResult<Option<String>> {
    let path = reach::plain(&path)?;
    match &step.job.script {
        Script::Inline(source, language) if path == step.script_path() => {
            Ok(Some(reshape(&step, source, *language).await?.1))
        }
        _ if path == step.script_path() || reach::is_importable(&step, path) => {
            to_javascript(&step, path, read_ambient(path)?, dialect_of(path)?).await.map(Some)
        }
        _ => Ok(None),
    }
}

fn read_ambient(path: &Path) -> OpResult<Vec<u8>> {
    files::read_source_ambient(path).map_err(|error| match exhaustion::explain(&error) {
        Some(lack) => Fault::Exhausted(lack),
        None => Fault::error(
            "ERR_MODULE_NOT_FOUND",
            format!("Cannot read module '{}': {error}", path.display()),
        ),
    })
}
