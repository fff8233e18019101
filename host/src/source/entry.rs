//! A step's own script: what it is run as, and what its text says of how it ended. Both backends
//! ask here.

use std::path::Path;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use stepwell_runner::{Ending, Job, Language, Script, Thrown, Verdict};

use super::SourceError;
use super::answers::Answers;
use super::files::{read_package_ambient, read_source_ambient};
use super::inline::may_need_reshaping;
use super::isolated::Task;
use super::typescript::is_typescript;
use crate::account::Account;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Format {
    Module,
    Commonjs,
    /// CommonJS if it compiles as that.
    Ambiguous,
}

/// What a backend runs. `guest-shims/js/child/entry.js` has the same.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Code {
    pub format: Format,
    /// `None` for a file, which the backend reads.
    pub text: Option<String>,
}

impl Code {
    pub fn of_text(format: Format, text: impl Into<String>) -> Self {
        Self { format, text: Some(text.into()) }
    }
}

pub(crate) fn format_of_file(path: &Path) -> Format {
    match path.extension().and_then(|extension| extension.to_str()) {
        Some("cjs") => Format::Commonjs,
        Some("js") => {
            let mut folders =
                path.ancestors().skip(1).take_while(|folder| !folder.ends_with("node_modules"));
            let kind = folders.find_map(read_package_ambient).and_then(|package| package.kind);
            if kind.as_deref() == Some("module") { Format::Module } else { Format::Ambiguous }
        }
        _ => Format::Module,
    }
}

/// Whether inline code is an ES module as it stands, unless it has a top-level `return`. It needs
/// no parser.
pub(crate) fn looks_plain(source: &str, language: Language) -> bool {
    language == Language::JavaScript && !may_need_reshaping(source)
}

/// Inline code of any shape as a module or as CommonJS. The outer error says what the host lacks.
pub(crate) async fn reshape(
    source: &str,
    language: Language,
    account: &Account,
) -> Result<Result<Code, SourceError>, String> {
    static ANSWERS: LazyLock<Answers<Result<Code, SourceError>>> = LazyLock::new(Answers::default);
    match ANSWERS.ask(Task::Reshape { language }, source, account).await {
        Ok(answer) => Ok(answer),
        Err(failure) => match (failure.blame()?, language) {
            // An engine takes larger and deeper code than the parser does.
            (_, Language::JavaScript) => Ok(Ok(Code::of_text(Format::Module, source))),
            (fault, Language::TypeScript) => Ok(Err(fault)),
        },
    }
}

/// Fails a script that gave nothing by a slip, and tells inline TypeScript that it was read as
/// JavaScript.
pub(crate) async fn review(job: &Job, ending: Ending, account: &Account) -> Ending {
    match ending {
        Ending::Verdict(Verdict::Output(ref json)) if json == "{}" => tokio::select! {
            biased;
            idle = Box::pin(find_slip(job, account)) => idle.map_or(ending, Ending::Idle),
            () = account.link.stopped() => Ending::Stopped,
        },
        Ending::Verdict(Verdict::Load(mut thrown)) if thrown.message.starts_with("SyntaxError") => {
            let is_typescript = tokio::select! {
                found = Box::pin(is_unmarked_typescript(job, account)) => found,
                () = account.link.stopped() => false,
            };
            if is_typescript && !thrown.cut {
                thrown.message.push_str("; the code is TypeScript, so give it `language: \"ts\"`");
            }
            Ending::Verdict(Verdict::Load(thrown))
        }
        other => other,
    }
}

async fn find_slip(job: &Job, account: &Account) -> Option<Thrown> {
    static ANSWERS: LazyLock<Answers<Option<SourceError>>> = LazyLock::new(Answers::default);
    let (found, path) = match &job.script {
        Script::Inline(source, _) if source.trim().is_empty() => return None,
        Script::Inline(source, language) => {
            let task = Task::FindSlip { language: *language, is_inline: true };
            (ANSWERS.ask(task, source, account).await, job.project.join(Script::INLINE_NAME))
        }
        Script::File(path) => {
            let bytes = read_source_ambient(path).ok()?;
            let source = String::from_utf8_lossy(&bytes);
            if !["function", "=>", "export"].iter().any(|sign| source.contains(sign)) {
                return None;
            }
            let language =
                if is_typescript(path) { Language::TypeScript } else { Language::JavaScript };
            (
                ANSWERS.ask(Task::FindSlip { language, is_inline: false }, &source, account).await,
                path.clone(),
            )
        }
    };
    let SourceError { message, line, column } = found.ok()??;
    Some(Thrown { message, stack: format!("at {}:{line}:{column}", path.display()), cut: false })
}

async fn is_unmarked_typescript(job: &Job, account: &Account) -> bool {
    static ANSWERS: LazyLock<Answers<bool>> = LazyLock::new(Answers::default);
    let Script::Inline(source, Language::JavaScript) = &job.script else { return false };
    ANSWERS.ask(Task::IsOnlyTypeScript, source, account).await.unwrap_or(false)
}
