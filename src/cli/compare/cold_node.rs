//! The Node backend, starting each child only when its step begins.

use std::sync::Arc;

use async_trait::async_trait;
use stepwell_host::node::NodeBackend;
use stepwell_runner::{Backend, Ending, Executor, Job, Link, Readiness};

/// It ignores [`Executor::expect_more`]. A child started ahead of need would take its time from
/// whichever step was running then, the sandbox's included, and make a step's time depend on its
/// place in the flow.
#[derive(Default)]
pub struct ColdNode(NodeBackend);

#[async_trait]
impl Executor for ColdNode {
    fn backend(&self) -> Backend {
        self.0.backend()
    }

    async fn execute(&self, job: Arc<Job>, link: Arc<dyn Link>) -> Ending {
        self.0.execute(job, link).await
    }

    async fn readiness(&self) -> Readiness {
        self.0.readiness().await
    }
}
