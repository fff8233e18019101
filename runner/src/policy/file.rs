//! Reads policy files and the user's config.

use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;

use super::limits::SETTINGS;
use super::rules::Binding;
use super::{Limits, Policy};
use crate::secret::check_name;
use crate::yaml::{self, Field};
use crate::{HostPattern, Place, Rejection, codes, echo, resolve_path};

pub(super) fn read_policy(path: &Path) -> Result<Policy, Rejection> {
    let text = yaml::read_text(path).map_err(|error| match error.kind() {
        ErrorKind::NotFound => {
            let given = path.to_string_lossy();
            Rejection::new(
                codes::POLICY_NOT_FOUND,
                format!("there is no policy file `{}`", echo(&given)),
            )
            .field("policy")
            .among(&given, &["local", "strict"])
        }
        _ => Rejection::io("read the policy file", path, &error),
    })?;
    let file = resolve_path(path).map_err(|error| Rejection::io("resolve", path, &error))?;
    Ok(Policy {
        file: Some(file),
        ..parse_policy(&text).map_err(|rejection| rejection.file(path))?
    })
}

pub(super) fn read_config(path: &Path) -> Result<Limits, Rejection> {
    let text = match yaml::read_text(path) {
        Ok(text) => text,
        // A service account often has a home that it cannot enter.
        Err(_) if !path.exists() => return Ok(Limits::default()),
        Err(error) => return Err(Rejection::io("read", path, &error)),
    };
    let parse = || {
        let document = yaml::parse(&text)?;
        limits(Field::root(&document).fields(&["scripts"])?.get("scripts"))
    };
    parse().map_err(|rejection| rejection.file(path))
}

pub(super) fn parse_policy(text: &str) -> Result<Policy, Rejection> {
    let document = yaml::parse(text)?;
    let root = Field::root(&document);
    let keys = root.fields(&[
        "backends",
        "roots",
        "allow",
        "env",
        "secrets",
        "tools",
        "callbacks",
        "proxy",
        "scripts",
    ])?;
    let mut policy = Policy {
        backends: keys.get("backends").map(|field| each(&field, str::parse)).transpose()?,
        roots: keys.written("roots").map(|field| each(&field, path)).transpose()?,
        env: each_or_none(keys.get("env"), variable)?,
        tools: each_or_none(keys.get("tools"), tool)?,
        callbacks: each_or_none(keys.get("callbacks"), str::parse)?,
        proxy: keys.get("proxy").map(|field| one(&field, proxy)).transpose()?,
        limits: limits(keys.get("scripts"))?,
        ..Policy::strict()
    };
    if let Some(allow) = keys.get("allow") {
        let keys = allow.fields(&["net", "connect", "read", "write"])?;
        policy.net = each_or_none(keys.get("net"), str::parse)?;
        policy.connect = each_or_none(keys.get("connect"), str::parse)?;
        policy.read = each_or_none(keys.get("read"), path)?;
        policy.write = each_or_none(keys.get("write"), path)?;
    }
    if let Some(secrets) = keys.get("secrets") {
        for (name, field) in secrets.entries()? {
            check_name(name).map_err(|rejection| field.place(rejection))?;
            policy.secrets.insert(name.to_owned(), binding(&field)?);
        }
    }
    Ok(policy)
}

/// `hosts:` with nothing after it binds the secret to no host. Read as absent, it would hand out
/// the real value.
fn binding(secret: &Field<'_>) -> Result<Option<Binding>, Rejection> {
    let keys = secret.fields(&["hosts", "in"])?;
    let Some(hosts) = keys.written("hosts") else {
        return keys
            .written("in")
            .map_or(Ok(None), |places| Err(places.place(Place::without_hosts())));
    };
    let places = keys.written("in").map(|places| each(&places, str::parse)).transpose()?;
    Ok(Some(Binding {
        hosts: each(&hosts, HostPattern::for_secret)?,
        places: places.unwrap_or_else(|| Place::DEFAULT.into()),
    }))
}

fn limits(scripts: Option<Field<'_>>) -> Result<Limits, Rejection> {
    let Some(scripts) = scripts else { return Ok(Limits::default()) };
    let keys = scripts.fields(&SETTINGS.map(|(key, ..)| key))?;
    let [
        timeout,
        heap,
        concurrency,
        node_concurrency,
        queue,
        queue_timeout,
        total_memory,
        cpu,
        requests,
        output,
    ] = SETTINGS.map(|(key, range, _)| keys.get(key).map(|field| field.whole(range)).transpose());
    Ok(Limits {
        max_timeout_ms: timeout?,
        heap_limit_mb: heap?,
        concurrency: concurrency?,
        node_concurrency: node_concurrency?,
        queue: queue?,
        queue_timeout_ms: queue_timeout?,
        total_memory_mb: total_memory?,
        max_cpu_time_ms: cpu?,
        max_requests: requests?,
        max_output_bytes: output?,
    })
}

type Reader<T> = fn(&str) -> Result<T, Rejection>;

fn one<T>(field: &Field<'_>, read: Reader<T>) -> Result<T, Rejection> {
    read(field.text()?).map_err(|rejection| field.place(rejection))
}

fn each<T>(list: &Field<'_>, read: Reader<T>) -> Result<Vec<T>, Rejection> {
    list.list()?.map(|item| one(&item, read)).collect()
}

fn each_or_none<T>(list: Option<Field<'_>>, read: Reader<T>) -> Result<Vec<T>, Rejection> {
    list.map_or(Ok(Vec::new()), |list| each(&list, read))
}

fn text_if(holds: bool, text: &str, constraint: &str) -> Result<String, Rejection> {
    holds.then(|| text.to_owned()).ok_or_else(|| {
        Rejection::new(codes::INVALID_VALUE, format!("`{}` is not {constraint}", echo(text)))
            .constraint(constraint)
            .given(text)
    })
}

fn path(text: &str) -> Result<String, Rejection> {
    text_if(
        !text.is_empty() && !text.contains(['\0', '*']),
        text,
        "the path of a folder or a file, without wildcards",
    )
}

fn variable(text: &str) -> Result<String, Rejection> {
    let name = text.strip_suffix('*').unwrap_or(text);
    text_if(
        !text.is_empty() && !name.contains(['=', '*', '\0']),
        text,
        "a variable's name, which may end in *",
    )
}

pub(crate) fn tool(text: &str) -> Result<String, Rejection> {
    let holds = text == "*"
        || (text.contains('/') && !text.strip_suffix('*').unwrap_or(text).contains('*'));
    text_if(holds, text, "SERVER/TOOL, which may end in *")
}

/// A proxy's URL may hold a password, so it is never echoed.
fn proxy(text: &str) -> Result<Arc<str>, Rejection> {
    match url::Url::parse(text) {
        Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(url.as_str().into()),
        _ => {
            Err(Rejection::new(codes::INVALID_VALUE, "the proxy is not an http:// or https:// URL")
                .constraint("a URL such as http://localhost:3128"))
        }
    }
}
