//! One step's connections. No other step ever sees them, and they close when it ends.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use tokio::sync::{OwnedSemaphorePermit, Semaphore, watch};

use super::connect::{self, Connection};
use super::route::Route;
use crate::sandbox::calls::{Fault, OpResult, Step};

/// How many requests a step may have on the wire. Further ones wait their turn.
const MAX_ACTIVE: usize = 128;
const MAX_IDLE: usize = 16;
/// Below the five seconds after which Node's servers close an idle connection.
const KEEP_IDLE: Duration = Duration::from_secs(4);
/// A connection is ready again within microseconds, unless its server answered without reading the
/// request's body.
const READY_WITHIN: Duration = Duration::from_millis(100);

pub(super) struct Pool {
    turns: Arc<Semaphore>,
    /// How many requests are waiting for a turn.
    crowd: watch::Sender<usize>,
    idle: Mutex<Vec<(Route, Connection, Instant)>>,
}

impl Default for Pool {
    fn default() -> Self {
        Self {
            turns: Arc::new(Semaphore::new(MAX_ACTIVE)),
            crowd: watch::Sender::new(0),
            idle: Mutex::default(),
        }
    }
}

/// A connection, and the turn that lets a request use it.
pub(super) struct Lease {
    pub(super) connection: Connection,
    _turn: Option<OwnedSemaphorePermit>,
}

impl Lease {
    /// For a socket that the script opened, which has a bound of its own.
    pub(super) fn outside_the_pool(connection: Connection) -> Self {
        Self { connection, _turn: None }
    }
}

/// Counts a request as waiting until it is dropped.
struct Waiting<'a>(&'a watch::Sender<usize>);

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        self.0.send_modify(|count| *count -= 1);
    }
}

impl Pool {
    /// Making a new connection may take `limit`; waiting for a turn does not count.
    pub(super) async fn lease(
        &self,
        step: &Step,
        route: &Route,
        limit: Option<Duration>,
    ) -> OpResult<Lease> {
        let turn = self.turn().await?;
        while let Some(mut connection) = self.take_idle(route) {
            if matches!(
                tokio::time::timeout(READY_WITHIN, connection.sender.ready()).await,
                Ok(Ok(()))
            ) {
                connection.reused = true;
                return Ok(Lease { connection, _turn: Some(turn) });
            }
        }
        let connecting = connect::connect(step, route);
        let connection = match limit {
            Some(limit) => tokio::time::timeout(limit, connecting)
                .await
                .map_err(|_| Fault::error("UND_ERR_CONNECT_TIMEOUT", "Connect Timeout Error"))?,
            None => connecting.await,
        };
        Ok(Lease { connection: connection?, _turn: Some(turn) })
    }

    async fn turn(&self) -> OpResult<OwnedSemaphorePermit> {
        if let Ok(turn) = self.turns.clone().try_acquire_owned() {
            return Ok(turn);
        }
        self.crowd.send_modify(|count| *count += 1);
        let _waiting = Waiting(&self.crowd);
        self.turns.clone().acquire_owned().await.map_err(|_| Fault::Stopped)
    }

    /// Resolves once a request is waiting for a turn.
    pub(super) async fn crowded(&self) {
        let _ = self.crowd.subscribe().wait_for(|count| *count > 0).await;
    }

    pub(super) fn give_back(&self, route: Route, lease: Lease) {
        let mut idle = self.idle();
        if idle.len() == MAX_IDLE {
            idle.remove(0);
        }
        idle.push((route, lease.connection, Instant::now()));
    }

    fn take_idle(&self, route: &Route) -> Option<Connection> {
        let mut idle = self.idle();
        idle.retain(|(_, connection, since)| {
            since.elapsed() < KEEP_IDLE && !connection.sender.is_closed()
        });
        let index = idle.iter().rposition(|(own, ..)| own == route)?;
        Some(idle.remove(index).1)
    }

    fn idle(&self) -> MutexGuard<'_, Vec<(Route, Connection, Instant)>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
