//! An exchange whose reply comes from a tape. It makes no connection.

use std::sync::{Arc, Mutex, PoisonError};

use bytes::Bytes;
use futures::StreamExt;
use futures::stream::{self, BoxStream};
use hyper::body::Frame;
use stepwell_runner::tape::{Ending, NetError, Player, Reply, Request};
use tokio_util::sync::CancellationToken;

use super::route::Route;
use crate::sandbox::calls::{Fault, Held, OpResult, Step};

const PIECE: usize = 32 << 10;

pub(super) struct Replay {
    player: Arc<Player>,
    /// With the body so far, which counts against the step.
    request: Mutex<(Request, Vec<Held>)>,
    /// Cancelled once the body is whole.
    sent: CancellationToken,
}

impl Replay {
    pub(super) fn new(player: Arc<Player>, request: Request) -> Self {
        Self { player, request: Mutex::new((request, Vec::new())), sent: CancellationToken::new() }
    }

    /// Takes a piece of the request's body, or its end.
    pub(super) fn write(&self, step: &Step, piece: Option<&[u8]>) -> OpResult<()> {
        let Some(bytes) = piece else {
            self.sent.cancel();
            return Ok(());
        };
        let (request, held) = &mut *self.request.lock().unwrap_or_else(PoisonError::into_inner);
        held.push(step.hold(bytes.len() + size_of::<Held>())?);
        request.body.extend_from_slice(bytes);
        Ok(())
    }

    /// The reply's head and its body. A request that got no answer when it was recorded gets none
    /// now.
    pub(super) async fn answer(
        &self,
        step: &Step,
        route: &Route,
    ) -> OpResult<(Reply, BoxStream<'static, OpResult<Frame<Bytes>>>)> {
        self.sent.cancelled().await;
        let (request, _held) =
            std::mem::take(&mut *self.request.lock().unwrap_or_else(PoisonError::into_inner));
        let sent = request.body.len();
        let answer = self.player.answer(request).await;
        let mut end = match answer.ending {
            Ending::Complete => stream::empty().boxed(),
            Ending::Failed(error) => stream::iter([Err(fault_of(error, route))]).boxed(),
            Ending::Unfinished => stream::pending().boxed(),
        };
        let Some(mut reply) = answer.reply else {
            return Err(end
                .next()
                .await
                .and_then(Result::err)
                .unwrap_or_else(super::faults::hang_up));
        };
        let body = Bytes::from(std::mem::take(&mut reply.body));
        step.link.traffic().moved(body.len() as u64, sent as u64);
        let pieces = (0..body.len())
            .step_by(PIECE)
            .map(move |at| Ok(Frame::data(body.slice(at..body.len().min(at + PIECE)))));
        Ok((reply, stream::iter(pieces).chain(end).boxed()))
    }
}

fn fault_of(error: NetError, route: &Route) -> Fault {
    let fault = match error.code() {
        "ERR_ACCESS_DENIED" => Fault::denied(Some(route.name().access()), error.message),
        _ => Fault::error("", error.message),
    };
    error.properties.into_iter().fold(fault, |fault, (name, value)| fault.with(&name, value))
}
