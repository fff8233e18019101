//! An empty step, which a backend runs to prove that it is ready.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use stepwell_runner::{
    Access, ByteSize, Confinement, Ending, Job, Language, Link, Script, Stream, Traffic, Verdict,
};
use tokio::sync::Notify;

use crate::exhaustion;

/// For the script itself. Each backend bounds its own start-up.
const TIMEOUT: Duration = Duration::from_secs(30);

/// The error says what is wrong, and the next move if that is known.
pub(crate) async fn run<F>(execute: impl FnOnce(Arc<Job>, Arc<dyn Link>) -> F) -> Result<(), String>
where
    F: Future<Output = Ending>,
{
    exhaustion::check_descriptors()
        .map_err(|error| exhaustion::explain(&error).unwrap_or_else(|| error.to_string()))?;
    match execute(Arc::new(empty_job()), Arc::new(Unheard::default())).await {
        Ending::Verdict(Verdict::Output(_)) => Ok(()),
        Ending::SpawnFailed(why) | Ending::Absent(why) | Ending::Exhausted(why) => Err(why),
        other => Err(format!("an empty script failed: {other:?}")),
    }
}

pub(crate) fn empty_job() -> Job {
    Job {
        script: Script::Inline("".into(), Language::JavaScript),
        project: Path::new("/").into(),
        input_json: "{}".to_owned(),
        env: Vec::new(),
        timeout: TIMEOUT,
        cpu_time: None,
        max_requests: None,
        max_output_bytes: 1024,
        tool_servers: Arc::default(),
        memory: ByteSize::from_mib(64),
        confinement: Confinement::default(),
        host_functions: Arc::default(),
    }
}

/// A link to no runner.
#[derive(Default)]
struct Unheard {
    on_start: Notify,
    traffic: Traffic,
}

#[async_trait]
impl Link for Unheard {
    fn started(&self) {
        self.on_start.notify_one();
    }

    fn log(&self, _: Stream, _: &[u8]) {}

    async fn call_host(&self, _: &str, _: &str) -> Result<String, String> {
        Err("there is no host".to_owned())
    }

    fn mask(&self, _: &str) {}

    fn partial_output(&self, _: &str) {}

    fn cpu_used(&self, _: Duration) {}

    fn used(&self, _: Access) {}

    fn traffic(&self) -> &Traffic {
        &self.traffic
    }

    fn peak_memory(&self, _: ByteSize) {}

    async fn stopped(&self) {
        self.on_start.notified().await;
        tokio::time::sleep(TIMEOUT).await;
    }
}
