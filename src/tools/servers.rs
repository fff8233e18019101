//! The servers of one run.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;
use futures::future::join_all;
use stepwell_flows::{ToolReply, Tools};
use stepwell_runner::{Json, Rejection};
use tokio::sync::Mutex;

use super::config;
use super::connection::Connection;

/// The servers of a project's `.mcp.json`, each started when a step first needs it. Make one for each run.
/// Dropping it kills them, and all that they started.
pub struct McpTools {
    project: PathBuf,
    connections: Mutex<HashMap<String, Arc<Connection>>>,
}

impl McpTools {
    /// Reads nothing and starts nothing yet.
    pub fn new(project: &Path) -> Arc<Self> {
        Arc::new(Self { project: project.to_owned(), connections: Mutex::default() })
    }

    /// Gives each server a moment to leave by itself, and returns when none is left.
    pub async fn close(&self) {
        let connections = std::mem::take(&mut *self.connections.lock().await);
        join_all(connections.values().map(|connection| connection.close())).await;
    }

    async fn connection(&self, server: &str) -> Result<Arc<Connection>, Rejection> {
        let mut connections = self.connections.lock().await;
        if let Some(running) = connections.get(server).filter(|connection| connection.is_open()) {
            return Ok(running.clone());
        }
        let connection = Arc::new(Connection::open(server, config::read(&self.project, server)?).await?);
        connections.insert(server.to_owned(), connection.clone());
        Ok(connection)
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
