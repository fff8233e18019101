//! A script's calls to host functions and tools.

use std::sync::{Arc, OnceLock};

use tokio::sync::Semaphore;

use super::Run;
use crate::runner::Terms;
use crate::tools::entry_covers;
use crate::{Json, MAX_OUTPUT_BYTES, Traffic, echo, split_tool_name};

/// Bounds the answers that the host holds for one step. More calls wait their turn.
const MAX_TOOL_CALLS: usize = 8;

pub(super) struct Calls {
    pub(super) run: Run,
    pub(super) traffic: Traffic,
    terms: Arc<Terms>,
    tool_turns: Semaphore,
    /// The first tool that the script was refused.
    denied: OnceLock<String>,
}

impl Calls {
    pub(super) fn new(run: Run, terms: Arc<Terms>, traffic: Traffic) -> Self {
        Self {
            run,
            traffic,
            terms,
            tool_turns: Semaphore::new(MAX_TOOL_CALLS),
            denied: OnceLock::new(),
        }
    }

    /// A name with a slash is `SERVER/TOOL`. Both it and the argument come from the guest, and the
    /// error is a message for the script.
    pub(super) async fn call(&self, name: &str, argument_json: &str) -> Result<String, String> {
        let runner = self.run.runner();
        let max_bytes = runner.policy().limits().max_output_bytes().max(MAX_OUTPUT_BYTES);
        let label = if name.contains('/') {
            format!("the tool {}", echo(name))
        } else {
            format!("host.{}", echo(name))
        };
        let too_large =
            |what: &str| format!("the {what} of {label} is over {} MiB as JSON", max_bytes >> 20);
        if argument_json.len() > max_bytes {
            return Err(too_large("argument"));
        }
        let argument = Json::parse(argument_json)
            .map_err(|error| format!("the argument of {label} is {error}"))?;
        let answer = if name.contains('/') {
            self.tool(name, argument).await
        } else {
            let live = runner.scope.host_functions.call(name, argument.clone());
            let result = match self.traffic.track() {
                Some(track) => Box::pin(track.host_function(name, &argument, live)).await,
                None => live.await,
            };
            result.and_then(|json| {
                if json.as_json().len() > max_bytes { Err(too_large("result")) } else { Ok(json) }
            })
        };
        // The script has only stand-ins for bound secrets, whoever else may know their values.
        let bound = self.run.state.masking.bound_scrubber();
        answer
            .map(|json| bound.json(&json).to_string())
            .map_err(|message| bound.text(&message).into_owned())
    }

    async fn tool(&self, name: &str, args: Json) -> Result<Json, String> {
        let (server, tool) = split_tool_name(name).map_err(|rejection| rejection.message)?;
        if !self.terms.allow.tools.iter().any(|entry| entry_covers(entry, name)) {
            self.denied.get_or_init(|| name[..name.floor_char_boundary(256)].to_owned());
            return Err(denial(name));
        }
        if !args.is_map() {
            return Err(format!("the tool {} takes an object of named arguments", echo(name)));
        }
        let _turn = self.tool_turns.acquire().await;
        let call = async {
            let runner = self.run.runner();
            runner.tools()?.connect(server).await?;
            runner.call_tool(server, tool, args.clone()).await
        };
        let reply = match self.traffic.track() {
            Some(track) => Box::pin(track.tool(name, &args, call)).await,
            None => call.await,
        };
        match reply {
            Ok(reply) if reply.is_error => {
                Err(format!("the tool {} failed: {}", echo(name), reply.value.to_text()))
            }
            Ok(reply) => Ok(reply.value),
            Err(crate::Rejection { message, .. }) => Err(message),
        }
    }

    /// The tool whose denial is the error that the script did not catch.
    pub(super) fn denied_in(&self, message: &str) -> Option<&str> {
        self.denied.get().map(String::as_str).filter(|name| message.contains(&denial(name)))
    }
}

fn denial(name: &str) -> String {
    format!("the step's `allow.tools` does not grant the tool {}", echo(name))
}
