//! A backend for the fuzzer, whose guest is a list of host calls.

use std::sync::Arc;

use async_trait::async_trait;
use stepwell_runner::{Backend, Ending, Executor, Job, Link, Readiness};

use super::calls::{Reply, Step};
use super::capabilities;

/// Makes each call, by its name and with these bytes as its arguments, whatever the last one gave.
pub struct RawCalls(pub Vec<(String, Vec<u8>)>);

#[async_trait]
impl Executor for RawCalls {
    fn backend(&self) -> Backend {
        Backend::Sandbox
    }

    async fn execute(&self, job: Arc<Job>, link: Arc<dyn Link>) -> Ending {
        let step = Arc::new(Step::new(job.clone(), link.clone(), job.memory));
        let _running = step.until_dropped();
        link.started();
        for (name, args) in &self.0 {
            let reply = capabilities::for_scripts().dispatch(&step, name, args);
            tokio::select! {
                biased;
                _ = Reply::resolve(reply) => {}
                () = link.stopped() => break,
            }
        }
        capabilities::take_ending(&step).unwrap_or(Ending::Stopped)
    }

    async fn readiness(&self) -> Readiness {
        Readiness { backend: Backend::Sandbox, ready: true, detail: String::new() }
    }
}
