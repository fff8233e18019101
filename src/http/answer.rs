//! A finished reply: a report or a rejection, as JSON.

use axum::body::Bytes;
use axum::http::header::{CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use stepwell_flows::Report;
use stepwell_runner::{Kind, Rejection, codes};

use crate::request::worth_retrying;

pub(super) const JSON: HeaderValue = HeaderValue::from_static("application/json");

#[derive(Clone)]
pub(super) struct Answer {
    pub status: StatusCode,
    pub json: Bytes,
}

impl Answer {
    pub fn new(status: StatusCode, document: &impl Serialize) -> Self {
        match serde_json::to_vec(document) {
            Ok(json) => Self { status, json: json.into_boxed_slice().into() },
            Err(error) => {
                Rejection::new(codes::INTERNAL_ERROR, format!("cannot write the reply: {error}"))
                    .into()
            }
        }
    }

    /// A run that got no slot is a refusal only if none of it ran. Otherwise the caller needs the
    /// report.
    pub fn of(report: &Report) -> Self {
        let unslotted = worth_retrying(report).and_then(|step| {
            let failure =
                step.failure.as_deref().filter(|failure| failure.kind == Some(Kind::Queue))?;
            Some(failure.clone().into_rejection(step.reason.clone().unwrap_or_default()))
        });
        unslotted.map_or_else(|| Self::new(StatusCode::OK, report), Self::from)
    }
}

impl From<Rejection> for Answer {
    fn from(rejection: Rejection) -> Self {
        let status = StatusCode::from_u16(rejection.code().http)
            .unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        Self::new(status, &rejection)
    }
}

impl IntoResponse for Answer {
    fn into_response(self) -> Response {
        let mut response = (self.status, [(CONTENT_TYPE, JSON)], self.json).into_response();
        let (name, value) = match self.status {
            StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE => (RETRY_AFTER, "1"),
            StatusCode::UNAUTHORIZED => (WWW_AUTHENTICATE, "Bearer"),
            _ => return response,
        };
        response.headers_mut().insert(name, HeaderValue::from_static(value));
        response
    }
}
