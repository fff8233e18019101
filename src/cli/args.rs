//! The flags that several commands share.

use std::io;
use std::path::PathBuf;

use clap::ValueHint;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use stepwell_runner::{
    Backend, Code, Json, Language, Object, Policy, Rejection, Runner, RunnerBuilder, codes, echo,
};

use super::source;

#[derive(clap::Args)]
#[command(next_help_heading = "Project")]
pub struct ProjectArgs {
    /// The working folder of scripts, which holds .stepwell/
    #[arg(long, value_name = "DIR", default_value = ".", value_hint = ValueHint::DirPath)]
    pub project: PathBuf,
    /// The ceiling on what steps may ask for [default: local; strict for serve, mcp and worker]
    #[arg(long, value_name = "local|strict|FILE", value_hint = ValueHint::FilePath)]
    pub policy: Option<String>,
}

impl ProjectArgs {
    /// The runner for a command that a person types, whose policy is `local` unless the flag says
    /// otherwise.
    pub fn runner(&self) -> Result<Runner, Rejection> {
        self.runner_with(|builder| builder)
    }

    pub fn runner_with(
        &self,
        adjust: impl FnOnce(RunnerBuilder) -> RunnerBuilder,
    ) -> Result<Runner, Rejection> {
        let runner =
            adjust(stepwell::brief_builder(&self.project, self.policy_or("local")?)).build()?;
        source::mask_as(&runner);
        Ok(runner)
    }

    /// The policy that `--policy` names, or else `default`.
    pub fn policy_or(&self, default: &str) -> Result<Policy, Rejection> {
        Policy::named(self.policy.as_deref().unwrap_or(default))
    }
}

#[derive(clap::Args)]
pub struct FlowArgs {
    /// A flow's path, its name under .stepwell/flows/, or a folder of flows
    #[arg(value_name = "FLOW", required = true, value_hint = ValueHint::AnyPath)]
    pub flows: Vec<PathBuf>,
    /// Also take the flows in a folder's subfolders
    #[arg(long, short)]
    pub recursive: bool,
    /// Take only the flows that have one of these tags
    #[arg(long, value_name = "TAG", value_delimiter = ',')]
    pub tag: Vec<String>,
    /// Leave out the flows that have one of these tags
    #[arg(long, value_name = "TAG", value_delimiter = ',')]
    pub exclude_tag: Vec<String>,
    /// Where script steps run unless they name a backend [default: sandbox]
    #[arg(long, value_parser = backend())]
    pub backend: Option<Backend>,
    /// What {{input:...}} reads, as JSON; @FILE reads it from a file, and @- from stdin
    #[arg(long, value_name = "JSON", allow_negative_numbers = true)]
    input: Option<String>,
}

impl FlowArgs {
    pub fn has_input(&self) -> bool {
        self.input.is_some()
    }

    pub fn input(&self) -> Result<Option<Json>, Rejection> {
        self.input.as_deref().map(|text| json_flag("--input", text)).transpose()
    }
}

// The keys of a script step, as flags. A doc comment here would replace the description of each
// command that has them.
#[derive(clap::Args)]
#[command(next_help_heading = "Script")]
pub struct ScriptFlags {
    /// The global `input`, as JSON; @FILE reads it from a file, and @- from stdin
    #[arg(long, value_name = "JSON", allow_negative_numbers = true)]
    pub input: Option<String>,
    /// A variable for the script; the value may hold {{secret:NAME}} or {{env:NAME}}
    #[arg(long, value_name = "NAME=VALUE", value_parser = variable)]
    pub env: Vec<(String, String)>,
    /// Milliseconds that the script may take [default: 30000]
    #[arg(long, value_name = "MS", allow_negative_numbers = true, value_parser = amount(codes::TIMEOUT_INVALID, "milliseconds"))]
    pub timeout: Option<u64>,
    /// Milliseconds of CPU time that the script may use
    #[arg(long, value_name = "MS", allow_negative_numbers = true, value_parser = amount(codes::FLAG_INVALID, "milliseconds"))]
    pub cpu_time: Option<u64>,
    /// How many network requests the sandbox may make
    #[arg(long, value_name = "N")]
    pub max_requests: Option<u64>,
    /// MiB that the script may hold [default: 512]
    #[arg(long, value_name = "MIB", allow_negative_numbers = true, value_parser = amount(codes::MEMORY_INVALID, "MiB"))]
    pub memory: Option<u64>,
    /// Hosts that the sandbox may reach: host, host:port, *.example.com or *
    #[arg(long, value_name = "HOST", value_delimiter = ',')]
    pub allow_net: Vec<String>,
    /// Hosts that the sandbox may open raw TCP or TLS sockets to, written in the same way
    #[arg(long, value_name = "HOST", value_delimiter = ',')]
    pub allow_connect: Vec<String>,
    /// A folder or file that the sandbox may read, relative to the project
    #[arg(long, value_name = "PATH", value_hint = ValueHint::AnyPath)]
    pub allow_read: Vec<String>,
    /// A folder or file that the sandbox may write, relative to the project
    #[arg(long, value_name = "PATH", value_hint = ValueHint::AnyPath)]
    pub allow_write: Vec<String>,
    /// Tools that the script may call; an entry may end in *
    #[arg(long, value_name = "SERVER/TOOL", value_delimiter = ',')]
    pub allow_tools: Vec<String>,
    /// What code on stdin is written in [default: js]
    #[arg(long, value_parser = Language::ALL.map(Language::as_str))]
    pub language: Option<String>,
}

impl ScriptFlags {
    /// The keys that were given, as a flow would have them: all of a script step's but `path` and
    /// `backend`.
    pub fn keys(&self) -> Result<Object, Rejection> {
        let grants = [
            ("net", &self.allow_net),
            ("connect", &self.allow_connect),
            ("read", &self.allow_read),
            ("write", &self.allow_write),
            ("tools", &self.allow_tools),
        ];
        let allow = grants
            .into_iter()
            .filter(|(_, list)| !list.is_empty())
            .map(|(key, list)| (key, Json::of(list)));
        let unless_empty = |map: Json| (map.as_json() != "{}").then_some(map);
        let keys = [
            ("language", self.language.as_ref().map(Json::from)),
            ("timeout", self.timeout.map(Json::from)),
            ("cpuTime", self.cpu_time.map(Json::from)),
            ("maxRequests", self.max_requests.map(Json::from)),
            ("memory", self.memory.map(Json::from)),
            ("input", self.input.as_deref().map(|text| json_flag("--input", text)).transpose()?),
            ("env", unless_empty(Json::map(self.env.iter().cloned()))),
            ("allow", unless_empty(Json::map(allow))),
        ];
        Ok(keys.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))).collect())
    }
}

/// The value of a flag that takes JSON, `@FILE` or `@-`.
pub fn json_flag(flag: &str, text: &str) -> Result<Json, Rejection> {
    let parse = |text: &str| Json::parse(text).map_err(Rejection::from);
    let parsed = match text.strip_prefix('@') {
        None => parse(text),
        Some("-") => {
            io::read_to_string(io::stdin()).map_err(unread("stdin")).and_then(|text| parse(&text))
        }
        Some(file) => std::fs::read_to_string(file)
            .map_err(unread(file))
            .and_then(|text| parse(&text).map_err(|rejection| rejection.file(file))),
    };
    parsed.map_err(|rejection| rejection.field(flag))
}

fn unread(file: &str) -> impl Fn(io::Error) -> Rejection {
    move |error| {
        Rejection::new(codes::FLAG_INVALID, format!("cannot read `{}`: {error}", echo(file)))
            .constraint("JSON, or @ and the path of a JSON file in UTF-8")
    }
}

/// Parses `--backend`.
pub fn backend() -> impl TypedValueParser<Value = Backend> {
    PossibleValuesParser::new(Backend::ALL.map(Backend::as_str))
        .try_map(|name| name.parse::<Backend>())
}

/// Parses a count that must be at least 1.
pub fn count(noun: &'static str) -> impl TypedValueParser<Value = usize> {
    amount(codes::FLAG_INVALID, noun).map(|count| usize::try_from(count).unwrap_or(usize::MAX))
}

fn amount(code: &'static Code, unit: &'static str) -> impl TypedValueParser<Value = u64> {
    move |text: &str| {
        text.parse().ok().filter(|&amount| amount > 0).ok_or_else(|| {
            let rule = format!("a whole number of {unit}, from 1");
            Rejection::new(code, format!("`{}` is not {rule}", echo(text)))
                .constraint(rule)
                .given(text)
        })
    }
}

fn variable(text: &str) -> Result<(String, String), Rejection> {
    // The text is not echoed, since a value that has lost its name may be a secret.
    let (name, value) = text
        .split_once('=')
        .ok_or_else(|| Rejection::new(codes::ENV_INVALID, "`--env` takes NAME=VALUE"))?;
    Ok((name.to_owned(), value.to_owned()))
}
