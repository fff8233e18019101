//! The embedder's functions, which scripts call as `await host.NAME(json)`.

use std::collections::BTreeMap;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Json, MAX_OUTPUT_BYTES, echo};

type Function = Arc<dyn Fn(Json) -> BoxFuture<'static, Result<String, String>> + Send + Sync>;

#[derive(Clone, Default)]
pub(crate) struct HostFunctions(BTreeMap<String, Function>);

impl HostFunctions {
    pub(crate) fn insert<A, R, E, F>(&mut self, name: String, function: impl Fn(A) -> F + Send + Sync + 'static)
    where
        A: DeserializeOwned,
        R: Serialize,
        E: std::fmt::Display,
        F: Future<Output = Result<R, E>> + Send + 'static,
    {
        let label = format!("host.{name}");
        let erased = move |argument: Json| {
            let call = argument.read::<A>().map(&function);
            let call = call.map_err(|error| format!("{label} cannot take this argument: {error}"));
            async move {
                let result = call?.await.map_err(|error| error.to_string())?;
                serde_json::to_string(&result).map_err(|error| format!("the result is not JSON: {error}"))
            }
            .boxed()
        };
        self.0.insert(name, Arc::new(erased));
    }

    pub(crate) fn names(&self) -> Arc<[String]> {
        self.0.keys().cloned().collect()
    }

    /// Both the name and the argument come from the guest. The error is a message for the script.
    pub(crate) async fn call(&self, name: &str, argument_json: &str) -> Result<String, String> {
        let function = self.0.get(name).ok_or_else(|| format!("host.{} is not a function", echo(name)))?;
        if argument_json.len() > MAX_OUTPUT_BYTES {
            return Err(format!("the argument of host.{name} is over 1 MiB as JSON"));
        }
        let argument = Json::parse(argument_json).map_err(|error| format!("the argument of host.{name} is {error}"))?;
        let answer = AssertUnwindSafe(async { function(argument).await }).catch_unwind().await;
        match answer.unwrap_or_else(|_| Err(format!("host.{name} panicked"))) {
            Ok(result) if result.len() > MAX_OUTPUT_BYTES => {
                Err(format!("the result of host.{name} is over 1 MiB as JSON"))
            }
            answer => answer,
        }
    }
}
