//! HTTP requests that Stepwell makes itself, to tool servers and to callers' applications.

use futures::StreamExt;
use reqwest::{ClientBuilder, Response};

/// A client that trusts what the sandbox trusts, with or without a system store of certificates.
pub fn client() -> ClientBuilder {
    reqwest::Client::builder().tls_backend_preconfigured(stepwell_host::tls_client_config())
}

/// A response's body, or `None` if it has over `max_bytes`.
pub async fn text(response: Response, max_bytes: usize) -> reqwest::Result<Option<String>> {
    let (mut body, mut chunks) = (Vec::new(), response.bytes_stream());
    while let Some(chunk) = chunks.next().await {
        body.extend_from_slice(&chunk?);
        if body.len() > max_bytes {
            return Ok(None);
        }
    }
    Ok(Some(String::from_utf8_lossy(&body).into_owned()))
}

/// What went wrong at the bottom. The layers above it name Rust types, and the URL.
pub fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error).to_string()
}
