//! Takes runs from a task queue.

use std::time::Duration;

use stepwell_runner::{Rejection, Runner, codes};
use temporalio_client::Client;
use temporalio_sdk::runtime::worker_tuner::{FixedSizeSlotSupplier, TunerHolder};
use temporalio_sdk::{Runtime, WorkerOptions};

use super::activities::Activities;
use super::connection::root_cause;
use super::workflows::{Execute, RunFlow};
use crate::http::Shutdown;

/// A workflow task takes well under a millisecond.
const WORKFLOW_TASKS: usize = 16;
/// A run paces its own heartbeats, so the SDK need not hold any back for long.
const HEARTBEAT_THROTTLE: Duration = Duration::from_millis(500);

pub struct Worker {
    inner: temporalio_sdk::Worker,
    shutdown: Shutdown,
    _runtime: Runtime,
}

impl Worker {
    /// How many runs it takes at once: no more than any admitted backend has slots for, so that
    /// none waits here while another worker is free.
    pub fn slots(runner: &Runner) -> usize {
        let policy = runner.policy();
        policy.backends().iter().map(|backend| policy.limits().slots(*backend)).min().unwrap_or(1)
    }

    pub fn new(
        client: Client,
        task_queue: &str,
        runner: Runner,
        shutdown: Shutdown,
    ) -> Result<Self, Rejection> {
        let tuner = TunerHolder::builder()
            .activity_task_slot_supplier(FixedSizeSlotSupplier::new(Self::slots(&runner)))
            .workflow_task_slot_supplier(FixedSizeSlotSupplier::new(WORKFLOW_TASKS))
            .local_activity_task_slot_supplier(FixedSizeSlotSupplier::new(1))
            .nexus_task_slot_supplier(FixedSizeSlotSupplier::new(1));
        let options = WorkerOptions::new(task_queue)
            .tuner(tuner.build())
            .max_heartbeat_throttle_interval(HEARTBEAT_THROTTLE)
            .default_heartbeat_throttle_interval(HEARTBEAT_THROTTLE)
            // Replaying one activity costs nothing, and a cached workflow would wait for a worker
            // that is lost.
            .max_cached_workflows(0)
            .register_activities(Activities { runner, abort: shutdown.abort.clone() })
            .register_workflow::<Execute>()
            .and_then(|options| options.register_workflow::<RunFlow>())
            .map_err(refused)?;
        let runtime = Runtime::from_current_tokio(Default::default()).map_err(refused)?;
        let inner =
            temporalio_sdk::Worker::new(&runtime, client, options.build()).map_err(refused)?;
        Ok(Self { inner, shutdown, _runtime: runtime })
    }

    /// Runs until it has been told to drain, and its runs have ended. The future is not `Send`.
    pub async fn run(mut self) -> Result<(), Rejection> {
        let stop_polling = self.inner.shutdown_handle();
        let drain = async {
            self.shutdown.drain.cancelled().await;
            stop_polling();
            std::future::pending().await
        };
        tokio::select! {
            ended = self.inner.run() => ended.map_err(refused),
            never = drain => never,
        }
    }
}

fn refused(error: impl std::error::Error) -> Rejection {
    Rejection::new(
        codes::TEMPORAL_REFUSED,
        format!("the worker cannot go on: {error}: {}", root_cause(&error)),
    )
}
