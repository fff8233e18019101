//! The embedder's functions, which scripts call as `await host.NAME(json)`.

use std::collections::BTreeMap;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Json, echo};

type Function = Arc<dyn Fn(Json) -> BoxFuture<'static, Result<Json, String>> + Send + Sync>;

#[derive(Clone, Default)]
pub(crate) struct HostFunctions(BTreeMap<String, Function>);

impl HostFunctions {
    pub(crate) fn insert<A, R, E, F>(
        &mut self,
        name: String,
        function: impl Fn(A) -> F + Send + Sync + 'static,
    ) where
        A: DeserializeOwned,
        R: Serialize,
        E: std::fmt::Display,
        F: Future<Output = Result<R, E>> + Send + 'static,
    {
        let label = format!("host.{name}");
        let erased = move |argument: Json| {
            let call = argument.read::<A>().map(&function);
            let call = call.map_err(|error| {
                // The script passed a value, so a place in its JSON text means nothing to it.
                let (problem, place) =
                    (error.to_string(), format!(" at line 1 column {}", error.column()));
                format!("{label} cannot take this argument: {}", problem.trim_end_matches(&place))
            });
            async move {
                let result = call?.await.map_err(|error| error.to_string())?;
                let text = serde_json::to_string(&result)
                    .map_err(|error| format!("the result is not JSON: {error}"))?;
                Json::parse(&text).map_err(|error| format!("the result is {error}"))
            }
            .boxed()
        };
        self.0.insert(name, Arc::new(erased));
    }

    pub(crate) fn names(&self) -> Arc<[String]> {
        self.0.keys().cloned().collect()
    }

    pub(crate) fn extend(&mut self, more: Self) {
        self.0.extend(more.0);
    }

    /// The error is a message for the script.
    pub(crate) async fn call(&self, name: &str, argument: Json) -> Result<Json, String> {
        let function =
            self.0.get(name).ok_or_else(|| format!("host.{} is not a function", echo(name)))?;
        let answer = AssertUnwindSafe(async { function(argument).await }).catch_unwind().await;
        answer.unwrap_or_else(|_| Err(format!("host.{name} panicked")))
    }
}
