//! The servers of one run.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;
use futures::future::join_all;
use stepwell_runner::{Json, Rejection, ToolReply, Tools};
use tokio::sync::Mutex;

use super::config;
use super::connection::Connection;
use super::declarations::Listed;

type Held = Arc<Mutex<Option<Arc<Connection>>>>;

/// The servers of a project's `.mcp.json`, each started when a step first needs it. Make one for
/// each run. Dropping it kills them, and all that they started.
pub struct McpTools {
    project: PathBuf,
    /// Each has a lock of its own, so that one which is slow to start holds up no other.
    connections: Mutex<HashMap<String, Held>>,
}

impl McpTools {
    /// Reads nothing and starts nothing yet.
    pub fn new(project: &Path) -> Arc<Self> {
        Arc::new(Self { project: project.to_owned(), connections: Mutex::default() })
    }

    /// Gives each server a moment to leave by itself, and returns when none is left.
    pub async fn close(&self) {
        let connections = std::mem::take(&mut *self.connections.lock().await);
        let closing = connections.into_values().map(|held| async move {
            if let Some(connection) = held.lock().await.take() {
                connection.close().await;
            }
        });
        join_all(closing).await;
    }

    /// A server's tools. It is started if need be.
    pub(super) async fn list(&self, server: &str) -> Result<Vec<Listed>, Rejection> {
        self.connection(server).await?.list().await
    }

    async fn connection(&self, server: &str) -> Result<Arc<Connection>, Rejection> {
        let held = self.connections.lock().await.entry(server.to_owned()).or_default().clone();
        let mut held = held.lock().await;
        if let Some(running) = held.as_ref().filter(|connection| connection.is_open()) {
            return Ok(running.clone());
        }
        let connection =
            Arc::new(Connection::open(server, config::read(&self.project, server)?).await?);
        Ok(held.insert(connection).clone())
    }
}

#[async_trait]
impl Tools for McpTools {
    fn servers(&self) -> Result<Vec<String>, Rejection> {
        config::servers(&self.project)
    }

    fn check(&self, server: &str) -> Result<(), Rejection> {
        config::read(&self.project, server).map(drop)
    }

    async fn connect(&self, server: &str) -> Result<(), Rejection> {
        self.connection(server).await.map(drop)
    }

    async fn call(&self, server: &str, tool: &str, args: Json) -> Result<ToolReply, Rejection> {
        self.connection(server).await?.call(tool, args).await
    }
}
