//! The table of host calls. A guest reaches the host through these and nothing else.
//!
//! A call's arguments arrive as a tuple and its result goes back as one value, both as MessagePack.
//! Bytes are `serde_bytes::ByteBuf` here and `Uint8Array` there; `None` is `null` or `undefined`;
//! structs are plain objects.

use std::collections::HashMap;
use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::fault::{Fault, OpResult};
use super::step::Step;
use super::wire::{Way, Wire};

/// The arguments of a call that takes none.
pub(crate) type NoArgs = IgnoredAny;

/// How deep the arguments of a call may nest.
const MAX_DEPTH: usize = 16;
/// The bytes of arguments below which a linear call, and a steep one, stays on the guest's thread.
const SMALL: usize = 64 << 10;
const TINY: usize = 2 << 10;

/// A call's encoded result, now or later.
pub(crate) enum Reply {
    Now(Vec<u8>),
    Later(BoxFuture<'static, OpResult<Vec<u8>>>),
}

impl Reply {
    pub(crate) async fn resolve(reply: OpResult<Self>) -> OpResult<Vec<u8>> {
        match reply? {
            Self::Now(bytes) => Ok(bytes),
            Self::Later(future) => future.await,
        }
    }
}

/// What a call does beside giving its reply. Warm starts rely on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Nothing, and the reply follows from the arguments alone.
    Pure,
    /// Nothing, but the reply depends on the step or the machine. It may be asked again, to see if
    /// it is the same.
    Reads,
    /// Nothing, and the reply follows from where the step may import from, and from files. It names
    /// each to the step's journal, so that a look at those can stand for asking again.
    Loads,
    /// It changes something, or its reply belongs to one run.
    Acts,
}

/// How long a call may take, which decides where it runs. Each is named after the method of the
/// table that adds one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "those methods describe them")]
pub enum Cost {
    Quick,
    Linear,
    Steep,
    Blocking,
    Future,
}

/// A host call, as it was registered.
#[derive(Clone, Debug)]
pub struct Declaration {
    /// What the guest calls it by.
    pub name: &'static str,
    /// Whether a warm start may skip it.
    pub effect: Effect,
    /// Where it runs.
    pub cost: Cost,
    /// A tuple type of TypeScript.
    pub arguments: String,
    /// A type of TypeScript.
    pub result: String,
}

type Handler = Box<dyn Fn(&Arc<Step>, &[u8]) -> OpResult<Reply> + Send + Sync>;

struct Op {
    effect: Effect,
    cost: Cost,
    arguments: fn(Way) -> String,
    result: fn(Way) -> String,
    handler: Handler,
}

/// Host calls by name. The guest may make any of them with `call`, which blocks it, or with
/// `start`, which does not.
#[derive(Default)]
pub(crate) struct Ops(HashMap<&'static str, Op>);

impl Ops {
    /// A call that runs on the guest's own thread. It must take about a millisecond at most,
    /// whatever its arguments.
    pub(crate) fn quick<A, R>(
        &mut self,
        name: &'static str,
        effect: Effect,
        op: fn(&Step, A) -> OpResult<R>,
    ) where
        A: Wire + DeserializeOwned + 'static,
        R: Wire + Serialize + 'static,
    {
        self.add::<A, R>(
            name,
            effect,
            Cost::Quick,
            Box::new(move |step, args| at_once(step, args, op)),
        );
    }

    /// A call whose time grows with the size of its arguments, and no faster: quick while they are
    /// small, else blocking.
    pub(crate) fn linear<A, R>(
        &mut self,
        name: &'static str,
        effect: Effect,
        op: fn(&Step, A) -> OpResult<R>,
    ) where
        A: Wire + DeserializeOwned + Send + 'static,
        R: Wire + Serialize + 'static,
    {
        self.add::<A, R>(name, effect, Cost::Linear, quick_below(SMALL, op));
    }

    /// A call that some arguments make far slower than their size suggests. It is quick only while
    /// they are tiny, and it refuses those that would take over about 100 ms.
    pub(crate) fn steep<A, R>(
        &mut self,
        name: &'static str,
        effect: Effect,
        op: fn(&Step, A) -> OpResult<R>,
    ) where
        A: Wire + DeserializeOwned + Send + 'static,
        R: Wire + Serialize + 'static,
    {
        self.add::<A, R>(name, effect, Cost::Steep, quick_below(TINY, op));
    }

    /// A call that blocks or computes, on a thread of its own. It calls [`Step::check_stop`] as it
    /// goes.
    pub(crate) fn blocking<A, R>(
        &mut self,
        name: &'static str,
        effect: Effect,
        op: fn(&Step, A) -> OpResult<R>,
    ) where
        A: Wire + DeserializeOwned + Send + 'static,
        R: Wire + Serialize + 'static,
    {
        self.add::<A, R>(
            name,
            effect,
            Cost::Blocking,
            Box::new(move |step, args| off_thread(step, args, op)),
        );
    }

    /// A call that waits. Its future is dropped when the step ends.
    pub(crate) fn future<A, R, F>(
        &mut self,
        name: &'static str,
        effect: Effect,
        op: fn(Arc<Step>, A) -> F,
    ) where
        A: Wire + DeserializeOwned + 'static,
        R: Wire + Serialize,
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
        self.add::<A, R>(name, effect, Cost::Future, Box::new(handler));
    }

    fn add<A: Wire, R: Wire>(
        &mut self,
        name: &'static str,
        effect: Effect,
        cost: Cost,
        handler: Handler,
    ) {
        self.0.insert(
            name,
            Op { effect, cost, arguments: A::typescript, result: R::typescript, handler },
        );
    }

    pub(crate) fn dispatch(&self, step: &Arc<Step>, name: &str, args: &[u8]) -> OpResult<Reply> {
        let op = self
            .0
            .get(name)
            .ok_or_else(|| Fault::type_error("ERR_INTERNAL_ASSERTION", "no such host call"))?;
        (op.handler)(step, args)
    }

    pub(crate) fn effect_of(&self, name: &str) -> Effect {
        self.0.get(name).map_or(Effect::Acts, |op| op.effect)
    }

    pub(crate) fn declarations(&self) -> impl Iterator<Item = Declaration> {
        self.0.iter().map(|(name, op)| Declaration {
            name,
            effect: op.effect,
            cost: op.cost,
            arguments: (op.arguments)(Way::ToHost),
            result: (op.result)(Way::ToGuest),
        })
    }
}

fn quick_below<A, R>(size: usize, op: fn(&Step, A) -> OpResult<R>) -> Handler
where
    A: DeserializeOwned + Send + 'static,
    R: Serialize + 'static,
{
    Box::new(
        move |step, args| {
            if args.len() < size { at_once(step, args, op) } else { off_thread(step, args, op) }
        },
    )
}

fn at_once<A, R>(step: &Step, args: &[u8], op: fn(&Step, A) -> OpResult<R>) -> OpResult<Reply>
where
    A: DeserializeOwned,
    R: Serialize,
{
    let _held = (args.len() >= SMALL).then(|| step.hold(args.len())).transpose()?;
    Ok(Reply::Now(encode(&op(step, decode(args)?)?)?))
}

fn off_thread<A, R>(
    step: &Arc<Step>,
    args: &[u8],
    op: fn(&Step, A) -> OpResult<R>,
) -> OpResult<Reply>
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
    A::deserialize(&mut reader).map_err(|error| {
        Fault::type_error("ERR_INVALID_ARG_TYPE", format!("Invalid argument: {error}"))
    })
}

pub(crate) fn encode<R: Serialize>(result: &R) -> OpResult<Vec<u8>> {
    rmp_serde::to_vec_named(result)
        .map_err(|error| Fault::error("ERR_INTERNAL_ASSERTION", error.to_string()))
}
