//! One server's entry in `.mcp.json`. Other programs read that file too, so unknown keys are left
//! alone.
//!
//! Its values are often credentials, so no complaint here quotes one.

use std::collections::HashMap;
use std::io::ErrorKind;
use std::path::Path;
use std::process::Command;

use reqwest::header::{HeaderName, HeaderValue};
use serde_json::{Map, Value};
use stepwell_runner::{Json, Rejection, Scrubber, Secret, codes, echo, yaml};

const FILE: &str = ".mcp.json";

/// A variable's value that is shorter than this is not a credential, and masking it would spoil
/// messages.
const SHORTEST_MASKED: usize = 8;

pub(super) enum Transport {
    Stdio(Command),
    Http { url: String, headers: HashMap<HeaderName, HeaderValue> },
}

pub(super) struct Config {
    pub transport: Transport,
    /// Masks the values that `${NAME}` brought in.
    pub scrubber: Scrubber,
}

/// The names of the project's servers. A project with no such file has none.
pub(super) fn servers(project: &Path) -> Result<Vec<String>, Rejection> {
    Ok(entries(project)?.unwrap_or_default().into_iter().map(|(name, _)| name).collect())
}

fn entries(project: &Path) -> Result<Option<Map<String, Value>>, Rejection> {
    let text = match yaml::read_text(&project.join(FILE)) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        read => read.map_err(|error| Rejection::io("read", Path::new(FILE), &error))?,
    };
    let file = Json::parse(&text).map_err(|fault| {
        Rejection::new(codes::TOOL_CONFIG_INVALID, format!("{FILE} is not JSON: {}", fault.message))
            .recovery(format!("Fix the JSON in {FILE}."))
    })?;
    Ok(Some(file["mcpServers"].entries().map(|(name, entry)| (name, entry.to_value())).collect()))
}

pub(super) fn read(project: &Path, server: &str) -> Result<Config, Rejection> {
    let servers = entries(project)?.ok_or_else(|| {
        let message = format!("the project has no {FILE} to name the server `{}`", echo(server));
        Rejection::new(codes::TOOL_SERVER_NOT_FOUND, message).given(server)
    })?;
    let Some(entry) = servers.get(server) else {
        let names: Vec<_> = servers.keys().collect();
        return Err(Rejection::not_among(
            codes::TOOL_SERVER_NOT_FOUND,
            "tool server",
            server,
            &names,
        ));
    };
    let mut reader = Reader { entry, expanded: Vec::new() };
    let transport = reader.transport(project).map_err(|problem| {
        Rejection::new(
            codes::TOOL_CONFIG_INVALID,
            format!("the server `{}` in {FILE} {problem}", echo(server)),
        )
    })?;
    Ok(Config { transport, scrubber: Scrubber::new(reader.expanded) })
}

fn given<'a>(entry: &'a Value, key: &str) -> Option<&'a Value> {
    entry.get(key).filter(|value| !value.is_null())
}

struct Reader<'a> {
    entry: &'a Value,
    expanded: Vec<(String, Secret)>,
}

impl Reader<'_> {
    fn transport(&mut self, project: &Path) -> Result<Transport, String> {
        match (self.text("type")?.as_deref(), self.text("command")?, self.text("url")?) {
            (None | Some("stdio"), Some(program), _) => {
                let mut command = Command::new(program);
                // A server gets a secret only from a step's `args` or its own entry.
                let inherited = std::env::vars_os()
                    .filter(|(name, _)| !name.as_encoded_bytes().starts_with(b"STEPWELL_"));
                command.args(self.list("args")?).envs(inherited).envs(self.map("env")?);
                command.current_dir(project.join(self.text("cwd")?.unwrap_or_default()));
                Ok(Transport::Stdio(command))
            }
            (None | Some("http" | "streamable-http"), _, Some(url)) => {
                if !reqwest::Url::parse(&url)
                    .is_ok_and(|url| matches!(url.scheme(), "http" | "https"))
                {
                    return Err("has a `url` that is not an http or https URL".into());
                }
                let header = |(name, value): (String, String)| match (name.parse(), value.parse()) {
                    (Ok(name), Ok(value)) => Ok((name, value)),
                    _ => Err(format!("has a header, `{}`, that HTTP cannot carry", echo(&name))),
                };
                Ok(Transport::Http {
                    url,
                    headers: self
                        .map("headers")?
                        .into_iter()
                        .map(header)
                        .collect::<Result<_, _>>()?,
                })
            }
            (None | Some("stdio" | "http" | "streamable-http"), ..) => {
                Err("needs a `command` for stdio, or a `url` for HTTP".into())
            }
            (Some(other), ..) => {
                Err(format!("has the type `{}`; Stepwell speaks `stdio` and `http`", echo(other)))
            }
        }
    }

    fn text(&mut self, key: &str) -> Result<Option<String>, String> {
        given(self.entry, key).map(|value| self.expand(key, value)).transpose()
    }

    fn list(&mut self, key: &str) -> Result<Vec<String>, String> {
        match given(self.entry, key) {
            None => Ok(Vec::new()),
            Some(Value::Array(items)) => items.iter().map(|item| self.expand(key, item)).collect(),
            Some(_) => Err(format!("needs a list for `{key}`")),
        }
    }

    fn map(&mut self, key: &str) -> Result<Vec<(String, String)>, String> {
        match given(self.entry, key) {
            None => Ok(Vec::new()),
            Some(Value::Object(map)) => map
                .iter()
                .map(|(name, value)| Ok((name.clone(), self.expand(key, value)?)))
                .collect(),
            Some(_) => Err(format!("needs an object for `{key}`")),
        }
    }

    /// Fills in `${NAME}` and `${NAME:-default}`, as the other readers of the file do.
    fn expand(&mut self, key: &str, value: &Value) -> Result<String, String> {
        let mut rest = match value {
            Value::String(text) => text.as_str(),
            Value::Number(_) | Value::Bool(_) => return Ok(value.to_string()),
            _ => return Err(format!("needs text in `{key}`")),
        };
        let mut text = String::new();
        while let Some((before, after)) = rest.split_once("${")
            && let Some((inside, after)) = after.split_once('}')
        {
            let (name, default) =
                inside.split_once(":-").map_or((inside, None), |(name, text)| (name, Some(text)));
            let found =
                std::env::var(name).ok().filter(|found| default.is_none() || !found.is_empty());
            let missing = || format!("uses the variable `{}`, which is not set", echo(name));
            text.extend([before, found.as_deref().or(default).ok_or_else(missing)?]);
            let long = found.filter(|found| found.len() >= SHORTEST_MASKED);
            self.expanded.extend(long.map(|found| (name.to_owned(), Secret::new(found))));
            rest = after;
        }
        Ok(text + rest)
    }
}
