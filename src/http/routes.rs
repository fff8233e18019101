//! The routes, and what is done for every request.

use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::header::{CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS};
use axum::http::{HeaderValue, Method, Uri};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use stepwell_runner::{Code, Rejection, codes, echo};
use tracing::Instrument;

use super::answer::{Answer, JSON};
use super::service::Service;
use super::{guard, job, metrics, openapi, readiness};
use crate::request::RequestKind;

pub(super) const EXECUTE: &str = "/v1/execute";
pub(super) const RUN_FLOW: &str = "/v1/flows/run";
pub(super) const READINESS: &str = "/v1/readiness";
pub(super) const METRICS: &str = "/metrics";
pub(super) const OPENAPI: &str = "/openapi.json";

const ROUTES: [(&str, &str); 5] =
    [("POST", EXECUTE), ("POST", RUN_FLOW), ("GET", READINESS), ("GET", METRICS), ("GET", OPENAPI)];

pub(super) fn router(service: Arc<Service>) -> Router {
    let run = |kind| post(move |State(service), request| job::submit(service, kind, request));
    let routes = Router::new()
        .route(EXECUTE, run(RequestKind::Execute))
        .route(RUN_FLOW, run(RequestKind::Flow))
        .route(READINESS, get(readiness::report))
        .route(METRICS, get(metrics::scrape))
        .route(OPENAPI, get(async || ([(CONTENT_TYPE, JSON)], openapi::document())))
        .method_not_allowed_fallback(async |method, uri| {
            no_route(codes::METHOD_NOT_ALLOWED, &method, &uri)
        })
        .fallback(async |method, uri| no_route(codes::ROUTE_NOT_FOUND, &method, &uri));
    routes.layer(from_fn_with_state(service.clone(), around)).with_state(service)
}

fn no_route(code: &'static Code, method: &Method, uri: &Uri) -> Answer {
    let (given, routes) = (
        format!("{method} {}", uri.path()),
        ROUTES.map(|(method, path)| format!("{method} {path}")),
    );
    let message =
        format!("there is no route `{}`; the routes are {}", echo(&given), routes.join(", "));
    Rejection::new(code, message).among(&given, &routes).into()
}

async fn around(State(service): State<Arc<Service>>, request: Request, next: Next) -> Response {
    // A caller's own path is neither logged nor made a label.
    let route = ROUTES
        .iter()
        .map(|(_, path)| *path)
        .find(|path| *path == request.uri().path())
        .unwrap_or("other");
    let span = tracing::info_span!("request", route, tenant = tracing::field::Empty);
    let mut response = match guard::admit(request.headers(), service.token.as_ref()) {
        Ok(()) => next.run(request).instrument(span.clone()).await,
        Err(rejection) => Answer::from(rejection).into_response(),
    };
    response.headers_mut().insert(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    service.metrics.count_request(route, response.status());
    tracing::info!(parent: &span, status = response.status().as_u16(), "request answered");
    response
}
