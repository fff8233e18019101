//! Prometheus metrics. Every label comes from a fixed set, so callers cannot make them grow.

use std::sync::Arc;

use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;
use stepwell_flows::StepReport;
use stepwell_runner::Backend;

use super::service::Service;

pub(super) const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

type Labels<const N: usize> = [(&'static str, &'static str); N];

pub(super) struct Metrics {
    registry: Registry,
    requests: Family<[(&'static str, String); 2], Counter>,
    steps: Family<Labels<3>, Counter>,
    durations: Family<Labels<1>, Histogram, fn() -> Histogram>,
    running: Family<Labels<1>, Gauge>,
    queued: Family<Labels<1>, Gauge>,
    connections: Gauge,
}

impl Default for Metrics {
    fn default() -> Self {
        let mut metrics = Self {
            registry: Registry::with_prefix("stepwell"),
            requests: Family::default(),
            steps: Family::default(),
            durations: Family::new_with_constructor(|| {
                Histogram::new(exponential_buckets(0.000_1, 4.0, 12))
            }),
            running: Family::default(),
            queued: Family::default(),
            connections: Gauge::default(),
        };
        let registry = &mut metrics.registry;
        registry.register("http_requests", "Requests answered", metrics.requests.clone());
        registry.register("http_connections", "Connections open", metrics.connections.clone());
        registry.register("steps", "Script steps ended", metrics.steps.clone());
        registry.register(
            "step_duration_seconds",
            "How long script steps took",
            metrics.durations.clone(),
        );
        registry.register(
            "steps_running",
            "Script steps that have a slot",
            metrics.running.clone(),
        );
        registry.register(
            "steps_queued",
            "Script steps that wait for a slot or for memory",
            metrics.queued.clone(),
        );
        metrics
    }
}

impl Metrics {
    pub fn count_request(&self, route: &'static str, status: StatusCode) {
        self.requests
            .get_or_create(&[("route", route.to_owned()), ("status", status.as_str().to_owned())])
            .inc();
    }

    pub fn count_step(&self, step: &StepReport) {
        let Some(backend) = step.backend.map(|backend| ("backend", backend.as_str())) else {
            return;
        };
        let code = step.failure.as_ref().map_or("", |failure| failure.code().name);
        self.steps
            .get_or_create(&[backend, ("status", step.status.as_str()), ("error_code", code)])
            .inc();
        if let Some(milliseconds) = step.duration_ms {
            self.durations.get_or_create(&[backend]).observe(milliseconds / 1e3);
        }
    }
}

pub(super) async fn scrape(State(service): State<Arc<Service>>) -> impl IntoResponse {
    let metrics = &service.metrics;
    for backend in Backend::ALL {
        let (load, labels) = (service.runner.load(backend), [("backend", backend.as_str())]);
        metrics.running.get_or_create(&labels).set(load.running as i64);
        metrics.queued.get_or_create(&labels).set(load.queued as i64);
    }
    metrics.connections.set(service.connections.count() as i64);
    let mut text = String::new();
    // Writing to a string cannot fail.
    _ = prometheus_client::encoding::text::encode(&mut text, &metrics.registry);
    ([(CONTENT_TYPE, OPEN_METRICS)], text)
}
