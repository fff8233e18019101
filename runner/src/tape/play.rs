//! Replaying: a step's requests and calls get the answers that are on its tape.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use tokio_util::sync::CancellationToken;

use super::conceal::{is_masked_name, scrub};
use super::matching::{self, Captures, Key, Unplayed};
use super::model::{
    Answer, Chance, Coding, Ending, Request, Returned, Tape, TapedStep, What, header,
};
use super::{Deck, MAX_TAPE_BYTES, coding};
use crate::secrets::Masking;
use crate::{Failure, Scrubber, Secret, codes, defuse};

/// What a script is given to take in one answer, before another that was under way at the same
/// time.
const BETWEEN_ANSWERS: Duration = Duration::from_millis(3);
/// An answer waits for its turn as long as it took live, within these bounds, since an edited
/// script may never ask for the one before it.
const PATIENCE_MS: (f64, f64) = (100.0, 2000.0);

/// One replay of a tape. Clones share it.
#[derive(Clone)]
pub struct Playback(Arc<Shared>);

struct Shared {
    tape: Arc<Tape>,
    /// The place of each step on the tape, by its flow and id.
    places: HashMap<(String, String), usize>,
    /// One for each step on the tape, once it has been reached.
    unplayed: Vec<OnceLock<Mutex<Unplayed>>>,
    /// By flow.
    masked: Mutex<HashMap<String, Masked>>,
}

/// What stands in this replay for each value that the live run passed to `mask()`.
#[derive(Default)]
struct Masked {
    values: HashMap<String, Secret>,
    scrubber: Scrubber,
}

/// One step's part of a [`Playback`].
pub struct Player {
    shared: Arc<Shared>,
    masking: Arc<Masking>,
    flow: String,
    place: Option<usize>,
    /// For each entry, the one that was answered last while it waited.
    follows: Vec<Option<usize>>,
    delivered: Vec<CancellationToken>,
    /// The reason for the step's failure, once it has asked for something that is not on the tape.
    mismatch: OnceLock<String>,
    /// Cancelled with the run, and at a mismatch.
    pub(crate) stop: CancellationToken,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Playback {
    /// Begins to play a tape, none of which has been used yet.
    pub fn new(tape: Arc<Tape>) -> Self {
        let places = tape
            .steps
            .iter()
            .zip(0..)
            .map(|(step, place)| ((step.flow.clone(), step.id.clone()), place));
        let unplayed = tape.steps.iter().map(|_| OnceLock::new()).collect();
        Self(Arc::new(Shared {
            places: places.collect(),
            unplayed,
            masked: Mutex::default(),
            tape,
        }))
    }

    /// What a secret that is not set may be given as its value. It is made of letters and digits,
    /// and is no secret.
    pub fn stand_in(name: &str) -> String {
        let mut hasher = DefaultHasher::new();
        name.hash(&mut hasher);
        format!("{:016x}taped", hasher.finish())
    }

    /// The flows that have something on the tape.
    pub fn flows(&self) -> Vec<&str> {
        let mut flows: Vec<_> = self.0.tape.steps.iter().map(|step| step.flow.as_str()).collect();
        flows.sort_unstable();
        flows.dedup();
        flows
    }

    /// Where the steps of one flow get their answers.
    pub fn deck(&self, flow: &str) -> Deck {
        Deck::playing(self.clone(), flow)
    }

    /// The entries of a flow that nothing has asked for, as their step's id and `METHOD URL` or the
    /// name called.
    pub(super) fn unused(&self, flow: &str, scrubber: &Scrubber) -> Vec<(String, String)> {
        let mut unused = Vec::new();
        for (place, step) in
            self.0.tape.steps.iter().enumerate().filter(|(_, step)| step.flow == flow)
        {
            let unplayed = lock(self.0.unplayed(place));
            unused.extend(
                unplayed
                    .left()
                    .into_iter()
                    .map(|key| (step.id.clone(), defuse(masked(key, scrubber).shown()))),
            );
        }
        unused
    }

    pub(super) fn player(
        &self,
        masking: &Arc<Masking>,
        cancel: &CancellationToken,
        flow: &str,
        id: &str,
    ) -> Arc<Player> {
        let place = self.0.places.get(&(flow.to_owned(), id.to_owned())).copied();
        let entries = place.map_or(&[][..], |place| &self.0.tape.steps[place].entries);
        let mut answered: Vec<_> = entries
            .iter()
            .zip(0..)
            .filter_map(|(entry, at)| Some((entry.turn.answered?, at)))
            .collect();
        answered.sort_unstable();
        let mut follows = vec![None; entries.len()];
        for pair in answered.windows(2) {
            let ((when, earlier), (_, later)): ((u32, usize), (u32, usize)) = (pair[0], pair[1]);
            follows[later] = (when > entries[later].turn.began).then_some(earlier);
        }
        Arc::new(Player {
            shared: self.0.clone(),
            masking: masking.clone(),
            flow: flow.to_owned(),
            place,
            follows,
            delivered: entries.iter().map(|_| CancellationToken::new()).collect(),
            mismatch: OnceLock::new(),
            stop: cancel.child_token(),
        })
    }
}

impl Shared {
    fn unplayed(&self, place: usize) -> &Mutex<Unplayed> {
        let keys = || self.tape.steps[place].entries.iter().map(|entry| Key::of(&entry.what));
        self.unplayed[place].get_or_init(|| Mutex::new(Unplayed::new(keys())))
    }
}

fn masked(key: &Key, scrubber: &Scrubber) -> Key {
    let mut masked = key.clone();
    masked.head = scrubber.text(&key.head).into_owned();
    masked.body = scrub(scrubber, &key.body, true);
    masked
}

impl Player {
    /// What the step read of the clock and of randomness.
    pub fn chance(&self) -> Chance {
        self.step().map(|step| step.chance.clone()).unwrap_or_default()
    }

    /// How long the step took live. No request of it went unanswered for longer.
    pub fn duration(&self) -> Duration {
        Duration::from_millis(self.step().map_or(0, |step| step.duration_ms))
    }

    /// The answer to a whole request, with its body as it would be on the wire. If the tape has
    /// none this never returns, and the step is stopped.
    pub async fn answer(&self, mut request: Request) -> Answer {
        coding::normalise(&mut request, true, MAX_TAPE_BYTES);
        let key = Key::of_request(&request, true);
        let What::Http(exchange) = self.find(key.clone()).await else {
            return std::future::pending().await;
        };
        if exchange.coding == Coding::LeftOut {
            let shown = masked(&key, &self.masking.scrubber()).shown();
            self.fail(format!(
                "the reply to {shown} is not on the tape, since its encoding could hide a secret"
            ));
            return std::future::pending().await;
        }
        let mut answer = exchange.answer.clone();
        if let Some(reply) = answer.reply.as_mut()
            && self.shared.tape.is_masked
        {
            let is_json = header(&reply.headers, "content-type")
                .is_none_or(|kind| kind.contains("json") || kind.contains("event-stream"));
            reply.body = self.unmask(&reply.body, is_json);
            for (_, value) in reply.headers.iter_mut().filter(|(_, value)| value.is_ascii()) {
                *value = self.unmask(value.as_bytes(), false).into_iter().map(char::from).collect();
            }
        }
        if exchange.coding == Coding::Decoded {
            coding::for_the_wire(&mut answer);
        }
        answer
    }

    /// What a call returned. It never returns if the call did not, or if it is not on the tape.
    pub(super) async fn call(&self, name: &str, argument: &str) -> Returned {
        let returned = match self.find(Key::of_call(name, argument)).await {
            What::Call(call) => call.returned.clone(),
            What::Http(_) => None,
        };
        let Some(mut returned) = returned else { return std::future::pending().await };
        if self.shared.tape.is_masked {
            let (Returned::Value(text) | Returned::Error(text) | Returned::Refusal(text)) =
                &mut returned;
            *text = String::from_utf8_lossy(&self.unmask(text.as_bytes(), true)).into_owned();
        }
        returned
    }

    /// Fails the step for something that no tape holds, such as `a raw socket to localhost:5432`.
    pub fn refuse(&self, what: &str) {
        let what = self.masking.redact(what);
        self.fail(format!("{} cannot be replayed", crate::log::head_of(&what, 300)));
    }

    /// The step's reason and failure, if it asked for something that is not on the tape.
    pub(crate) fn mismatch(&self) -> Option<(String, Failure)> {
        Some((self.mismatch.get()?.clone(), Failure::new(codes::TAPE_MISMATCH)))
    }

    fn fail(&self, reason: String) {
        self.mismatch.get_or_init(|| defuse(reason));
        self.stop.cancel();
    }

    fn step(&self) -> Option<&TapedStep> {
        self.place.map(|place| &self.shared.tape.steps[place])
    }

    /// Takes the entry that answers, and waits for its turn.
    async fn find(&self, mut asked: Key) -> &What {
        if self.shared.tape.is_masked {
            asked = masked(&asked, &self.as_on_the_tape());
        }
        let taken = self.place.and_then(|place| lock(self.shared.unplayed(place)).take(&asked));
        let (Some((index, captures)), Some(step)) = (taken, self.step()) else {
            self.fail(self.why_not(&asked));
            return std::future::pending().await;
        };
        self.remember(captures);
        let entry = &step.entries[index];
        let is_unfinished = match &entry.what {
            What::Http(exchange) => exchange.answer.ending == Ending::Unfinished,
            What::Call(call) => call.returned.is_none(),
        };
        if let Some(gap) = step.gap.as_ref()
            && is_unfinished
        {
            let (scrubber, why) = (
                self.masking.scrubber(),
                "is not on the tape whole. When it was recorded, the step",
            );
            self.fail(format!(
                "the answer to {} {why} {}",
                masked(&asked, &scrubber).shown(),
                scrubber.text(gap)
            ));
            return std::future::pending().await;
        }
        let _delivered = self.delivered[index].clone().drop_guard();
        if let Some(earlier) = self.follows[index] {
            let turn = async {
                self.delivered[earlier].cancelled().await;
                tokio::time::sleep(BETWEEN_ANSWERS).await;
            };
            let patience = entry.turn.wait_ms.clamp(PATIENCE_MS.0, PATIENCE_MS.1);
            let _ = tokio::time::timeout(Duration::from_millis(patience as u64), turn).await;
        }
        &entry.what
    }

    /// Masks the run's secrets by their names, and what stands for each masked value by its name on
    /// the tape.
    fn as_on_the_tape(&self) -> Scrubber {
        let known = lock(&self.shared.masked);
        self.masking
            .secrets_scrubber()
            .and(known.get(&self.flow).map_or(&Scrubber::default(), |it| &it.scrubber))
    }

    fn why_not(&self, asked: &Key) -> String {
        let scrubber = self.masking.scrubber();
        let unplayed = self.place.map(|place| lock(self.shared.unplayed(place)));
        let nearest = unplayed.as_ref().and_then(|unplayed| unplayed.nearest(asked));
        let asked = masked(asked, &scrubber);
        let why = match nearest {
            Some(nearest) => matching::difference(&masked(nearest, &scrubber), &asked),
            None => "it has no requests or calls for this step".to_owned(),
        };
        let gap = self.step().and_then(|step| step.gap.as_ref());
        let gap = gap
            .map(|gap| format!("\n  When it was recorded, the step {}.", scrubber.text(gap)))
            .unwrap_or_default();
        format!("{} is not on the tape: {why}{gap}", asked.shown())
    }

    /// A reply may echo a masked value that the script made up, which must then be the one that it
    /// has made up now.
    fn remember(&self, captures: Captures) {
        for (name, value) in captures.into_iter().filter(|(name, _)| is_masked_name(name)) {
            self.masked_value(&name, &String::from_utf8_lossy(&value));
        }
    }

    /// What stands for a masked value, which is `offered` unless something already does.
    fn masked_value(&self, name: &str, offered: &str) -> Secret {
        let mut flows = lock(&self.shared.masked);
        let Masked { values, scrubber } = flows.entry(self.flow.clone()).or_default();
        let adopt = || {
            *scrubber = scrubber.with(name, Secret::new(offered));
            Secret::new(offered)
        };
        values.entry(name.to_owned()).or_insert_with(adopt).clone()
    }

    /// Puts in the place of each mask the value that the script has for it in this run.
    fn unmask(&self, bytes: &[u8], is_json: bool) -> Vec<u8> {
        let (secrets, mut plain) =
            (self.masking.secrets_scrubber().secrets(), Vec::with_capacity(bytes.len()));
        for (text, name) in matching::pieces(bytes) {
            plain.extend_from_slice(text);
            let Some(name) = name else { continue };
            let value = match secrets.iter().find(|(own, _)| own == name) {
                Some((_, value)) => value.clone(),
                None if is_masked_name(name) => self.masked_value(name, &Playback::stand_in(name)),
                None => Secret::new(format!("{{{{secret:{name}}}}}")),
            };
            let quoted = serde_json::Value::from(value.expose()).to_string();
            plain.extend_from_slice(
                if is_json { &quoted[1..quoted.len() - 1] } else { value.expose() }.as_bytes(),
            );
        }
        plain
    }
}
