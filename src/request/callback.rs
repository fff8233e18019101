//! `await host.NAME(json)` as a POST to the caller's application. The script learns neither its URL
//! nor its headers.

use std::net::IpAddr;
use std::sync::{Arc, OnceLock};

use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use reqwest::redirect::Policy;
use reqwest::{Client, Url};
use stepwell_runner::yaml::Field;
use stepwell_runner::{
    Json, Rejection, Runner, Scope, Scrubber, Secret, codes, echo, is_public_address,
};
use tokio::sync::Semaphore;

use super::scope::{texts, unquoted};
use stepwell::outbound;

const MAX_FUNCTIONS: usize = 256;
const MAX_NAME_BYTES: usize = 128;
const MAX_HEADER_BYTES: usize = 16 << 10;
/// Bounds the connections, and the answers, that one request holds. More calls wait their turn.
const MAX_CALLS: usize = 16;
const MAX_ERROR_BYTES: usize = 2048;
/// A shorter value of a header is not a credential, and masking it would spoil answers.
const SHORTEST_MASKED: usize = 8;

pub(super) struct Callback {
    url: Url,
    headers: HeaderMap,
    tenant: Option<String>,
    may_be_private: bool,
    max_bytes: usize,
    /// For an application that echoes what it was sent.
    credentials: Scrubber,
    turns: Semaphore,
    client: OnceLock<Result<Client, String>>,
}

impl Callback {
    /// Reads a request's `host`, and adds its functions to the scope.
    pub(super) fn add(
        mut scope: Scope,
        runner: &Runner,
        field: &Field<'_>,
        tenant: Option<&str>,
    ) -> Result<Scope, Rejection> {
        if !field.is_map() {
            return Err(unquoted(field, "`host` must be a map with `url` and `functions`"));
        }
        let keys = field.fields(&["url", "headers", "functions"])?;
        let (url, may_be_private) = read_url(runner, &keys.require("url")?)?;
        let headers = keys
            .get("headers")
            .map(|headers| read_headers(&headers))
            .transpose()?
            .unwrap_or_default();
        let listed = keys.require("functions")?;
        let functions = texts(&keys, "functions")?.unwrap_or_default();
        let is_name =
            |name: &String| (1..=MAX_NAME_BYTES).contains(&name.len()) && !name.contains('/');
        if !(1..=MAX_FUNCTIONS).contains(&functions.len()) || !functions.iter().all(is_name) {
            return Err(listed.must_be(&format!(
                "1 to {MAX_FUNCTIONS} names of up to {MAX_NAME_BYTES} bytes, without `/`"
            )));
        }
        let callback = Arc::new(Self {
            credentials: credentials(&url, &headers).whole_only(),
            url,
            headers,
            tenant: tenant.map(str::to_owned),
            may_be_private,
            max_bytes: runner
                .policy()
                .limits()
                .max_output_bytes()
                .max(stepwell_runner::MAX_OUTPUT_BYTES),
            turns: Semaphore::new(MAX_CALLS),
            client: OnceLock::new(),
        });
        for name in functions {
            let (callback, own_name) = (callback.clone(), Arc::<str>::from(&*name));
            scope = scope.host_function(name, move |argument: Json| {
                callback.clone().call(own_name.clone(), argument)
            });
        }
        Ok(scope)
    }

    async fn call(self: Arc<Self>, name: Arc<str>, argument: Json) -> Result<Json, String> {
        let _turn = self.turns.acquire().await;
        match self.post(&name, argument).await {
            Ok(answer) => Ok(self.credentials.json(&answer)),
            Err(problem) => {
                let problem = self.credentials.text(&problem);
                Err(format!(
                    "host.{name} failed: {}",
                    &problem[..problem.floor_char_boundary(MAX_ERROR_BYTES)]
                ))
            }
        }
    }

    async fn post(&self, name: &str, argument: Json) -> Result<Json, String> {
        let tenant = self.tenant.as_ref().map(|tenant| ("tenant", tenant.into()));
        let body = Json::map(
            [("function", name.into()), ("argument", argument)].into_iter().chain(tenant),
        );
        let client = self.client.get_or_init(|| client(self.may_be_private)).as_ref()?;
        let request = client
            .post(self.url.clone())
            .header(CONTENT_TYPE, "application/json")
            .headers(self.headers.clone());
        // The cause may name the application's address, so it goes to the operator alone.
        let unreachable = |error: reqwest::Error| {
            tracing::warn!(
                cause = outbound::root_cause(&error.without_url()),
                "a callback got no answer"
            );
            "the application could not be reached, or did not finish its answer".to_owned()
        };
        let response = request.body(body.to_string()).send().await.map_err(unreachable)?;
        let status = response.status();
        let text = outbound::text(response, self.max_bytes).await.map_err(unreachable)?;
        let text =
            text.ok_or_else(|| format!("its answer is over {} MiB", self.max_bytes >> 20))?;
        match Json::parse(&text) {
            _ if status.is_success() && text.trim().is_empty() => Ok(Json::null().clone()),
            Ok(answer) if status.is_success() => Ok(answer),
            Err(_) if status.is_success() => Err("its answer is not JSON".to_owned()),
            // Any other body, such as a proxy's error page or a stack trace, was not written for
            // the script.
            parsed => Err(match parsed.as_ref().ok().and_then(|answer| answer["error"].as_str()) {
                Some(message) => format!("{message} (status {})", status.as_u16()),
                None => format!("the application answered {status}"),
            }),
        }
    }
}

/// The URL, and whether it may lead to an address that is not public.
fn read_url(runner: &Runner, field: &Field<'_>) -> Result<(Url, bool), Rejection> {
    let url = field
        .as_string()
        .filter(|text| text.len() <= MAX_HEADER_BYTES / 8)
        .and_then(|text| Url::parse(text).ok());
    let url = url.filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.ok_or_else(|| {
        unquoted(field, "`url` must be an http:// or https:// URL of up to 2 KiB")
    })?;
    let (host, port) =
        (url.host_str().unwrap_or_default(), url.port_or_known_default().unwrap_or_default());
    let may_be_private =
        runner.check_callback(host, port).map_err(|rejection| field.place(rejection))?;
    if !may_be_private
        && host
            .trim_matches(['[', ']'])
            .parse()
            .is_ok_and(|address: IpAddr| !is_public_address(address))
    {
        let message = format!(
            "`{}` is not public, so the policy's `callbacks` must name it exactly",
            echo(host)
        );
        return Err(field.place(Rejection::new(codes::POLICY_DENIED, message)));
    }
    Ok((url, may_be_private))
}

fn read_headers(field: &Field<'_>) -> Result<HeaderMap, Rejection> {
    if !field.is_map() {
        return Err(unquoted(field, "`headers` must be a map"));
    }
    let (mut headers, mut bytes) = (HeaderMap::new(), 0);
    for (name, value) in field.entries()? {
        let text = value.text()?;
        bytes += name.len() + text.len();
        let (Ok(name), Ok(text)) = (name.parse::<HeaderName>(), text.parse::<HeaderValue>()) else {
            return Err(unquoted(&value, "a header must be one that HTTP can carry"));
        };
        // These would send the call to another site of the same address, or change where its body
        // ends.
        if bytes > MAX_HEADER_BYTES
            || matches!(name.as_str(), "host" | "content-length" | "transfer-encoding")
        {
            return Err(unquoted(
                &value,
                "headers must fit in 16 KiB, and leave out Host, Content-Length and Transfer-Encoding",
            ));
        }
        headers.append(name, text);
    }
    Ok(headers)
}

/// The values of the headers whose names say that they are credentials, with and without a scheme
/// such as `Bearer`.
fn credentials(url: &Url, headers: &HeaderMap) -> Scrubber {
    let is_credential = |name: &str| {
        ["auth", "cookie", "key", "secret", "sign", "token"].iter().any(|word| name.contains(word))
    };
    let values = headers
        .iter()
        .filter(|(name, _)| is_credential(name.as_str()))
        .filter_map(|(_, value)| value.to_str().ok());
    let tokens =
        values.map(|value| value.rsplit(' ').next().unwrap_or(value)).chain(url.password());
    Scrubber::new(
        tokens
            .filter(|token| token.len() >= SHORTEST_MASKED)
            .map(|token| ("host".to_owned(), Secret::new(token))),
    )
}

/// A redirect or a proxy would lead to a host that the policy has not been asked about.
fn client(may_be_private: bool) -> Result<Client, String> {
    let builder = outbound::client().no_proxy().redirect(Policy::none());
    let builder = if may_be_private { builder } else { builder.dns_resolver(PublicOnly) };
    builder.build().map_err(|error| outbound::root_cause(&error))
}

struct PublicOnly;

impl Resolve for PublicOnly {
    fn resolve(&self, name: Name) -> Resolving {
        Box::pin(async move {
            let found = tokio::net::lookup_host((name.as_str(), 0)).await?;
            let public: Vec<_> = found.filter(|address| is_public_address(address.ip())).collect();
            if public.is_empty() {
                return Err("the host has no public address, so the policy's `callbacks` must name it exactly".into());
            }
            Ok(Box::new(public.into_iter()) as Addrs)
        })
    }
}
