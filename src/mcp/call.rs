//! One call, as its tool sees it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use stepwell_flows::{Checker, Interrupt};
use stepwell_runner::{Json, Object, Rejection, Runner, codes, echo};

use super::progress::Progress;
use super::tool_servers::ToolServers;

pub(super) struct Call {
    /// Its project is the call's `project_root`.
    pub runner: Runner,
    /// The keys that have not been taken yet.
    pub args: Object,
    /// Raised when the client cancels the call, or leaves.
    pub interrupt: Interrupt,
    pub progress: Progress,
    pub tool_servers: Arc<ToolServers>,
}

impl Call {
    /// Takes a key, unless it is absent or null.
    pub fn take(&mut self, key: &str) -> Option<Json> {
        self.args.shift_remove(key).filter(|value| !value.is_null())
    }

    pub fn optional_text(&mut self, key: &str) -> Result<Option<String>, Rejection> {
        self.take(key)
            .map(|value| value.as_str().map(str::to_owned).ok_or_else(|| must_be(key, "text")))
            .transpose()
    }

    pub fn text(&mut self, key: &str) -> Result<String, Rejection> {
        self.optional_text(key)?.ok_or_else(|| must_be(key, "text"))
    }

    /// False unless it is given.
    pub fn flag(&mut self, key: &str) -> Result<bool, Rejection> {
        self.take(key)
            .map_or(Ok(false), |value| value.as_bool().ok_or_else(|| must_be(key, "true or false")))
    }

    /// Some clients send an object as its JSON text. Left so, a script would find none of its keys,
    /// and pass.
    pub(super) fn read_input_sent_as_text(&mut self) -> Result<(), Rejection> {
        let Some(input) = self.args.get_mut("input") else { return Ok(()) };
        if let Some(text) = input
            .as_str()
            .map(str::trim)
            .filter(|text| text.starts_with('{') && !text.starts_with("{{"))
        {
            let recovery = "Send `input` as an object, or as the JSON text of one.";
            *input = Json::parse(text)
                .map_err(|fault| Rejection::from(fault).field("input").recovery(recovery))?;
        } else if let Some(list) =
            input.as_str().and_then(|text| Json::parse(text).ok()).filter(Json::is_list)
        {
            *input = list;
        }
        Ok(())
    }

    /// The file of the existing flow that `name` stands for.
    pub fn flow(&mut self) -> Result<PathBuf, Rejection> {
        let name = self.text("name")?;
        Checker::new(&self.runner).find(name.as_ref()).map_err(|rejection| rejection.field("name"))
    }

    /// Moves into the call's `project_root`, if it has one.
    pub(super) fn enter_project(&mut self) -> Result<(), Rejection> {
        let Some(root) = self.optional_text("project_root")? else { return Ok(()) };
        let entered = if Path::new(&root).is_absolute() {
            self.runner.for_project(root.as_ref())
        } else {
            let message = format!(
                "`{}` is not absolute; the server's project is {}",
                echo(&root),
                self.runner.project().display()
            );
            Err(Rejection::new(codes::PROJECT_ROOT_INVALID, message)
                .constraint("an absolute path")
                .given(root))
        };
        self.runner = entered.map_err(|rejection| rejection.field("project_root"))?;
        Ok(())
    }
}

pub(super) fn must_be(key: &str, wanted: &str) -> Rejection {
    Rejection::new(codes::INVALID_VALUE, format!("`{key}` must be {wanted}"))
        .field(key)
        .constraint(wanted)
}

/// A client on another machine may name a file that only it has.
pub(super) fn explain_absent_script(mut rejection: Rejection) -> Rejection {
    let is_about_path =
        rejection.detail.field.as_deref().is_some_and(|field| field.ends_with("path"));
    if rejection.is(codes::SCRIPT_NOT_FOUND)
        || (rejection.is(codes::POLICY_DENIED) && is_about_path)
    {
        rejection.message = format!(
            "{}. Scripts are read from the project on the server's machine: one that exists only on the caller's \
             machine cannot be run, so write it into the project first.",
            rejection.message.trim_end_matches('.')
        );
    }
    rejection
}
