//! The keys of a script step.

use std::collections::HashSet;

use stepwell_runner::yaml::{Field, Fields, Node};
use stepwell_runner::{Allow, Backend, Language, Object, Rejection, codes, echo};

use super::step::{amount, host_text, recode};
use crate::keys;
use crate::model::{Code, ScriptStep};
use crate::reference::{Amount, Source, Template, Text};

/// Where `{{...}}` is a reference, in a script step that was made in code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum References {
    /// As in a flow file. This is for what a person types.
    Everywhere,
    /// The same, with an `input` that is somebody's data.
    OutsideInput,
    /// This is for a caller's request.
    Nowhere,
}

/// The backend that a step's `backend` names. An empty one names none.
pub(crate) fn named_backend(name: &str) -> Result<Option<Backend>, Rejection> {
    (!name.is_empty()).then(|| name.parse()).transpose()
}

pub(super) fn script(body: &Field<'_>) -> Result<ScriptStep, Rejection> {
    if !body.is_map() && !body.is_null() {
        let rejection = body.must_be("a map with `path` or `code`");
        return Err(rejection.recovery("Write the step as `script: { path: FILE }`."));
    }
    Reader { is_data: false }.script(body, "path")
}

/// A script step that was made in code. Each of `secrets` becomes the variable of that name.
pub(crate) fn requested_script<'a>(
    mut request: Object,
    references: References,
    secrets: impl Iterator<Item = &'a str>,
) -> Result<ScriptStep, Rejection> {
    let data =
        if references == References::Everywhere { None } else { request.shift_remove("input") };
    let tree = Node::from_json(&request.into());
    let mut step = Reader { is_data: references == References::Nowhere }
        .script(&Field::root(&tree), "code")?;
    step.input = step.input.or(data.filter(|input| !input.is_null()).map(Template::Fixed));
    for name in secrets {
        let field = format!("secrets.{name}");
        if step.env.iter().any(|(variable, _)| variable == name) {
            let message = format!("`{}` is in both `env` and `secrets`", echo(name));
            return Err(Rejection::new(codes::ENV_INVALID, message)
                .field(field)
                .recovery("Give it in one of them."));
        }
        step.env.push((name.to_owned(), Text::secret(name, &field)));
    }
    Ok(step)
}

/// What a file's script steps have unless they say otherwise.
#[derive(Default)]
pub(super) struct Defaults {
    backend: Option<Text>,
    timeout: Option<Amount>,
    env: Vec<(String, Text)>,
    allow: Vec<(&'static str, Text)>,
}

impl Defaults {
    pub fn read(field: &Field<'_>) -> Result<Self, Rejection> {
        let (keys, reader) = (field.fields(keys::DEFAULTABLE)?, Reader { is_data: false });
        Ok(Self {
            backend: keys.get("backend").map(|field| reader.backend(&field)).transpose()?,
            timeout: keys
                .get("timeout")
                .map(|field| amount(&field, 1, codes::TIMEOUT_INVALID))
                .transpose()?,
            env: keys.get("env").map(|field| reader.env(&field)).transpose()?.unwrap_or_default(),
            allow: keys
                .get("allow")
                .map(|field| reader.allow(&field))
                .transpose()?
                .unwrap_or_default(),
        })
    }

    /// A step's own variables replace those of the same name, and its grants are added to these.
    pub fn apply(&self, mut step: ScriptStep) -> ScriptStep {
        let own: HashSet<_> = step.env.iter().map(|(name, _)| name).collect();
        let inherited: Vec<_> =
            self.env.iter().filter(|(name, _)| !own.contains(name)).cloned().collect();
        step.env.splice(..0, inherited);
        step.allow.extend(self.allow.iter().cloned());
        step.backend = step.backend.or_else(|| self.backend.clone());
        step.timeout = step.timeout.or_else(|| self.timeout.clone());
        step
    }
}

struct Reader {
    /// Whether the keys came from a caller, whose text holds no references.
    is_data: bool,
}

impl Reader {
    /// `usual` is the key to ask for if the script is missing.
    fn script(&self, body: &Field<'_>, usual: &str) -> Result<ScriptStep, Rejection> {
        let keys = body.fields(&keys::names())?;
        let limit = |key, least, code| {
            keys.get(key).map(|field| self.amount(&field, least, code)).transpose()
        };
        Ok(ScriptStep {
            code: self.code(body, &keys, usual)?,
            backend: keys.written("backend").map(|field| self.backend(&field)).transpose()?,
            timeout: limit("timeout", 1, codes::TIMEOUT_INVALID)?,
            cpu_time: limit("cpuTime", 1, codes::INVALID_VALUE)?,
            memory: limit("memory", 1, codes::MEMORY_INVALID)?,
            max_requests: limit("maxRequests", 0, codes::INVALID_VALUE)?,
            input: keys
                .get("input")
                .map(|field| Template::read(&field, Source::ALL))
                .transpose()?,
            env: keys.get("env").map(|field| self.env(&field)).transpose()?.unwrap_or_default(),
            allow: keys
                .get("allow")
                .map(|field| self.allow(&field))
                .transpose()?
                .unwrap_or_default(),
        })
    }

    fn code(&self, body: &Field<'_>, keys: &Fields<'_>, usual: &str) -> Result<Code, Rejection> {
        let language = keys.get("language");
        match (keys.get("code"), keys.get("path")) {
            (Some(code), None) => {
                let source = code.as_string().ok_or_else(|| code.must_be("JavaScript as text"))?;
                let chosen = language
                    .map(|field| field.one_of(&Language::ALL.map(Language::as_str)))
                    .transpose()?;
                Ok(Code::Inline(source.into(), Language::ALL[chosen.unwrap_or_default()]))
            }
            (None, Some(path)) => match language {
                Some(language) => {
                    let message =
                        "`language` goes with `code`; a file's language is told by its name";
                    Err(language.place_key(
                        Rejection::new(codes::INVALID_VALUE, message)
                            .recovery("Remove `language`."),
                    ))
                }
                None => self.name(&path, "the path of a script").map(Code::Path),
            },
            (Some(code), Some(_)) => {
                let rejection =
                    Rejection::new(codes::INVALID_VALUE, "give `code` or `path`, not both");
                Err(code.place(rejection.constraint("exactly one of `code` and `path`")))
            }
            (None, None) => Err(match keys.written("path").filter(|_| usual == "path") {
                Some(empty) => empty.must_be("the path of a script"),
                None => {
                    let rejection =
                        Rejection::new(codes::MISSING_FIELD, "give the script as `code` or `path`");
                    body.place(
                        rejection
                            .field(usual)
                            .admitted(["code", "path"])
                            .recovery("Add `code` or `path`."),
                    )
                }
            }),
        }
    }

    fn text(&self, field: &Field<'_>, admitted: &[Source]) -> Result<Text, Rejection> {
        if self.is_data { Text::data(field) } else { Text::read(field, admitted) }
    }

    fn name(&self, field: &Field<'_>, wanted: &str) -> Result<Text, Rejection> {
        let is_given = !field.is_null() && field.text().is_ok_and(|text| !text.is_empty());
        if self.is_data && is_given { Text::data(field) } else { host_text(field, wanted) }
    }

    fn amount(
        &self,
        field: &Field<'_>,
        least: u64,
        code: &'static stepwell_runner::Code,
    ) -> Result<Amount, Rejection> {
        if !self.is_data {
            return amount(field, least, code);
        }
        field
            .whole(least..=u64::MAX)
            .map(Amount::Fixed)
            .map_err(|rejection| recode(rejection, code))
    }

    fn backend(&self, field: &Field<'_>) -> Result<Text, Rejection> {
        if field.is_null() {
            return Ok(Text::Fixed("".into()));
        }
        field.text().map_err(|rejection| {
            recode(rejection, codes::BACKEND_INVALID).admitted(["sandbox", "node"])
        })?;
        let text = self.text(field, Source::HOST)?;
        if let Text::Fixed(name) = &text {
            named_backend(name).map_err(|rejection| field.place(rejection))?;
        }
        Ok(text)
    }

    fn env(&self, field: &Field<'_>) -> Result<Vec<(String, Text)>, Rejection> {
        let variables = field.entries()?.map(|(name, value)| {
            if !self.is_data {
                Text::refuse_references(name, &value)?;
            }
            if name.is_empty() || name.contains(['=', '\0']) || value.text()?.contains('\0') {
                let message = "no process can carry a variable with this name or value";
                return Err(
                    value.place_key(Rejection::new(codes::ENV_INVALID, message).given(name))
                );
            }
            Ok((name.to_owned(), self.text(&value, Source::ALL)?))
        });
        variables.collect()
    }

    fn allow(&self, field: &Field<'_>) -> Result<Vec<(&'static str, Text)>, Rejection> {
        let keys = field.fields(&Allow::KEYS.iter().map(|(key, ..)| *key).collect::<Vec<_>>())?;
        let mut grants = Vec::new();
        for &(key, wanted, _) in Allow::KEYS {
            let Some(list) = keys.get(key) else { continue };
            for entry in list.list()? {
                grants.push((key, self.name(&entry, wanted)?));
            }
        }
        Ok(grants)
    }
}
