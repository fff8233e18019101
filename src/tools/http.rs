//! The streamable HTTP transport's requests, with their messages read and written as [`crate::rpc`]
//! does.

use std::collections::HashMap;
use std::sync::Arc;

use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderName, HeaderValue};
use reqwest::redirect::Policy;
use reqwest::{Client, StatusCode};
use rmcp::RoleClient;
use rmcp::model::{ClientJsonRpcMessage, JsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::common::http_header::HEADER_SESSION_ID;
use rmcp::transport::streamable_http_client::{
    SseError, StreamableHttpClient, StreamableHttpError, StreamableHttpPostResponse,
};
use sse_stream::{Sse, SseStream};

use crate::outbound;
use crate::rpc::{MAX_MESSAGE_BYTES, decode, encode};

type Failure = StreamableHttpError<reqwest::Error>;
type Headers = HashMap<HeaderName, HeaderValue>;
type Events = BoxStream<'static, Result<Sse, SseError>>;

const MAX_REDIRECTS: usize = 10;
const MAX_SHOWN_REFUSAL: usize = 2048;

#[derive(Clone)]
pub(super) struct HttpClient(Client);

impl HttpClient {
    pub(super) fn new() -> reqwest::Result<Self> {
        // The entry's headers are credentials for its own origin.
        let same_origin = Policy::custom(|hop| {
            let keeps_body = matches!(
                hop.status(),
                StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT
            );
            let stays = hop.previous().iter().all(|earlier| earlier.origin() == hop.url().origin());
            if keeps_body && stays && hop.previous().len() <= MAX_REDIRECTS {
                hop.follow()
            } else {
                hop.stop()
            }
        });
        outbound::client().pool_max_idle_per_host(0).redirect(same_origin).build().map(Self)
    }
}

impl StreamableHttpClient for HttpClient {
    type Error = reqwest::Error;

    async fn post_message(
        &self,
        url: Arc<str>,
        message: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        _: Option<String>,
        headers: Headers,
    ) -> Result<StreamableHttpPostResponse, Failure> {
        let mut request = self.0.post(&*url).headers(headers.into_iter().collect());
        request = request
            .header(ACCEPT, "text/event-stream, application/json")
            .header(CONTENT_TYPE, "application/json");
        if let Some(session) = &session {
            request = request.header(HEADER_SESSION_ID, &**session);
        }
        let response = request.body(encode::<RoleClient>(&message).to_string()).send().await?;
        let header = |name: &str| {
            response.headers().get(name).and_then(|value| value.to_str().ok()).map(str::to_owned)
        };
        let (status, new_session) = (response.status(), header(HEADER_SESSION_ID));
        let is_stream = header("content-type")
            .is_some_and(|kind| kind.to_lowercase().starts_with("text/event-stream"));
        let awaited =
            if let JsonRpcMessage::Request(request) = message { Some(request.id) } else { None };

        if status == StatusCode::NOT_FOUND && session.is_some() {
            return Err(Failure::SessionExpired);
        }
        if status.is_success() && (awaited.is_none() || status == StatusCode::ACCEPTED) {
            return Ok(StreamableHttpPostResponse::Accepted);
        }
        if status.is_success() && is_stream {
            return Ok(StreamableHttpPostResponse::Sse(readable(events(response)), new_session));
        }
        let too_large = Failure::ResponseBodyTooLarge { max_size: MAX_MESSAGE_BYTES };
        let body = outbound::text(response, MAX_MESSAGE_BYTES).await?.ok_or(too_large)?;
        let answer = match decode::<RoleClient>(&body) {
            // A refusal often has no id, or one of the server's own.
            Ok(JsonRpcMessage::Error(refusal)) => JsonRpcMessage::error(refusal.error, awaited),
            Ok(answer) if status.is_success() => answer,
            Err(unreadable) if status.is_success() => {
                JsonRpcMessage::error(unreadable.error, awaited)
            }
            _ => {
                // It is not cut, since half of a credential would not be masked.
                let said = Some(body.trim())
                    .filter(|said| said.len() <= MAX_SHOWN_REFUSAL)
                    .unwrap_or_default();
                let separator = if said.is_empty() { "" } else { ": " };
                return Err(Failure::UnexpectedServerResponse(
                    format!("HTTP {status}{separator}{said}").into(),
                ));
            }
        };
        Ok(StreamableHttpPostResponse::Json(answer, new_session))
    }

    async fn delete_session(
        &self,
        url: Arc<str>,
        session: Arc<str>,
        token: Option<String>,
        headers: Headers,
    ) -> Result<(), Failure> {
        self.0.delete_session(url, session, token, headers).await
    }

    async fn get_stream(
        &self,
        url: Arc<str>,
        session: Option<Arc<str>>,
        last_event: Option<String>,
        token: Option<String>,
        headers: Headers,
    ) -> Result<Events, Failure> {
        self.0.get_stream(url, session, last_event, token, headers).await.map(readable)
    }
}

/// The events of one answer, which together may be twice as large as a message.
fn events(response: reqwest::Response) -> Events {
    let mut room = 2 * MAX_MESSAGE_BYTES;
    let bounded = response.bytes_stream().map_err(std::io::Error::other).map(move |chunk| {
        let chunk = chunk?;
        room = room
            .checked_sub(chunk.len())
            .ok_or_else(|| std::io::Error::other("the answer is over 32 MiB"))?;
        Ok::<_, std::io::Error>(chunk)
    });
    SseStream::from_bytes_stream(bounded).boxed()
}

/// Writes each event's message again, in the form that rmcp can read.
fn readable(events: Events) -> Events {
    let rewrite = |data: String| match decode::<RoleClient>(&data) {
        Ok(message) => serde_json::to_string(&message).unwrap_or(data),
        Err(unreadable) if unreadable.id.is_some() && !unreadable.is_request => {
            serde_json::to_string(&ServerJsonRpcMessage::error(unreadable.error, unreadable.id))
                .unwrap_or(data)
        }
        Err(_) => data,
    };
    events.map_ok(move |event| Sse { data: event.data.map(rewrite), ..event }).boxed()
}
