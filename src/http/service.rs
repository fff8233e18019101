//! What every request shares.

use stepwell_runner::{CancellationToken, Rejection, Runner, Secret, codes};
use tokio_util::task::TaskTracker;

use super::body::Bodies;
use super::connections::Connections;
use super::idempotency::Keys;
use super::metrics::Metrics;
use super::readiness::Probes;

pub(super) struct Service {
    pub runner: Runner,
    pub token: Option<Secret>,
    pub bodies: Bodies,
    pub connections: Connections,
    pub keys: Keys,
    pub metrics: Metrics,
    pub probes: Probes,
    /// The runs under way, which may outlive their clients while they clean up.
    pub jobs: TaskTracker,
    /// Cancelled once the server takes no more work.
    pub draining: CancellationToken,
    /// The parent of every run's token.
    pub abort: CancellationToken,
}

pub(super) fn draining() -> Rejection {
    Rejection::new(codes::DRAINING, "the server is shutting down")
}
