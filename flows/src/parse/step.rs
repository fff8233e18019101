//! One step: its directive, and the keys that go with it.

use std::collections::HashMap;
use std::sync::Arc;

use regex::Regex;
use stepwell_runner::yaml::{Field, Fields};
use stepwell_runner::{Code, Json, Rejection, codes, did_you_mean, echo};

use super::script::{Defaults, script};
use crate::model::{Action, DecideStep, EachStep, Items, RetryStep, RunStep, Step, ToolStep};
use crate::place::Place;
use crate::reference::{Amount, Source, Template, Text};

/// Each directive, with every key that its step takes.
const DIRECTIVES: &[&[&str]] = &[
    &["script", "name"],
    &["echo", "name"],
    &["wait", "name"],
    &["assert", "name"],
    &["when", "steps", "name"],
    &["run", "input", "as", "name"],
    &["retry", "steps", "name"],
    &["each", "steps", "as", "jobs", "name"],
    &["tool", "args", "as", "timeout", "name"],
    &["decide", "name"],
];

/// What one file's steps share.
#[derive(Default)]
pub(crate) struct Parser {
    /// A compiled pattern is large, and a generated flow repeats the same few.
    pub(super) patterns: HashMap<String, Arc<Regex>>,
    pub(super) defaults: Defaults,
}

impl Parser {
    pub fn steps(&mut self, list: &Field<'_>) -> Result<Vec<Arc<Step>>, Rejection> {
        list.list()?.map(|item| self.step(&item).map(Arc::new)).collect()
    }

    pub fn step(&mut self, field: &Field<'_>) -> Result<Step, Rejection> {
        let admitted = directive(field)?;
        let keys = field
            .fields(admitted)
            .map_err(|rejection| misplaced_key(field, admitted, rejection))?;
        let body = keys.require(admitted[0])?;
        let action = match admitted[0] {
            "script" => Action::Script(self.defaults.apply(script(&body)?).into()),
            "echo" => Action::Echo(Text::read(&body, Source::PUBLIC)?.into()),
            "wait" => Action::Wait(amount(&body, 0, codes::INVALID_VALUE)?.into()),
            "assert" => Action::Assert(self.condition(&body)?.into()),
            "when" => {
                Action::When(self.condition(&body)?.into(), self.steps(&keys.require("steps")?)?)
            }
            "run" => Action::Run(run(&body, &keys)?.into()),
            "retry" => Action::Retry(retry(&body)?.into(), self.repeated_steps(&keys)?),
            "each" => Action::Each(each(&body, &keys)?.into(), self.repeated_steps(&keys)?),
            "tool" => Action::Tool(tool(&body, &keys)?.into()),
            _ => Action::Decide(decide(&body)?.into()),
        };
        let name = keys
            .get("name")
            .map(|name| filled_text(&name, "a name", Source::PUBLIC))
            .transpose()?;
        Ok(Step { place: Place::of(field), name, action })
    }

    /// To repeat nothing would pass without having run.
    fn repeated_steps(&mut self, keys: &Fields<'_>) -> Result<Vec<Arc<Step>>, Rejection> {
        let list = keys.require("steps")?;
        let steps = self.steps(&list)?;
        if steps.is_empty() { Err(list.must_be("a list of at least one step")) } else { Ok(steps) }
    }
}

fn directive(field: &Field<'_>) -> Result<&'static [&'static str], Rejection> {
    let names = || DIRECTIVES.iter().map(|keys| keys[0]).collect::<Vec<_>>();
    if !field.is_map() {
        return Err(field.must_be("a step, such as `echo: text`").admitted(names()));
    }
    if let Some(keys) =
        field.entries()?.find_map(|(key, _)| DIRECTIVES.iter().find(|keys| keys[0] == key))
    {
        return Ok(keys);
    }
    let is_companion = |key: &str| DIRECTIVES.iter().any(|keys| keys.contains(&key));
    let Some((key, value)) = field.entries()?.find(|(key, _)| !is_companion(key)) else {
        return Err(field.place(
            Rejection::new(codes::UNKNOWN_DIRECTIVE, "this step has no directive")
                .admitted(names()),
        ));
    };
    let mut rejection = Rejection::not_among(codes::UNKNOWN_DIRECTIVE, "directive", key, &names());
    if did_you_mean(key, names()).is_none() {
        rejection.message.push_str(
            "; to drive a device or a browser, call its MCP server with `tool: SERVER/TOOL`",
        );
    }
    Err(value.place_key(rejection))
}

/// A key beside a directive is usually a slip of indentation.
fn misplaced_key(field: &Field<'_>, admitted: &[&str], rejection: Rejection) -> Rejection {
    let stray = field
        .entries()
        .ok()
        .and_then(|mut entries| entries.find(|(key, _)| !admitted.contains(key)));
    match stray.map(|(key, _)| key) {
        Some(key) if DIRECTIVES.iter().any(|keys| keys[0] == key) => rejection.recovery(format!(
            "A step has one directive: start `{key}` as a step of its own, with `- `."
        )),
        Some(key) if admitted[0] == "script" && crate::keys::names().contains(&key) => {
            rejection.recovery(format!("Indent `{key}` further, so that it lies inside `script`."))
        }
        _ => rejection,
    }
}

/// A whole number from `least`, or text with references. Anything else is refused as `code`.
pub(super) fn amount(
    field: &Field<'_>,
    least: u64,
    code: &'static Code,
) -> Result<Amount, Rejection> {
    if field.as_string().is_some()
        && let text @ Text::Parts(_) = Text::read(field, Source::PUBLIC)?
    {
        return Ok(Amount::Text(text));
    }
    field.whole(least..=u64::MAX).map(Amount::Fixed).map_err(|rejection| recode(rejection, code))
}

/// The same complaint under a more specific code.
pub(super) fn recode(general: Rejection, code: &'static Code) -> Rejection {
    let mut specific = Rejection::new(code, general.message);
    specific.detail = general.detail;
    specific
}

/// Text that is not empty.
pub(crate) fn filled_text(
    field: &Field<'_>,
    wanted: &str,
    admitted: &[Source],
) -> Result<Text, Rejection> {
    match field.text() {
        Ok(text) if !text.is_empty() && !field.is_null() => Text::read(field, admitted),
        _ => Err(field.must_be(wanted)),
    }
}

/// Text that is not empty, and takes only `{{env:...}}`.
pub(super) fn host_text(field: &Field<'_>, wanted: &str) -> Result<Text, Rejection> {
    filled_text(field, wanted, Source::HOST)
}

/// Text that is not empty, and takes no references.
pub(crate) fn name(field: &Field<'_>, wanted: &str) -> Result<String, Rejection> {
    filled_text(field, wanted, &[]).map(|text| text.to_string())
}

fn tool(body: &Field<'_>, keys: &Fields<'_>) -> Result<ToolStep, Rejection> {
    let tool_name = host_text(body, "SERVER/TOOL")?;
    if let Text::Fixed(text) = &tool_name {
        stepwell_runner::split_tool_name(text).map_err(|rejection| body.place(rejection))?;
    }
    let args = match keys.get("args") {
        None => Template::Fixed(Json::empty_map()),
        Some(args) => object_template(&args)?,
    };
    let timeout = keys.get("timeout").map(|timeout| amount(&timeout, 1, codes::TIMEOUT_INVALID));
    Ok(ToolStep { name: tool_name, args, store_as: store_as(keys)?, timeout: timeout.transpose()? })
}

fn run(body: &Field<'_>, keys: &Fields<'_>) -> Result<RunStep, Rejection> {
    Ok(RunStep {
        path: host_text(body, "the path of a flow")?,
        input: keys.get("input").map(|input| Template::read(&input, Source::ALL)).transpose()?,
        store_as: store_as(keys)?,
    })
}

fn retry(body: &Field<'_>) -> Result<RetryStep, Rejection> {
    if !body.is_map() {
        return Err(body.must_be("a map, such as `{ times: 5, every: 1000 }`"));
    }
    let keys = body.fields(&["times", "every"])?;
    Ok(RetryStep {
        times: amount(&keys.require("times")?, 1, codes::INVALID_VALUE)?,
        every: keys
            .get("every")
            .map(|every| amount(&every, 0, codes::INVALID_VALUE))
            .transpose()?,
    })
}

fn each(body: &Field<'_>, keys: &Fields<'_>) -> Result<EachStep, Rejection> {
    let items = if body.is_map() {
        Items::File(host_text(
            &body.fields(&["file"])?.require("file")?,
            "the path of a CSV, JSON or YAML file",
        )?)
    } else {
        match Template::read(body, Source::ALL)? {
            Template::Text(text) if text.whole().is_some() => Items::List(Template::Text(text)),
            list if body.list().is_ok_and(|items| items.len() > 0) => Items::List(list),
            _ => {
                return Err(body.must_be(
                    "a list of at least one item, one reference to a list, or `{ file: PATH }`",
                ));
            }
        }
    };
    let jobs = keys.get("jobs").map(|jobs| amount(&jobs, 1, codes::INVALID_VALUE)).transpose()?;
    Ok(EachStep { items, store_as: store_as(keys)?, jobs })
}

fn store_as(keys: &Fields<'_>) -> Result<Option<String>, Rejection> {
    let Some(key) = keys.get("as") else { return Ok(None) };
    match name(&key, "a key of the flow's document")? {
        // A script that is handed the document could not return this key.
        text if text == "__proto__" => {
            Err(key.must_be(&format!("a key other than {}", echo(&text))))
        }
        text => Ok(Some(text)),
    }
}

/// A map, or one reference that may turn out to be one.
fn object_template(field: &Field<'_>) -> Result<Template, Rejection> {
    match Template::read(field, Source::ALL)? {
        Template::Text(text) if text.whole().is_some() => Ok(Template::Text(text)),
        template if field.is_map() => Ok(template),
        _ => Err(field.must_be("a map, or one reference to a map")),
    }
}

fn decide(body: &Field<'_>) -> Result<DecideStep, Rejection> {
    let keys = body.fields(&["type", "subject", "note"])?;
    let text = |key| keys.get(key).map(|field| Text::read(&field, Source::PUBLIC)).transpose();
    Ok(DecideStep {
        kind: name(&keys.require("type")?, "a type of decision")?,
        subject: text("subject")?,
        note: text("note")?,
    })
}
