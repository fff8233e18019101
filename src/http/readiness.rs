//! Whether each backend can run a script.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::extract::State;
use axum::http::StatusCode;
use schemars::JsonSchema;
use serde::Serialize;
use stepwell_runner::{Backend, Readiness, Runner};
use tokio::sync::Mutex;

use super::answer::Answer;
use super::service::Service;

/// Asking Node starts a process, which a caller must not be able to do at will.
const FRESH_FOR: Duration = Duration::from_secs(5);

/// Whether the server can take work.
#[derive(Serialize, JsonSchema)]
pub(super) struct ServerReadiness {
    /// Whether it is not shutting down, and some backend is ready.
    ready: bool,
    /// By name: `sandbox` and `node`.
    backends: BTreeMap<&'static str, BackendReadiness>,
}

#[derive(Serialize, JsonSchema)]
struct BackendReadiness {
    /// Whether the policy admits it and it can run a script.
    ready: bool,
    /// Whether the policy admits it.
    admitted: bool,
    /// The runtime and its version, or what is wrong and the next move.
    detail: String,
    /// Steps that have a slot.
    running: usize,
    /// Steps that wait for a slot or for memory.
    queued: usize,
    /// How many steps may run at once.
    slots: usize,
}

/// Each backend's latest answer.
#[derive(Default)]
pub(super) struct Probes([Mutex<Option<(Instant, Readiness)>>; 2]);

impl Probes {
    async fn ask(&self, runner: &Runner, backend: Backend) -> Readiness {
        let mut latest = self.0[backend as usize].lock().await;
        match &*latest {
            Some((asked, readiness)) if asked.elapsed() < FRESH_FOR => readiness.clone(),
            _ => {
                let readiness = runner.readiness(backend).await;
                *latest = Some((Instant::now(), readiness.clone()));
                readiness
            }
        }
    }
}

/// Does each admitted backend's first-use work before a request needs it.
pub(super) async fn warm_up(service: Arc<Service>) {
    for &backend in service.runner.policy().backends() {
        let Readiness { ready, detail, .. } = service.probes.ask(&service.runner, backend).await;
        if !ready {
            tracing::warn!(
                backend = backend.as_str(),
                detail,
                "a backend that the policy admits is not ready"
            );
        }
    }
}

pub(super) async fn report(State(service): State<Arc<Service>>) -> Answer {
    let mut backends = BTreeMap::new();
    for backend in Backend::ALL {
        let admission = service.runner.check_backend(backend);
        let Readiness { ready, detail, .. } = match &admission {
            Ok(()) => service.probes.ask(&service.runner, backend).await,
            Err(rejection) => {
                Readiness { backend, ready: false, detail: rejection.message.clone() }
            }
        };
        let (admitted, load) = (admission.is_ok(), service.runner.load(backend));
        let state = BackendReadiness {
            ready,
            admitted,
            detail,
            running: load.running,
            queued: load.queued,
            slots: load.slots,
        };
        backends.insert(backend.as_str(), state);
    }
    let ready = !service.draining.is_cancelled() && backends.values().any(|backend| backend.ready);
    Answer::new(
        if ready { StatusCode::OK } else { StatusCode::SERVICE_UNAVAILABLE },
        &ServerReadiness { ready, backends },
    )
}
