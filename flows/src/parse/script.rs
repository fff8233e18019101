//! The keys of a script step.

use stepwell_runner::yaml::{Field, Fields, Node};
use stepwell_runner::{Object, Rejection, codes};

use super::step::{amount, host_text, recode};
use crate::InputIs;
use crate::model::{Allow, Code, ScriptStep};
use crate::reference::{Source, Template, Text};

pub(super) const SCRIPT_KEYS: &[&str] = &["path", "backend", "timeout", "memory", "input", "env", "allow"];
const REQUEST_KEYS: &[&str] = &["code", "path", "backend", "timeout", "memory", "input", "env", "allow"];

pub(super) fn script(body: &Field<'_>) -> Result<ScriptStep, Rejection> {
    if !body.is_map() && !body.is_null() {
        return Err(body.must_be("a map with `path`").recovery("Write the step as `script: { path: FILE }`."));
    }
    let keys = body.fields(SCRIPT_KEYS)?;
    options(path(&keys)?, &keys)
}

/// A script step that was made in code, where `code` may stand in place of `path`.
pub(crate) fn requested_script(mut request: Object, input_is: InputIs) -> Result<ScriptStep, Rejection> {
    let data =
        if input_is == InputIs::Data { request.shift_remove("input").filter(|input| !input.is_null()) } else { None };
    let tree = Node::from_json(&request.into());
    let root = Field::root(&tree);
    let keys = root.fields(REQUEST_KEYS)?;
    let code = match (keys.get("code"), keys.get("path")) {
        (Some(code), None) => Code::Inline(code.as_string().ok_or_else(|| code.must_be("JavaScript as text"))?.into()),
        (None, Some(_)) => path(&keys)?,
        (Some(code), Some(_)) => {
            let rejection = Rejection::new(codes::INVALID_VALUE, "give `code` or `path`, not both");
            return Err(code.place(rejection.constraint("exactly one of `code` and `path`")));
        }
        (None, None) => {
            let rejection = Rejection::new(codes::MISSING_FIELD, "give the script as `code` or `path`");
            return Err(rejection.field("code").admitted(["code", "path"]));
        }
    };
    let mut step = options(code, &keys)?;
    step.input = step.input.or(data.map(Template::Fixed));
    Ok(step)
}

fn path(keys: &Fields<'_>) -> Result<Code, Rejection> {
    host_text(&keys.require("path")?, "the path of a script").map(Code::Path)
}

fn options(code: Code, keys: &Fields<'_>) -> Result<ScriptStep, Rejection> {
    Ok(ScriptStep {
        code,
        backend: keys.written("backend").map(|field| backend(&field)).transpose()?,
        timeout: keys.get("timeout").map(|field| amount(&field, 1, codes::TIMEOUT_INVALID)).transpose()?,
        memory: keys.get("memory").map(|field| amount(&field, 1, codes::MEMORY_INVALID)).transpose()?,
        input: keys.get("input").map(|field| Template::read(&field, Source::ALL)).transpose()?,
        env: keys.get("env").map(|field| env(&field)).transpose()?.unwrap_or_default(),
        allow: keys.get("allow").map(|field| allow(&field)).transpose()?,
    })
}

fn backend(field: &Field<'_>) -> Result<Text, Rejection> {
    if field.is_null() {
        return Ok(Text::Fixed("".into()));
    }
    field.text().map_err(|rejection| recode(rejection, codes::BACKEND_INVALID).admitted(["sandbox", "node"]))?;
    let text = Text::read(field, Source::HOST)?;
    if let Text::Fixed(name) = &text {
        crate::check::named_backend(name).map_err(|rejection| field.place(rejection))?;
    }
    Ok(text)
}

fn env(field: &Field<'_>) -> Result<Vec<(String, Text)>, Rejection> {
    let variables = field.entries()?.map(|(name, value)| {
        Text::refuse_references(name, &value)?;
        if name.is_empty() || name.contains(['=', '\0']) || value.text()?.contains('\0') {
            let message = "no process can carry a variable with this name or value";
            return Err(value.place_key(Rejection::new(codes::ENV_INVALID, message).given(name)));
        }
        Ok((name.to_owned(), Text::read(&value, Source::ALL)?))
    });
    variables.collect()
}

fn allow(field: &Field<'_>) -> Result<Box<Allow>, Rejection> {
    let keys = field.fields(&["net", "read", "write"])?;
    let entries = |key, wanted| -> Result<Vec<Text>, Rejection> {
        let Some(list) = keys.get(key) else { return Ok(Vec::new()) };
        list.list()?.map(|entry| host_text(&entry, wanted)).collect()
    };
    Ok(Box::new(Allow {
        net: entries("net", "a host")?,
        read: entries("read", "a path")?,
        write: entries("write", "a path")?,
    }))
}
