//! Remembers each `Idempotency-Key`, so that its request never runs twice.

use std::collections::{HashMap, VecDeque};
use std::sync::{Mutex, MutexGuard, PoisonError, Weak};
use std::time::{Duration, Instant};

use axum::http::HeaderMap;
use stepwell_runner::{Json, Rejection, codes};
use tokio::sync::watch;
use tokio_util::sync::DropGuard;

use super::answer::Answer;
use crate::request::RequestKind;

const HEADER: &str = "Idempotency-Key";
const MAX_KEY_BYTES: usize = 255;
const KEPT_FOR: Duration = Duration::from_secs(24 * 3600);
const MAX_KEYS: usize = 500_000;
/// Even a full table forgets no key younger than this. It refuses new keys instead.
const KEPT_AT_LEAST: Duration = Duration::from_secs(600);
/// Past this the oldest answers are dropped, and their keys stay.
const MAX_ANSWER_BYTES: usize = 64 << 20;

type Digest = [u8; 16];

/// A key, and the request that it came with.
pub(super) struct Key {
    name: Digest,
    request: Digest,
}

impl Key {
    pub fn of(headers: &HeaderMap, kind: RequestKind, body: &Json) -> Result<Option<Self>, Rejection> {
        let Some(name) = headers.get(HEADER) else { return Ok(None) };
        if !(1..=MAX_KEY_BYTES).contains(&name.len()) {
            let rule = format!("1 to {MAX_KEY_BYTES} bytes");
            return Err(Rejection::new(codes::INVALID_VALUE, format!("{HEADER} must be {rule}"))
                .field(HEADER)
                .constraint(rule));
        }
        // A client that writes its request again may order the keys differently.
        let body = body.fingerprint();
        Ok(Some(Self { name: digest(name.as_bytes()), request: digest(format!("{kind:?}{body}").as_bytes()) }))
    }
}

fn digest(bytes: &[u8]) -> Digest {
    let hash = blake3::hash(bytes);
    std::array::from_fn(|index| hash.as_bytes()[index])
}

/// Where a request's answer will appear, and the means to keep its run alive.
#[derive(Clone)]
pub(super) struct Pending {
    pub answer: watch::Receiver<Option<Answer>>,
    pub interest: Weak<DropGuard>,
}

pub(super) enum Claim {
    First,
    Repeat(Pending),
}

enum State {
    Running(Pending),
    Answered(Box<Answer>),
    Gone,
}

#[derive(Default)]
pub(super) struct Keys(Mutex<Table>);

#[derive(Default)]
struct Table {
    entries: HashMap<Digest, (Digest, State)>,
    /// The keys whose requests have ended, oldest first. The first `gone` of them have lost their answers.
    ended: VecDeque<(Digest, Instant)>,
    gone: usize,
    answer_bytes: usize,
}

impl Keys {
    /// Finds the earlier request with this key. If there is none, `pending` becomes it.
    pub fn claim(&self, key: &Key, pending: Pending) -> Result<Claim, Rejection> {
        self.table().claim(key, pending, Instant::now(), MAX_KEYS).map_err(|rejection| rejection.field(HEADER))
    }

    /// Keeps a claimed key's answer or, given none, frees the key.
    pub fn settle(&self, key: &Key, answer: Option<&Answer>) {
        self.table().settle(key, answer, Instant::now());
    }

    fn table(&self) -> MutexGuard<'_, Table> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Table {
    fn claim(&mut self, key: &Key, pending: Pending, now: Instant, max_keys: usize) -> Result<Claim, Rejection> {
        while self.forget_oldest(now, KEPT_FOR) {}
        match self.entries.get(&key.name) {
            Some((request, _)) if *request != key.request => {
                Err(Rejection::new(codes::IDEMPOTENCY_KEY_REUSED, "this key was used for a different request"))
            }
            Some((_, State::Running(first))) => Ok(Claim::Repeat(first.clone())),
            Some((_, State::Answered(answer))) => {
                Ok(Claim::Repeat(Pending { answer: watch::channel(Some((**answer).clone())).1, interest: Weak::new() }))
            }
            Some((_, State::Gone)) => Err(Rejection::new(
                codes::IDEMPOTENCY_RESULT_GONE,
                "this request has run, and its report has been dropped",
            )),
            None => {
                if self.entries.len() >= max_keys && !self.forget_oldest(now, KEPT_AT_LEAST) {
                    return Err(Rejection::new(
                        codes::SERVER_BUSY,
                        "the server holds as many idempotency keys as it can",
                    ));
                }
                self.entries.insert(key.name, (key.request, State::Running(pending)));
                Ok(Claim::First)
            }
        }
    }

    fn settle(&mut self, key: &Key, answer: Option<&Answer>, now: Instant) {
        let Some(answer) = answer else { return drop(self.entries.remove(&key.name)) };
        self.entries.insert(key.name, (key.request, State::Answered(Box::new(answer.clone()))));
        self.ended.push_back((key.name, now));
        self.answer_bytes += answer.json.len();
        while self.answer_bytes > MAX_ANSWER_BYTES {
            self.drop_oldest_answer();
        }
    }

    fn drop_oldest_answer(&mut self) {
        if let Some((_, state)) = self.entries.get_mut(&self.ended[self.gone].0)
            && let State::Answered(answer) = std::mem::replace(state, State::Gone)
        {
            self.answer_bytes -= answer.json.len();
        }
        self.gone += 1;
    }

    /// Forgets the oldest key, if it has reached `age`.
    fn forget_oldest(&mut self, now: Instant, age: Duration) -> bool {
        let Some(&(name, _)) = self.ended.front().filter(|(_, ended)| now.duration_since(*ended) >= age) else {
            return false;
        };
        if self.gone == 0 {
            self.drop_oldest_answer();
        }
        self.gone -= 1;
        self.ended.pop_front();
        self.entries.remove(&name);
        true
    }
}

#[cfg(test)]
mod tests {
    use axum::http::StatusCode;

    use super::*;

    /// Claims a key in a table of three, and answers it at once.
    fn request(table: &mut Table, name: u8, answer_bytes: usize, now: Instant) -> String {
        let key = Key { name: [name; 16], request: [0; 16] };
        match table.claim(&key, Pending { answer: watch::channel(None).1, interest: Weak::new() }, now, 3) {
            Ok(Claim::First) => {
                table.settle(&key, Some(&Answer { status: StatusCode::OK, json: vec![0; answer_bytes].into() }), now);
                "runs".into()
            }
            Ok(Claim::Repeat(_)) => "replayed".into(),
            Err(rejection) => rejection.error_code.into(),
        }
    }

    #[test]
    fn a_key_outlives_its_answer_for_a_day() {
        let (mut table, now) = (Table::default(), Instant::now());
        let outcomes = [1, 2, 1, 2].map(|name| request(&mut table, name, MAX_ANSWER_BYTES, now));
        assert_eq!(outcomes, ["runs", "runs", "idempotency_result_gone", "replayed"]);
        assert_eq!(request(&mut table, 1, 7, now + KEPT_FOR), "runs");
        assert_eq!((table.entries.len(), table.answer_bytes), (1, 7));
    }

    #[test]
    fn a_full_table_refuses_new_keys_rather_than_forget_a_young_one() {
        let (mut table, now) = (Table::default(), Instant::now());
        assert_eq!([1, 2, 3, 4, 1].map(|name| request(&mut table, name, 1, now))[3..], ["server_busy", "replayed"]);
        assert_eq!([4, 2].map(|name| request(&mut table, name, 1, now + KEPT_AT_LEAST)), ["runs", "replayed"]);
    }
}
