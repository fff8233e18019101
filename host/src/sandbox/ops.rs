//! The table of host calls. A guest reaches the host through these and nothing else.
//!
//! A call's arguments arrive as a tuple and its result goes back as one value, both as MessagePack. Bytes are
//! `serde_bytes::ByteBuf` here and `Uint8Array` there; `None` is `null` or `undefined`; structs are plain objects.

use std::collections::HashMap;
use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::fault::{Fault, OpResult};
use super::step::Step;

/// The arguments of a call that takes none.
pub(crate) type NoArgs = IgnoredAny;

/// How deep the arguments of a call may nest.
const MAX_DEPTH: usize = 16;

/// A call's encoded result, now or later.
pub(super) enum Reply {
    Now(Vec<u8>),
    Later(BoxFuture<'static, OpResult<Vec<u8>>>),
}

impl Reply {
    pub(super) async fn resolve(reply: OpResult<Self>) -> OpResult<Vec<u8>> {
        match reply? {
            Self::Now(bytes) => Ok(bytes),
            Self::Later(future) => future.await,
        }
    }
}

type Handler = Box<dyn Fn(&Arc<Step>, &[u8]) -> OpResult<Reply> + Send + Sync>;

/// Host calls by name. The guest may make any of them with `call`, which blocks it, or with `start`, which does not.
#[derive(Default)]
pub(crate) struct Ops(HashMap<&'static str, Handler>);

impl Ops {
    /// A call that runs on the guest's own thread. It must take about a millisecond at most, whatever its arguments.
    pub(crate) fn quick<A: DeserializeOwned + 'static, R: Serialize + 'static>(
        &mut self,
        name: &'static str,
        op: fn(&Step, A) -> OpResult<R>,
    ) {
        self.0.insert(name, Box::new(move |step, args| Ok(Reply::Now(encode(&op(step, decode(args)?)?)?))));
    }

    /// A call whose time grows with the size of its arguments: quick while they are small, else blocking.
    pub(crate) fn linear<A, R>(&mut self, name: &'static str, op: fn(&Step, A) -> OpResult<R>)
    where
        A: DeserializeOwned + Send + 'static,
        R: Serialize + 'static,
    {
        const SMALL: usize = 64 << 10;
        let handler = move |step: &Arc<Step>, args: &[u8]| match args.len() {
            ..SMALL => Ok(Reply::Now(encode(&op(step, decode(args)?)?)?)),
            _ => off_thread(step, args, op),
        };
        self.0.insert(name, Box::new(handler));
    }

    /// A call that blocks or computes, on a thread of its own. It calls [`Step::check_stop`] as it goes.
    pub(crate) fn blocking<A, R>(&mut self, name: &'static str, op: fn(&Step, A) -> OpResult<R>)
    where
        A: DeserializeOwned + Send + 'static,
        R: Serialize + 'static,
    {
        self.0.insert(name, Box::new(move |step, args| off_thread(step, args, op)));
    }

    /// A call that waits. Its future is dropped when the step ends.
    pub(crate) fn future<A, R, F>(&mut self, name: &'static str, op: fn(Arc<Step>, A) -> F)
    where
        A: DeserializeOwned + 'static,
        R: Serialize,
        F: Future<Output = OpResult<R>> + Send + 'static,
    {
        let handler = move |step: &Arc<Step>, args: &[u8]| {
            let held = step.hold(args.len())?;
            let result = op(step.clone(), decode(args)?);
            Ok(Reply::Later(Box::pin(result.map(move |result| {
                drop(held);
                encode(&result?)
            }))))
        };
        self.0.insert(name, Box::new(handler));
    }

    pub(super) fn dispatch(&self, step: &Arc<Step>, name: &str, args: &[u8]) -> OpResult<Reply> {
        self.0.get(name).ok_or_else(|| Fault::type_error("ERR_INTERNAL_ASSERTION", "no such host call"))?(step, args)
    }
}

fn off_thread<A, R>(step: &Arc<Step>, args: &[u8], op: fn(&Step, A) -> OpResult<R>) -> OpResult<Reply>
where
    A: DeserializeOwned + Send + 'static,
    R: Serialize + 'static,
{
    let held = step.hold(args.len())?;
    let args = decode(args)?;
    let work = Box::new(move |step: &Step| {
        let _held = held;
        encode(&op(step, args)?)
    });
    Ok(Reply::Later(step.clone().run_blocking(work).boxed()))
}

fn decode<A: DeserializeOwned>(args: &[u8]) -> OpResult<A> {
    let mut reader = rmp_serde::Deserializer::from_read_ref(args);
    reader.set_max_depth(MAX_DEPTH);
    A::deserialize(&mut reader)
        .map_err(|error| Fault::type_error("ERR_INVALID_ARG_TYPE", format!("Invalid argument: {error}")))
}

pub(super) fn encode<R: Serialize>(result: &R) -> OpResult<Vec<u8>> {
    rmp_serde::to_vec_named(result).map_err(|error| Fault::error("ERR_INTERNAL_ASSERTION", error.to_string()))
}
