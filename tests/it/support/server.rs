//! The loopback service that scripts call in tests.

use std::convert::Infallible;
use std::net::TcpListener;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::Router;
use axum::body::{Body, to_bytes};
use axum::extract::{Request, State};
use axum::http::header::{CONTENT_TYPE, LOCATION};
use axum::response::Response;
use futures::{StreamExt, stream};
use reqwest::Url;
use serde_json::{Map, Value, json};
use tokio::sync::oneshot;
use tokio::time::sleep;

type Seen = Arc<Mutex<Vec<Value>>>;

/// An HTTP server on loopback, which stops when dropped.
///
/// | Path | Answer |
/// |---|---|
/// | `/status/N` | that status, and no body |
/// | `/redirect?to=URL` | a 302 |
/// | `/slow` | `{}`, after three seconds |
/// | `/chunks` | `one,two,€` in three chunks, with the last character split |
/// | any other | the request, as `{ method, url, headers, body }` |
pub struct Server {
    host: String,
    seen: Seen,
    _stop: oneshot::Sender<()>,
}

impl Server {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let host = listener.local_addr().unwrap().to_string();
        let seen = Seen::default();
        let routes = Router::new().fallback(answer).with_state(Arc::clone(&seen));
        let (stop, stopped) = oneshot::channel();
        std::thread::spawn(move || {
            tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(
                async {
                    tokio::spawn(
                        axum::serve(tokio::net::TcpListener::from_std(listener).unwrap(), routes)
                            .into_future(),
                    );
                    let _ = stopped.await;
                },
            );
        });
        Self { host, seen, _stop: stop }
    }

    /// `127.0.0.1:PORT`.
    pub fn host(&self) -> &str {
        &self.host
    }

    /// Every request so far, as `{ method, url, headers, body }`.
    pub fn seen(&self) -> Vec<Value> {
        self.seen.lock().unwrap().clone()
    }
}

async fn answer(State(seen): State<Seen>, request: Request) -> Response {
    let (head, body) = request.into_parts();
    let body = to_bytes(body, usize::MAX).await.unwrap_or_default();
    let headers: Map<_, _> = head
        .headers
        .iter()
        .map(|(name, value)| {
            (
                name.to_string(),
                value.as_bytes().iter().copied().map(char::from).collect::<String>().into(),
            )
        })
        .collect();
    let url = head.uri.to_string();
    let echo = json!({ "method": head.method.as_str(), "url": url, "headers": headers, "body": String::from_utf8_lossy(&body) });
    seen.lock().unwrap().push(echo.clone());

    let reply = Response::builder().header(CONTENT_TYPE, "application/json");
    match head.uri.path() {
        "/redirect" => {
            let url = Url::parse("http://server").unwrap().join(&url).unwrap();
            let (_, to) =
                url.query_pairs().find(|(name, _)| name == "to").expect("a `to` parameter");
            reply.status(302).header(LOCATION, &*to).body(Body::empty())
        }
        "/slow" => {
            sleep(Duration::from_secs(3)).await;
            reply.body("{}".into())
        }
        "/chunks" => {
            let parts = [b"one,".to_vec(), b"two,\xe2\x82".to_vec(), b"\xac".to_vec()];
            Response::builder().body(Body::from_stream(stream::iter(parts).then(
                |part| async move {
                    sleep(Duration::from_millis(20)).await;
                    Ok::<_, Infallible>(part)
                },
            )))
        }
        path => match path.strip_prefix("/status/") {
            Some(status) => reply.status(status).body(Body::empty()),
            None => reply.body(echo.to_string().into()),
        },
    }
    .unwrap()
}
