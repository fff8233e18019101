//! Sending a request, and starting its reply on the way to the guest.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use bytes::Bytes;
use futures::{Stream, TryStreamExt};
use http_body_util::BodyStream;
use hyper::body::{Body, Frame, Incoming};
use hyper::{Response, StatusCode, Version};
use hyper_util::rt::TokioIo;
use serde::Serialize;
use stepwell_runner::tape;
use tokio::sync::mpsc;

use super::body::Upload;
use super::decode::Decoder;
use super::exchange::{Exchange, take};
use super::mask::{Fields, Mask};
use super::pool::{Lease, Pool};
use super::reply::{self, Portion};
use super::request::{Client, Head};
use super::{faults, secrets, socket, spelling};
use crate::sandbox::calls::{OpResult, Step, wire_object};

pub(super) struct Unsent {
    pub(super) head: Head,
    pub(super) body: Upload,
    pub(super) interim: mpsc::Sender<(u16, Fields)>,
}

#[derive(Serialize)]
pub(super) struct Reply {
    status: u16,
    reason: String,
    /// The minor version of HTTP/1.
    minor: u8,
    headers: Fields,
    body: Portion,
    /// The socket that the connection has become, if the reply switched protocols.
    upgraded: Option<u32>,
}
wire_object!(Reply { status, reason, minor, headers, body, upgraded });

/// A connection that a reply is being read from, and the pool that may have it afterwards.
type Source = (Lease, Option<Arc<Pool>>);

impl Exchange {
    pub(super) async fn send(&self, step: &Step) -> OpResult<Reply> {
        let Unsent { head, body, interim } =
            take(&self.unsent).ok_or_else(|| faults::misuse("it has been sent"))?;
        self.sent.cancel();
        let mask = head.mask;
        if let Some(replay) = &self.replay {
            if head.request.headers().contains_key(hyper::header::EXPECT) {
                let _ = interim.try_send((StatusCode::CONTINUE.as_u16(), Fields::new()));
            }
            let (head, body) = Box::pin(replay.answer(step, &self.route)).await?;
            return self.receive(step, head, body, true, &mask, None).await;
        }

        // A server that ignores a body reads it as the start of the next request. A script could
        // use that to have a part of the next request's headers, too short for the mask, sent back
        // to it.
        let reusable = !self.is_over_socket && (!mask.is_active() || body.is_end_stream());
        let mut request = head.request.map(|()| body);
        if !head.spellings.is_empty() {
            *request.extensions_mut() =
                spelling::for_request(&head.spellings).await.unwrap_or_default();
        }
        if self.client == Client::Http {
            let mask = mask.clone();
            hyper::ext::on_informational(&mut request, move |reply| {
                let _ = interim.try_send((reply.status().as_u16(), mask.fields(reply.headers())));
            });
        }

        let (lease, response) = self.transmit(step, request).await?;
        let reply_head = lease.connection.head.take(response.status().as_u16());
        let minor = u8::from(response.version() != Version::HTTP_10);
        if response.status() == StatusCode::SWITCHING_PROTOCOLS {
            if !head.asks_upgrade {
                return Err(faults::hang_up());
            }
            self.witness.answered(&reply_head, false);
            let upgraded =
                hyper::upgrade::on(response).await.map_err(|error| faults::from_hyper(&error))?;
            let upgraded = Some(socket::adopt(
                step,
                self.route.clone(),
                Box::new(TokioIo::new(upgraded)),
                lease.connection.held,
            )?);
            let tape::Reply { status, reason, headers, .. } = reply_head;
            return Ok(Reply {
                status,
                reason,
                minor,
                headers,
                body: Portion::default(),
                upgraded,
            });
        }
        let has_body = !response.body().is_end_stream();
        let body =
            BodyStream::new(response.into_body()).map_err(|error| faults::from_hyper(&error));
        let source = (lease, reusable.then(|| step.state()));
        Ok(Reply {
            minor,
            ..self.receive(step, reply_head, body, has_body, &mask, Some(source)).await?
        })
    }

    /// Tries again only when an idle connection turns out to have closed before any of the request
    /// was written.
    async fn transmit(
        &self,
        step: &Step,
        mut request: hyper::Request<Upload>,
    ) -> OpResult<(Lease, Response<Incoming>)> {
        loop {
            let mut lease = self.lease(step).await?;
            lease.connection.head.arm();
            let mut failure = match lease.connection.sender.try_send_request(request).await {
                Ok(response) => return Ok((lease, response)),
                Err(failure) => failure,
            };
            match failure.take_message().filter(|_| lease.connection.reused) {
                Some(unsent) => request = unsent,
                None => return Err(faults::from_hyper(&failure.into_error())),
            }
        }
    }

    /// `fetch` always decodes. For the other client a body is decoded only so that the mask can see
    /// into it. `None` leaves it as it came.
    fn decoder(
        &self,
        step: &Step,
        reply: &mut tape::Reply,
        guarded: bool,
    ) -> OpResult<Option<Decoder>> {
        if self.client == Client::Http && !guarded {
            return Ok(None);
        }
        let is = |field: &(String, String), name: &str| field.0.eq_ignore_ascii_case(name);
        let decoder = Decoder::of(step, &reply.headers)?;
        let is_oddly_framed =
            |field| is(field, "transfer-encoding") && !field.1.eq_ignore_ascii_case("chunked");
        let opaque = decoder.is_none() || reply.headers.iter().any(is_oddly_framed);
        if guarded && (opaque || reply.status == StatusCode::PARTIAL_CONTENT) {
            return Err(secrets::unmaskable(
                "A partial reply, or one in an encoding other than gzip, deflate, br or zstd,",
            ));
        }
        if self.client == Client::Http
            && decoder.as_ref().is_some_and(|decoder| !decoder.is_plain())
        {
            reply
                .headers
                .retain(|field| !is(field, "content-encoding") && !is(field, "content-length"));
        }
        Ok(decoder)
    }

    /// Starts reading the body. A small one has often come with the head, and then needs no task of
    /// its own.
    async fn receive(
        &self,
        step: &Step,
        mut head: tape::Reply,
        body: impl Stream<Item = OpResult<Frame<Bytes>>> + Send + Unpin + 'static,
        has_body: bool,
        mask: &Mask,
        source: Option<Source>,
    ) -> OpResult<Reply> {
        let decoder =
            if has_body { self.decoder(step, &mut head, mask.is_active())? } else { None };
        mask.head(&mut head);
        self.witness.answered(&head, decoder.is_some());
        let (pump, mut inbox) =
            reply::channel(step.meter.clone(), step.state(), mask.clone(), self.witness.clone());
        let (route, uploaded) = (self.route.clone(), self.uploaded.clone());
        let pumping = async move {
            let ending = pump.run(body, decoder.unwrap_or_default()).await;
            if ending.is_ok() && !uploaded.load(Relaxed) {
                // The reply came early. The connection stays open for the rest of the request.
                pump.end(ending);
                return std::future::pending().await;
            }
            if let Some((lease, Some(pool))) = source
                && ending.is_ok()
            {
                pool.give_back(route, lease);
            }
            pump.end(ending);
        };
        let mut pumping = Box::pin(self.closed.clone().run_until_cancelled_owned(pumping));
        if futures::poll!(&mut pumping).is_pending() {
            tokio::spawn(step.cpu.counted(pumping));
        }
        let tape::Reply { status, reason, headers, .. } = head;
        let reply =
            Reply { status, reason, minor: 1, headers, body: inbox.ready(), upgraded: None };
        *self.inbox.lock().await = Some(inbox);
        Ok(reply)
    }
}
