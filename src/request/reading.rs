//! Reads and checks a remote caller's JSON, at a cost that is linear in its size and is kept off
//! the runtime's threads.

use std::sync::LazyLock;

use stepwell_flows::{Checker, References};
use stepwell_runner::yaml::{Field, Node};
use stepwell_runner::{Backend, Json, Object, Rejection, Runner, codes};
use tokio::sync::Semaphore;

use super::{Prepared, properties, scope};

/// Work on this much JSON takes well under a millisecond.
const SMALL_BYTES: usize = 32 << 10;
/// The most keys and values outside `input`. Those are read as a tree, which costs far more than
/// their text.
const MAX_PARTS: usize = 20_000;

/// Which of the two requests a body is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RequestKind {
    /// Runs one script.
    Execute,
    /// Runs a flow of the project.
    Flow,
}

/// Does work on `bytes` of a request, on another thread unless they are few.
pub async fn off_thread_if_large<T: Send + 'static>(
    bytes: usize,
    work: impl FnOnce() -> Result<T, Rejection> + Send + 'static,
) -> Result<T, Rejection> {
    if bytes <= SMALL_BYTES { work() } else { off_thread(work).await }
}

/// As many at once as there are cores, so that a flood of them leaves time for steps, and takes
/// bounded memory.
async fn off_thread<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Rejection> + Send + 'static,
) -> Result<T, Rejection> {
    static TURNS: LazyLock<Semaphore> = LazyLock::new(|| {
        Semaphore::new(std::thread::available_parallelism().map_or(2, |cores| cores.get().max(2)))
    });
    let turn = TURNS.acquire().await;
    let done = tokio::task::spawn_blocking(move || {
        let _turn = turn;
        work()
    });
    done.await.unwrap_or_else(|_| {
        Err(Rejection::new(codes::INTERNAL_ERROR, "checking the request failed"))
    })
}

impl Prepared {
    /// Checks a request against the runner's project and policy. A flow with phases is refused.
    pub async fn new(runner: &Runner, kind: RequestKind, body: Json) -> Result<Self, Rejection> {
        Self::read(runner, kind, body, |checker| checker).await
    }

    /// The same, with a checker that `adjust` has had its say on.
    pub async fn read(
        runner: &Runner,
        kind: RequestKind,
        body: Json,
        adjust: fn(Checker) -> Checker,
    ) -> Result<Self, Rejection> {
        let is_quick = kind == RequestKind::Execute
            && body.as_json().len() <= SMALL_BYTES
            && !reads_files(&body);
        let runner = runner.clone();
        let check = move || {
            let mut keys = top_level(kind, &body)?;
            let runner = scope::take(&runner, &mut keys)?;
            match kind {
                RequestKind::Execute => script(&runner, keys),
                RequestKind::Flow => flow_file(&runner, keys, adjust),
            }
        };
        if is_quick { check() } else { off_thread(check).await }
    }
}

/// Whether checking a script's request may wait for the disk, or compile the masks of secrets.
fn reads_files(body: &Json) -> bool {
    ["path", "secrets", "host"].iter().any(|key| body.get(key).is_some())
        || ["read", "write", "tools"].iter().any(|key| body["allow"].get(key).is_some())
}

fn top_level(kind: RequestKind, body: &Json) -> Result<Object, Rejection> {
    if !body.is_map() {
        let rejection = Rejection::new(codes::INVALID_VALUE, "the request must be a JSON object");
        return Err(rejection.constraint("a JSON object"));
    }
    let (admitted, mut keys, mut parts) = (properties(kind), Object::new(), 0);
    for (key, value) in body.entries() {
        if !admitted.contains_key(&key) {
            let names: Vec<_> = admitted.keys().collect();
            return Err(Rejection::not_among(codes::UNKNOWN_FIELD, "key", &key, &names).field(key));
        }
        parts += if key == "input" { 1 } else { value.count_parts() };
        if parts > MAX_PARTS {
            let message =
                format!("the request has over {MAX_PARTS} keys and values outside `input`");
            let rejection = Rejection::new(codes::INVALID_VALUE, message)
                .recovery("Pass bulk data in `input`.");
            return Err(rejection.field(key).max(MAX_PARTS as u64));
        }
        keys.insert(key, value);
    }
    Ok(keys)
}

fn script(runner: &Runner, keys: Object) -> Result<Prepared, Rejection> {
    Prepared::check(runner, |checker| checker.script(keys, References::Nowhere))
}

fn flow_file(
    runner: &Runner,
    mut keys: Object,
    adjust: fn(Checker) -> Checker,
) -> Result<Prepared, Rejection> {
    let input =
        keys.shift_remove("input").filter(|input| !input.is_null()).unwrap_or_else(Json::empty_map);
    let tree = Node::from_json(&keys.into());
    let root = Field::root(&tree);
    let keys = root.fields(&["flow", "backend"])?;
    let named = keys.get("backend").map(|field| field.text()).transpose()?;
    let backend = named.filter(|name| !name.is_empty()).map(str::parse::<Backend>).transpose();
    let backend = backend.map_err(|rejection| rejection.field("backend"))?;
    backend.map(|backend| runner.check_backend(backend)).transpose()?;

    let mut prepared = Prepared::check(runner, |checker| {
        let checker = adjust(checker.backend(backend));
        let path = checker
            .find(keys.require("flow")?.text()?.as_ref())
            .map_err(|rejection| rejection.field("flow"))?;
        checker.file(&path)
    })?;
    // A flow with phases may be resuming, with the input that it saved.
    if !prepared.flow().has_phases() {
        prepared.flow().check_input(&input)?;
    }
    (prepared.input, prepared.empty_backend) = (Some(input), named == Some(""));
    Ok(prepared)
}
