//! What may be run again, and the ledger that keeps a request with a key from running twice.

use std::collections::{HashMap, VecDeque};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use stepwell_flows::{Report, StepKind, StepReport};
use stepwell_runner::{Disposition, Json, Ran, Status};

const KEPT_FOR: Duration = Duration::from_secs(24 * 3600);
const MAX_KEYS: usize = 500_000;
/// Even a full ledger forgets no key younger than this. It refuses new keys instead.
const KEPT_AT_LEAST: Duration = Duration::from_secs(600);
/// Past this the oldest answers are dropped, and their keys stay.
const MAX_ANSWER_BYTES: usize = 64 << 20;

/// Whether a run failed with no script or tool started, so that running it again repeats nothing.
pub fn may_repeat(report: &Report) -> bool {
    let mut with_effects =
        report.every_step().filter(|step| matches!(step.kind, StepKind::Script | StepKind::Tool));
    let ran_nothing = |step: &StepReport| {
        step.status == Status::Skip
            || step.failure.as_ref().is_some_and(|failure| failure.ran == Ran::No)
    };
    let is_in_doubt = |step: &StepReport| {
        step.failure.as_ref().is_some_and(|failure| failure.ran == Ran::Unknown)
    };
    report.first_failure().is_some()
        && with_effects.all(ran_nothing)
        && !report.every_step().any(is_in_doubt)
}

/// The step that failed, if the run may repeat and might then pass as it is.
pub fn worth_retrying(report: &Report) -> Option<&StepReport> {
    let says_retry = |step: &&StepReport| {
        step.failure.as_ref().is_some_and(|it| it.disposition == Disposition::Retry)
    };
    report.first_failure().filter(says_retry).filter(|_| may_repeat(report))
}

type Digest = [u8; 16];

/// A caller's key, and the request that it came with.
pub struct RepeatKey {
    name: Digest,
    request: Digest,
}

impl RepeatKey {
    /// `route` is what the request was sent to. Each tenant has keys of its own, and the order of a
    /// request's keys does not count, since a client that writes it again may change that.
    pub fn new(name: &[u8], route: &str, request: &Json) -> Self {
        let tenant =
            request.entries().filter(|(key, _)| key == "tenant").last().map(|(_, tenant)| tenant);
        Self {
            name: digest(tenant.as_ref().map_or("", Json::as_json), name),
            request: digest(route, request.fingerprint().as_bytes()),
        }
    }
}

fn digest(label: &str, bytes: &[u8]) -> Digest {
    let hash = blake3::Hasher::new().update(label.as_bytes()).update(&[0]).update(bytes).finalize();
    std::array::from_fn(|index| hash.as_bytes()[index])
}

/// What a request with a key should do. `R` is a way to wait for a run, and `A` is its answer.
pub enum Claim<R, A> {
    First,
    Running(R),
    Answered(A),
}

/// Why a request with a key can neither run nor be answered.
#[derive(Debug, PartialEq, Eq)]
pub enum Refusal {
    /// The key came with another request before.
    Reused,
    /// It has run, and its answer has been dropped.
    Gone,
    /// The ledger holds as many keys as it may.
    Full,
}

enum State<R, A> {
    Running(R),
    /// With its size.
    Answered(Box<A>, usize),
    Gone,
}

pub struct Ledger<R, A>(Mutex<Table<R, A>>);

struct Table<R, A> {
    entries: HashMap<Digest, (Digest, State<R, A>)>,
    /// The keys whose requests have ended, oldest first. The first `gone` of them have lost their
    /// answers.
    ended: VecDeque<(Digest, Instant)>,
    gone: usize,
    answer_bytes: usize,
}

impl<R, A> Default for Ledger<R, A> {
    fn default() -> Self {
        Self(Mutex::new(Table {
            entries: HashMap::new(),
            ended: VecDeque::new(),
            gone: 0,
            answer_bytes: 0,
        }))
    }
}

impl<R: Clone, A: Clone> Ledger<R, A> {
    /// Finds the earlier request with this key. If there is none, `running` becomes it.
    pub fn claim(&self, key: &RepeatKey, running: R) -> Result<Claim<R, A>, Refusal> {
        self.table().claim(key, running, Instant::now(), MAX_KEYS)
    }

    /// Keeps a claimed key's answer, which takes this many bytes.
    pub fn settle(&self, key: &RepeatKey, answer: A, bytes: usize) {
        self.table().settle(key, answer, bytes, Instant::now());
    }

    /// Frees a claimed key, whose request ran nothing.
    pub fn release(&self, key: &RepeatKey) {
        self.table().entries.remove(&key.name);
    }

    fn table(&self) -> MutexGuard<'_, Table<R, A>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<R: Clone, A: Clone> Table<R, A> {
    fn claim(
        &mut self,
        key: &RepeatKey,
        running: R,
        now: Instant,
        max_keys: usize,
    ) -> Result<Claim<R, A>, Refusal> {
        while self.forget_oldest(now, KEPT_FOR) {}
        match self.entries.get(&key.name) {
            Some((request, _)) if *request != key.request => Err(Refusal::Reused),
            Some((_, State::Running(first))) => Ok(Claim::Running(first.clone())),
            Some((_, State::Answered(answer, _))) => Ok(Claim::Answered(A::clone(answer))),
            Some((_, State::Gone)) => Err(Refusal::Gone),
            None => {
                if self.entries.len() >= max_keys && !self.forget_oldest(now, KEPT_AT_LEAST) {
                    return Err(Refusal::Full);
                }
                self.entries.insert(key.name, (key.request, State::Running(running)));
                Ok(Claim::First)
            }
        }
    }

    fn settle(&mut self, key: &RepeatKey, answer: A, bytes: usize, now: Instant) {
        self.entries.insert(key.name, (key.request, State::Answered(Box::new(answer), bytes)));
        self.ended.push_back((key.name, now));
        self.answer_bytes += bytes;
        while self.answer_bytes > MAX_ANSWER_BYTES {
            self.drop_oldest_answer();
        }
    }

    fn drop_oldest_answer(&mut self) {
        if let Some((_, state)) = self.entries.get_mut(&self.ended[self.gone].0)
            && let State::Answered(_, bytes) = std::mem::replace(state, State::Gone)
        {
            self.answer_bytes -= bytes;
        }
        self.gone += 1;
    }

    /// Forgets the oldest key, if it has reached `age`.
    fn forget_oldest(&mut self, now: Instant, age: Duration) -> bool {
        let Some(&(name, _)) =
            self.ended.front().filter(|(_, ended)| now.duration_since(*ended) >= age)
        else {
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
    use super::*;

    /// Claims a key in a table of three, and answers it at once.
    fn request(
        ledger: &Ledger<(), ()>,
        name: u8,
        answer_bytes: usize,
        now: Instant,
    ) -> Result<&'static str, Refusal> {
        let (key, mut table) = (RepeatKey { name: [name; 16], request: [0; 16] }, ledger.table());
        let Claim::First = table.claim(&key, (), now, 3)? else { return Ok("replayed") };
        table.settle(&key, (), answer_bytes, now);
        Ok("runs")
    }

    #[test]
    fn a_key_outlives_its_answer_for_a_day() {
        let (ledger, now) = (Ledger::default(), Instant::now());
        let outcomes = [1, 2, 1, 2].map(|name| request(&ledger, name, MAX_ANSWER_BYTES, now));
        assert_eq!(outcomes, [Ok("runs"), Ok("runs"), Err(Refusal::Gone), Ok("replayed")]);
        assert_eq!(request(&ledger, 1, 7, now + KEPT_FOR), Ok("runs"));
        let table = ledger.table();
        assert_eq!((table.entries.len(), table.answer_bytes), (1, 7));
    }

    #[test]
    fn a_full_ledger_refuses_new_keys_rather_than_forget_a_young_one() {
        let (ledger, now) = (Ledger::default(), Instant::now());
        let outcomes = [1, 2, 3, 4, 1].map(|name| request(&ledger, name, 1, now));
        assert_eq!(outcomes[3..], [Err(Refusal::Full), Ok("replayed")]);
        assert_eq!(
            [4, 2].map(|name| request(&ledger, name, 1, now + KEPT_AT_LEAST)),
            [Ok("runs"), Ok("replayed")]
        );
    }
}
