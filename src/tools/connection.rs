//! One running server.

use std::time::Duration;

use rmcp::model::{
    CallToolRequest, CallToolRequestParams, CallToolResult, CancelledNotificationParam,
    ContentBlock, RequestId, ServerResult,
};
use rmcp::service::PeerRequestOptions;
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::{Peer, RoleClient, ServiceError};
use stepwell_host::node::Supervised;
use stepwell_runner::{Json, Rejection, Scrubber, ToolReply, codes, echo};
use tokio::sync::Mutex;
use tokio::task::JoinHandle;
use tokio::time::timeout;

use super::config::{Config, Transport};
use super::declarations::Listed;
use super::handshake::{Service, shake_hands, transport_cause};
use super::http::HttpClient;
use super::stderr::last_lines;
use crate::outbound::root_cause;
use crate::rpc::{Arguments, Lines, from_structured};

/// Long enough for `npx` to fetch a server.
const HANDSHAKE: Duration = Duration::from_secs(60);
/// How long a server has to leave by itself once its input is closed.
const GRACE: Duration = Duration::from_secs(2);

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
    pub(super) async fn open(
        name: &str,
        Config { transport, scrubber }: Config,
    ) -> Result<Self, Rejection> {
        let failed = |cause: String| {
            let message = format!(
                "the tool server `{}` did not start: {}",
                echo(name),
                scrubber.text(&cause)
            );
            Rejection::new(codes::TOOL_SERVER_FAILED, message)
        };
        let (handshake, process) = match transport {
            Transport::Stdio(command) => {
                let (supervised, stdin, stdout, stderr) =
                    Supervised::start(&command).map_err(|error| failed(error.to_string()))?;
                let process = Process { supervised, stderr: tokio::spawn(last_lines(stderr)) };
                let lines = Lines::new(stdout, stdin);
                (timeout(HANDSHAKE, shake_hands(move || lines.clone())).await, Some(process))
            }
            Transport::Http { url, headers } => {
                // A new session would silently lose the state that earlier steps built up.
                let config = StreamableHttpClientTransportConfig::with_uri(url)
                    .custom_headers(headers)
                    .reinit_on_expired_session(false);
                let client = HttpClient::new().map_err(|error| failed(root_cause(&error)))?;
                let connect =
                    || StreamableHttpClientTransport::with_client(client.clone(), config.clone());
                (timeout(HANDSHAKE, shake_hands(connect)).await, None)
            }
        };
        let cause = match handshake {
            Ok(Ok(service)) => {
                let peer = service.peer().clone();
                return Ok(Self {
                    name: name.into(),
                    peer,
                    scrubber,
                    running: Mutex::new(Some((service, process))),
                });
            }
            Ok(Err(cause)) => cause,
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
        let reply = match self.request(tool, args).await {
            Ok(result) => {
                ToolReply { is_error: result.is_error == Some(true), value: value_of(result) }
            }
            Err(ServiceError::McpError(error)) => {
                ToolReply { is_error: true, value: error.message.into() }
            }
            Err(error) => {
                let cause = if let ServiceError::TransportSend(error) = &error {
                    transport_cause(error)
                } else {
                    error.to_string()
                };
                let cause = cause + &self.close().await;
                let message = format!(
                    "lost the tool server `{}`: {}",
                    echo(&self.name),
                    self.scrubber.text(&cause)
                );
                return Err(Rejection::new(codes::TOOL_CONNECTION_LOST, message));
            }
        };
        // A misspelt name is not a tool's answer. The list is asked for only now, since servers
        // change theirs.
        if reply.is_error
            && let Ok(tools) = self.peer.list_all_tools().await
            && !tools.iter().any(|listed| listed.name == tool)
        {
            let names: Vec<_> = tools.iter().map(|listed| &*listed.name).collect();
            return Err(Rejection::not_among(codes::TOOL_NOT_FOUND, "tool", tool, &names));
        }
        Ok(reply)
    }

    /// Every page of the server's list.
    pub(super) async fn list(&self) -> Result<Vec<Listed>, Rejection> {
        let listed = timeout(HANDSHAKE, self.peer.list_all_tools()).await;
        let tools = listed.unwrap_or(Err(ServiceError::Timeout { timeout: HANDSHAKE })).map_err(
            |error| {
                let cause = self.scrubber.text(&error.to_string()).into_owned();
                let message = format!(
                    "the tool server `{}` did not list its tools: {cause}",
                    echo(&self.name)
                );
                Rejection::new(codes::TOOL_SERVER_FAILED, message)
            },
        )?;
        let listed = tools.into_iter().map(|tool| Listed {
            server: self.name.clone(),
            name: tool.name.into_owned(),
            description: tool.description.unwrap_or_default().into_owned(),
            input: Json::of(&tool.input_schema),
            output: Json::of(&tool.output_schema),
        });
        Ok(listed.collect())
    }

    async fn request(&self, tool: &str, args: Json) -> Result<CallToolResult, ServiceError> {
        // rmcp copies into headers the arguments that a tool's schema marks, and only scalars can
        // be marked.
        let scalars = args.entries().filter(|(_, value)| !value.is_map() && !value.is_list());
        let scalars = scalars.map(|(key, value)| (key, value.to_value())).collect();
        let mut request = CallToolRequest::new(
            CallToolRequestParams::new(tool.to_owned()).with_arguments(scalars),
        );
        request.extensions.insert(Arguments(args));
        let handle = self
            .peer
            .send_cancellable_request(request.into(), PeerRequestOptions::no_options())
            .await?;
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
        let Some((mut service, process)) = self.running.lock().await.take() else {
            return String::new();
        };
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
            runtime.spawn(async move {
                peer.notify_cancelled(CancelledNotificationParam::new(Some(id), None)).await
            });
        }
    }
}

/// The structured result; else the text, as JSON if it is an object or a list; else the blocks as
/// they came.
fn value_of(result: CallToolResult) -> Json {
    if let Some(structured) =
        result.structured_content.as_ref().and_then(from_structured).filter(|it| !it.is_null())
    {
        return structured;
    }
    let text_of = |block: &ContentBlock| block.as_text().map(|block| block.text.clone());
    let Some(texts) = result.content.iter().map(text_of).collect::<Option<Vec<_>>>() else {
        return Json::of(&result.content);
    };
    let text = texts.join("\n");
    Json::parse(&text).ok().filter(|json| json.is_map() || json.is_list()).unwrap_or(text.into())
}
