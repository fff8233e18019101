//! The servers that recorded tool steps call. They last as long as their recording, as they would
//! last a replay, so that a browser keeps its page from one step to the next.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use futures::future::join_all;

use stepwell::tools::McpTools;

/// Past this, the servers of the recording that has been left longest are ended.
const MAX_RECORDINGS: usize = 32;

type ByFlow = VecDeque<(PathBuf, Arc<McpTools>)>;

#[derive(Default)]
pub(super) struct ToolServers(Mutex<ByFlow>);

impl ToolServers {
    fn by_flow(&self) -> MutexGuard<'_, ByFlow> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn of(&self, project: &Path, flow: &Path) -> Arc<McpTools> {
        let mut by_flow = self.by_flow();
        let tools = take(&mut by_flow, flow).unwrap_or_else(|| McpTools::new(project));
        by_flow.push_front((flow.to_owned(), tools.clone()));
        by_flow.truncate(MAX_RECORDINGS);
        tools
    }

    /// The servers that last as long as the client's session.
    pub fn of_session(&self, project: &Path) -> Arc<McpTools> {
        self.of(project, project)
    }

    pub async fn close(&self, flow: &Path) {
        let tools = take(&mut self.by_flow(), flow);
        if let Some(tools) = tools {
            tools.close().await;
        }
    }

    pub async fn close_all(&self) {
        let all = std::mem::take(&mut *self.by_flow());
        join_all(all.iter().map(|(_, tools)| tools.close())).await;
    }
}

fn take(by_flow: &mut ByFlow, flow: &Path) -> Option<Arc<McpTools>> {
    by_flow.remove(by_flow.iter().position(|(path, _)| path == flow)?).map(|(_, tools)| tools)
}
