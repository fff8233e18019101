//! One running server.

use std::error::Error;
use std::time::Duration;

use rmcp::model::{
    CallToolRequest, CallToolRequestParams, CallToolResult, CancelledNotificationParam, ClientCapabilities,
    ClientConfig, ContentBlock, Implementation, ProtocolVersion, RequestId, ServerResult,
};
use rmcp::service::{ClientInitializeError, PeerRequestOptions, RunningService};
use rmcp::transport::streamable_http_client::{StreamableHttpClientTransportConfig, StreamableHttpError};
use rmcp::transport::{DynamicTransportError, StreamableHttpClientTransport};
use rmcp::{Peer, RoleClient, ServiceError, ServiceExt};
use stepwell_flows::ToolReply;
use stepwell_host::node::Supervised;
use stepwell_runner::{Json, Rejection, Scrubber, codes, echo};
use tokio::sync::Mutex;
use tokio::task::JoinHandle;
use tokio::time::timeout;

use super::config::{Config, Transport};
use super::stderr::last_lines;

/// Long enough for `npx` to fetch a server.
const HANDSHAKE: Duration = Duration::from_secs(60);
/// How long a server has to leave by itself once its input is closed.
const GRACE: Duration = Duration::from_secs(2);

type Service = RunningService<RoleClient, ClientConfig>;

pub(super) struct Connection {
    name: String,
    peer: Peer<RoleClient>,
    scrubber: Scrubber,
    /// Taken when the connection is closed. Dropping it ends the server too.
    running: Mutex<Option<(Service, Option<Process>)>>,
}

struct Process {
    supervised: Supervised,
    stderr: JoinHandle<String>,
}

impl Process {
    /// Ends it, and says how it went and what it last wrote.
    async fn end(mut self) -> String {
        if timeout(GRACE, self.supervised.ended()).await.is_err() {
            self.supervised.kill();
        }
        let ending = self.supervised.ended().await;
        match timeout(GRACE, self.stderr).await {
            Ok(Ok(words)) if !words.is_empty() => format!("; it {ending}, and wrote:\n{words}"),
            _ => format!("; it {ending}"),
        }
    }
}

impl Connection {
    pub(super) async fn open(name: &str, Config { transport, scrubber }: Config) -> Result<Self, Rejection> {
        let failed = |cause: String| {
            let message = format!("the tool server `{}` did not start: {}", echo(name), scrubber.text(&cause));
            Rejection::new(codes::TOOL_SERVER_FAILED, message)
        };
        let identity = Implementation::new("stepwell", env!("CARGO_PKG_VERSION"));
        let client = ClientConfig::new(ClientCapabilities::default(), identity)
            .with_protocol_version(ProtocolVersion::LATEST_WITH_INITIALIZE);
        let (handshake, process) = match transport {
            Transport::Stdio(command) => {
                let (supervised, stdin, stdout, stderr) =
                    Supervised::start(&command).map_err(|error| failed(error.to_string()))?;
                let process = Process { supervised, stderr: tokio::spawn(last_lines(stderr)) };
                (timeout(HANDSHAKE, client.serve((stdout, stdin))).await, Some(process))
            }
            Transport::Http { url, headers } => {
                // A new session would silently lose the state that earlier steps built up.
                let config = StreamableHttpClientTransportConfig::with_uri(url)
                    .custom_headers(headers)
                    .reinit_on_expired_session(false);
                (timeout(HANDSHAKE, client.serve(StreamableHttpClientTransport::from_config(config))).await, None)
            }
        };
        let cause = match handshake {
            Ok(Ok(service)) => {
                let peer = service.peer().clone();
                return Ok(Self { name: name.into(), peer, scrubber, running: Mutex::new(Some((service, process))) });
            }
            Ok(Err(_)) if process.is_some() => "it did not complete the handshake".to_owned(),
            Ok(Err(ClientInitializeError::TransportError { error, .. })) => root_cause(&error),
            Ok(Err(error)) => error.to_string(),
            Err(_) => format!("it gave no answer in {} s", HANDSHAKE.as_secs()),
        };
        Err(failed(match process {
            Some(process) => cause + &process.end().await,
            None => cause,
        }))
    }

    pub(super) fn is_open(&self) -> bool {
        !self.peer.is_transport_closed()
    }

    pub(super) async fn call(&self, tool: &str, args: Json) -> Result<ToolReply, Rejection> {
        let args = args.entries().map(|(key, value)| (key, value.to_value())).collect();
        let reply = match self.request(CallToolRequestParams::new(tool.to_owned()).with_arguments(args)).await {
            Ok(result) => ToolReply { is_error: result.is_error == Some(true), value: value_of(result) },
            Err(ServiceError::McpError(error)) => ToolReply { is_error: true, value: error.message.into() },
            Err(error) => {
                let cause =
                    if let ServiceError::TransportSend(error) = &error { root_cause(error) } else { error.to_string() };
                let cause = cause + &self.close().await;
                let message = format!("lost the tool server `{}`: {}", echo(&self.name), self.scrubber.text(&cause));
                return Err(Rejection::new(codes::TOOL_CONNECTION_LOST, message));
            }
        };
        // A misspelt name is not a tool's answer. The list is asked for only now, since servers change theirs.
        if reply.is_error
            && let Ok(tools) = self.peer.list_all_tools().await
            && !tools.iter().any(|listed| listed.name == tool)
        {
            let names: Vec<_> = tools.iter().map(|listed| &*listed.name).collect();
            return Err(Rejection::not_among(codes::TOOL_NOT_FOUND, "tool", tool, &names));
        }
        Ok(reply)
    }

    async fn request(&self, params: CallToolRequestParams) -> Result<CallToolResult, ServiceError> {
        let request = CallToolRequest::new(params).into();
        let handle = self.peer.send_cancellable_request(request, PeerRequestOptions::no_options()).await?;
        let mut unanswered = Unanswered { peer: self.peer.clone(), id: Some(handle.id.clone()) };
        let response = handle.await_response().await;
        unanswered.id = None;
        match response? {
            ServerResult::CallToolResult(result) => Ok(result),
            _ => Err(ServiceError::UnexpectedResponse),
        }
    }

    /// Ends the session and the process, and says how the process went.
    pub(super) async fn close(&self) -> String {
        let Some((mut service, process)) = self.running.lock().await.take() else { return String::new() };
        let _ = service.close_with_timeout(GRACE).await;
        match process {
            Some(process) => process.end().await,
            None => String::new(),
        }
    }
}

/// Tells the server when a call is dropped, at its deadline or on a cancellation.
struct Unanswered {
    peer: Peer<RoleClient>,
    id: Option<RequestId>,
}

impl Drop for Unanswered {
    fn drop(&mut self) {
        if let (Some(id), Ok(runtime)) = (self.id.take(), tokio::runtime::Handle::try_current()) {
            let peer = self.peer.clone();
            runtime.spawn(async move { peer.notify_cancelled(CancelledNotificationParam::new(Some(id), None)).await });
        }
    }
}

/// The outer layers of a transport's error name Rust types.
fn root_cause(DynamicTransportError { error, .. }: &DynamicTransportError) -> String {
    let error: &dyn Error = match error.downcast_ref::<StreamableHttpError<reqwest::Error>>() {
        Some(StreamableHttpError::Client(request)) => request,
        _ => &**error,
    };
    std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error).to_string()
}

/// The structured result; else the text, as JSON if it is an object or a list; else the blocks as they came.
fn value_of(result: CallToolResult) -> Json {
    if let Some(structured) = result.structured_content {
        return structured.into();
    }
    let text_of = |block: &ContentBlock| block.as_text().map(|block| block.text.clone());
    let Some(texts) = result.content.iter().map(text_of).collect::<Option<Vec<_>>>() else {
        return Json::of(&result.content);
    };
    let text = texts.join("\n");
    Json::parse(&text).ok().filter(|json| json.is_map() || json.is_list()).unwrap_or(text.into())
}
