//! What the parser has said of a source, kept so that a script that comes again costs no second
//! trip to it.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::isolated::{self, ParserFailure, Task};
use crate::account::Account;
use crate::recent::Recent;

const MAX_KEPT: usize = 16 << 20;

pub(super) struct Answers<T>(Recent<blake3::Hash, T, MAX_KEPT>);

impl<T> Default for Answers<T> {
    fn default() -> Self {
        Self(Recent::default())
    }
}

impl<T: Clone + Serialize + DeserializeOwned> Answers<T> {
    /// Only the parser's own answers are kept. A helper that ran out of time or memory may not do
    /// so again.
    pub async fn ask(
        &self,
        task: Task,
        source: &str,
        account: &Account,
    ) -> Result<T, ParserFailure> {
        let key = key_of(&task, source);
        if let Some(known) = self.0.get(&key) {
            return Ok(known);
        }
        let answer: T = Box::pin(isolated::run(task, source.to_owned(), account)).await?;
        self.0.keep(key, answer.clone(), encoded(&answer).len());
        Ok(answer)
    }
}

fn key_of(task: &Task, source: &str) -> blake3::Hash {
    blake3::keyed_hash(blake3::hash(&encoded(task)).as_bytes(), source.as_bytes())
}

fn encoded(value: &impl Serialize) -> Vec<u8> {
    rmp_serde::to_vec(value).expect("tasks and answers are plain data")
}
