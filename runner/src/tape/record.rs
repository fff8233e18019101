//! Recording: a step's notes become its part of a tape.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::model::{
    Answer, Call, Coding, Ending, Entry, Exchange, FINAL_STATUSES, Fields, Note, Returned, Tape,
    TapedStep, Turn, What,
};
use super::{Deck, coding, conceal, har};
use crate::log::head_of;
use crate::secrets::Masking;

/// The most that one tape holds: bodies, headers, calls, and readings of the clock and of
/// randomness.
pub const MAX_TAPE_BYTES: usize = 64 << 20;
/// What an entry, and a header or a reading, counts for beyond its text. It is about what the file
/// gives them.
const ENTRY_BYTES: usize = 1 << 10;
const ITEM_BYTES: usize = 64;

/// A tape in the making, for the flows of one command. Clones share it.
#[derive(Clone, Default)]
pub struct Recording {
    steps: Arc<Mutex<Vec<Arc<Recorder>>>>,
    taken: Arc<AtomicUsize>,
}

/// A tape's file.
pub struct Har {
    /// The file's whole content.
    pub text: String,
    /// The first thing that a step did which the file lacks, in words.
    pub gap: Option<String>,
}

/// One step's part of a [`Recording`].
pub struct Recorder {
    /// Its secrets are read when the tape is finished, since a later step may mask what this one
    /// saw.
    masking: Arc<Masking>,
    taken: Arc<AtomicUsize>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    step: TapedStep,
    /// When each entry began.
    began: Vec<Instant>,
    /// The place of each request among the entries, by the backend's number for it.
    requests: HashMap<u64, usize>,
    turns: u32,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Recording {
    /// Where the steps of one flow are recorded.
    pub fn deck(&self, flow: &str) -> Deck {
        Deck::recording(self.clone(), flow)
    }

    pub(super) fn recorder(&self, masking: &Arc<Masking>, flow: &str, id: &str) -> Arc<Recorder> {
        let step = TapedStep { flow: flow.to_owned(), id: id.to_owned(), ..TapedStep::default() };
        let state = Mutex::new(State { step, ..State::default() });
        let recorder =
            Arc::new(Recorder { masking: masking.clone(), taken: self.taken.clone(), state });
        lock(&self.steps).push(recorder.clone());
        recorder
    }

    /// Whether something was left out because the tape had reached [`MAX_TAPE_BYTES`].
    pub fn is_full(&self) -> bool {
        self.taken.load(Relaxed) > MAX_TAPE_BYTES
    }

    /// The first thing that a step did which no replay can do, in words, masked.
    pub fn gap(&self) -> Option<String> {
        let gap_of = |recorder: &Arc<Recorder>| {
            Some(recorder.masking.redact(&lock(&recorder.state).step.gap()?).into_owned())
        };
        lock(&self.steps).iter().find_map(gap_of)
    }

    /// The tape as it stands, secrets included, to replay in this process.
    pub fn tape(&self) -> Tape {
        Tape { steps: self.settled().into_iter().map(|(step, _)| step).collect(), is_masked: false }
    }

    /// The tape as it stands, with names in the place of secrets and no credentials in its headers.
    pub fn to_har(&self) -> Har {
        let tape = Tape { steps: conceal::steps(self.settled()), is_masked: true };
        Har { text: har::write(&tape), gap: tape.steps.iter().find_map(TapedStep::gap) }
    }

    fn settled(&self) -> Vec<(TapedStep, Arc<Masking>)> {
        let mut room = MAX_TAPE_BYTES.saturating_sub(self.taken.load(Relaxed));
        let mut steps = Vec::new();
        for recorder in lock(&self.steps).iter() {
            let mut step = lock(&recorder.state).step.clone();
            for entry in &mut step.entries {
                if let What::Http(exchange) = &mut entry.what {
                    coding::settle(exchange, &mut room);
                }
            }
            if !step.entries.is_empty()
                || !step.chance.clock.is_empty()
                || !step.chance.draws.is_empty()
                || step.gap.is_some()
            {
                steps.push((step, recorder.masking.clone()));
            }
        }
        steps
    }
}

impl Recorder {
    /// Takes a note from a backend. One that names no request of this step is dropped.
    pub fn note(&self, note: Note) {
        let state = &mut *lock(&self.state);
        if self.has_room(state, cost_of(&note, state)) {
            state.apply(note);
        }
    }

    pub(crate) fn end(&self, duration: Duration) {
        lock(&self.state).step.duration_ms = duration.as_millis() as u64;
    }

    /// The place of the call among the step's entries, if the tape has room for it.
    pub(super) fn begin_call(&self, name: &str, argument: &str) -> Option<usize> {
        let state = &mut *lock(&self.state);
        let call = Call { name: name.to_owned(), argument: argument.to_owned(), returned: None };
        self.has_room(state, ENTRY_BYTES + name.len() + argument.len())
            .then(|| state.begin(What::Call(call)))
    }

    pub(super) fn end_call(&self, place: usize, returned: Returned) {
        let state = &mut *lock(&self.state);
        let (Returned::Value(text) | Returned::Error(text) | Returned::Refusal(text)) = &returned;
        if self.has_room(state, text.len()) {
            state.answer(place);
            if let What::Call(call) = &mut state.step.entries[place].what {
                call.returned = Some(returned);
            }
        }
    }

    /// Once the tape is full it takes nothing more, so that no body has a hole in it.
    fn has_room(&self, state: &mut State, bytes: usize) -> bool {
        let fits = self.taken.load(Relaxed) <= MAX_TAPE_BYTES
            && self.taken.fetch_add(bytes, Relaxed) + bytes <= MAX_TAPE_BYTES;
        if !fits {
            state.step.gap.get_or_insert_with(|| {
                format!("went past the tape's limit of {} MiB", MAX_TAPE_BYTES >> 20)
            });
        }
        fits
    }
}

fn cost_of(note: &Note, state: &State) -> usize {
    let fields = |fields: &Fields| {
        fields.iter().map(|(name, value)| ITEM_BYTES + name.len() + value.len()).sum::<usize>()
    };
    match note {
        Note::Request(_, it) => {
            ENTRY_BYTES + it.method.len() + 3 * it.url.len() + fields(&it.headers) + it.body.len()
        }
        Note::Reply(_, it, _) => it.reason.len() + fields(&it.headers) + it.body.len(),
        Note::Sent(_, bytes) | Note::Received(_, bytes) => bytes.len(),
        Note::Ended(_, Ending::Failed(error)) => {
            serde_json::to_vec(error).map_or(0, |json| json.len())
        }
        Note::Clock(time, _)
            if state.step.chance.clock.last().is_none_or(|(last, _)| last != time) =>
        {
            ITEM_BYTES
        }
        Note::Drew(kind, value) => ITEM_BYTES + kind.len() + value.len(),
        Note::SentAll(_) | Note::Ended(..) | Note::Untaped(_) | Note::Clock(..) => 0,
    }
}

impl State {
    fn apply(&mut self, note: Note) -> Option<()> {
        match note {
            Note::Request(id, request) => {
                let (started, answer) = (jiff::Timestamp::now(), Answer::default());
                let exchange = Exchange {
                    started,
                    receive_ms: 0.0,
                    request,
                    is_sent: false,
                    answer,
                    coding: Coding::Decoded,
                };
                let place = self.begin(What::Http(Box::new(exchange)));
                self.requests.insert(id, place);
            }
            Note::Sent(id, bytes) => self.exchange(id)?.request.body.extend(bytes),
            Note::SentAll(id) => self.exchange(id)?.is_sent = true,
            Note::Reply(_, reply, _) if !FINAL_STATUSES.contains(&reply.status) => {
                return self.apply(Note::Untaped(format!("a reply of status {}", reply.status)));
            }
            Note::Reply(id, reply, is_decoded) => {
                self.answer(*self.requests.get(&id)?);
                let exchange = self.exchange(id)?;
                exchange.answer.reply = Some(reply);
                exchange.coding = if is_decoded { Coding::Decoded } else { Coding::Raw };
            }
            Note::Received(id, bytes) => {
                self.exchange(id)?.answer.reply.as_mut()?.body.extend(bytes)
            }
            Note::Ended(id, ending) => {
                let place = *self.requests.get(&id)?;
                self.answer(place);
                let receive_ms =
                    milliseconds_since(self.began[place]) - self.step.entries[place].turn.wait_ms;
                // A connection's end comes before the end of a body that runs until then.
                let exchange = self
                    .exchange(id)
                    .filter(|exchange| exchange.answer.ending != Ending::Complete)?;
                let is_whole = ending == Ending::Complete;
                if is_whole && exchange.answer.reply.is_none() {
                    return None;
                }
                if is_whole || exchange.answer.ending == Ending::Unfinished {
                    (exchange.answer.ending, exchange.receive_ms) = (ending, receive_ms.max(0.0));
                }
            }
            Note::Untaped(what) => {
                self.step.gap.get_or_insert(format!(
                    "used {}, which no tape can hold",
                    head_of(&what, 1 << 10)
                ));
            }
            Note::Clock(time, count) => match self.step.chance.clock.last_mut() {
                Some((last, reads)) if *last == time => *reads = reads.saturating_add(count),
                _ => self.step.chance.clock.push((time, count)),
            },
            Note::Drew(kind, value) => {
                self.step.chance.draws.entry(kind).or_default().push(Some(value))
            }
        }
        Some(())
    }

    fn begin(&mut self, what: What) -> usize {
        self.turns += 1;
        self.step.entries.push(Entry { turn: Turn { began: self.turns, ..Turn::default() }, what });
        self.began.push(Instant::now());
        self.began.len() - 1
    }

    fn answer(&mut self, place: usize) {
        let turn = &mut self.step.entries[place].turn;
        if turn.answered.is_none() {
            self.turns += 1;
            (turn.answered, turn.wait_ms) =
                (Some(self.turns), milliseconds_since(self.began[place]));
        }
    }

    fn exchange(&mut self, id: u64) -> Option<&mut Exchange> {
        match &mut self.step.entries[*self.requests.get(&id)?].what {
            What::Http(exchange) => Some(exchange),
            What::Call(_) => None,
        }
    }
}

fn milliseconds_since(start: Instant) -> f64 {
    start.elapsed().as_micros() as f64 / 1e3
}
