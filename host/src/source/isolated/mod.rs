//! Runs the parser where hostile source cannot harm the host.
//!
//! oxc recurses without limit, backtracks without limit on some nested forms, and folds an enum's
//! strings however large they grow. In Rust a full stack or a failed allocation ends the process,
//! so the work is done by a helper process that has limits of its own. `../helper.rs` is its side.

mod process;
mod request;

use std::io;
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::de::DeserializeOwned;
use tokio::sync::Semaphore;

use self::process::Busy;
pub(super) use self::process::{HELPER_VARIABLE, READY};
pub(super) use self::request::{Request, Task, framed};
use super::SourceError;
use crate::account::{Account, Pause};
use crate::exhaustion;

/// The largest source that is parsed.
pub const MAX_SOURCE: usize = 8 << 20;

/// How many helpers work for steps at once.
const MAX_HELPERS: usize = 4;
const BASE_MEMORY: u64 = 64 << 20;
const MEMORY_PER_SOURCE_BYTE: u64 = 200;
const MAX_MEMORY: u64 = 1 << 30;

/// Why the parser gave no answer. Only `TooLarge` is sure to come again.
#[derive(Debug, thiserror::Error)]
pub enum ParserFailure {
    #[error("the file is larger than {} MiB; split it, or compile it to JavaScript first", MAX_SOURCE >> 20)]
    TooLarge,
    #[error(
        "the file is too deeply nested or too complex to parse within the step's `memory` and 5 s; simplify it"
    )]
    TooComplex,
    #[error("the parser could not be started: {0}")]
    NotStarted(#[from] io::Error),
}

impl ParserFailure {
    /// The source's fault, or as the error what the host lacks.
    pub(super) fn blame(self) -> Result<SourceError, String> {
        match &self {
            Self::NotStarted(error) => {
                Err(exhaustion::explain(error).unwrap_or_else(|| self.to_string()))
            }
            Self::TooLarge | Self::TooComplex => Ok(SourceError::of_file(self.to_string())),
        }
    }
}

/// Does a task for a step. Dropping the future kills the helper, and the step keeps its slot until
/// that is gone.
pub(super) async fn run<T: DeserializeOwned>(
    task: Task,
    source: String,
    account: &Account,
) -> Result<T, ParserFailure> {
    static TURNS: Semaphore = Semaphore::const_new(MAX_HELPERS);
    let request = request(task, source, account.memory.bytes())?;
    let waiting = Pause::new(&*account.link);
    let turn = TURNS.acquire().await.map_err(io::Error::other)?;
    let mut helper = Busy::take(Box::new((turn, account.link.clone()))).await?;
    drop(waiting);
    let counting = account.cpu.count(helper.clock());
    let answer = helper.ask(&request).await;
    drop(counting);
    answer
}

/// Does a task for no step, one at a time. It blocks, and needs no runtime.
pub(super) fn run_blocking<T: DeserializeOwned + Send>(
    task: Task,
    source: String,
) -> Result<T, ParserFailure> {
    static TURN: Mutex<()> = Mutex::new(());
    let request = request(task, source, MAX_MEMORY)?;
    let _turn = lock(&TURN);
    // A thread that belongs to a runtime may not start another.
    let on_own_runtime = || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        runtime.block_on(async { Busy::take(Box::new(())).await?.ask(&request).await })
    };
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().spawn_scoped(scope, on_own_runtime)?;
        thread.join().unwrap_or_else(|_| Err(io::Error::other("its thread panicked").into()))
    })
}

fn request(task: Task, source: String, most_memory: u64) -> Result<Request, ParserFailure> {
    if source.len() > MAX_SOURCE {
        return Err(ParserFailure::TooLarge);
    }
    let memory = BASE_MEMORY + (source.len() as u64 * MEMORY_PER_SOURCE_BYTE).min(most_memory);
    Ok(Request { task, source, memory: memory.min(MAX_MEMORY) })
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
