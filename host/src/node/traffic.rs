//! What a child says of its network use, and its requests in a replay. The other ends are
//! `traffic.js` and `tape/` in `guest-shims/js/child/`.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use stepwell_runner::Traffic;
use stepwell_runner::tape::{Answer, Chance, MAX_TAPE_BYTES, Note, Request, Track};

/// The name of the call by which a child asks for a request's answer. No host function can have it.
pub const ANSWER: &str = "#answer";
/// What a request counts for beyond its text.
const REQUEST_BYTES: usize = 256;

/// The child numbers its requests and connections as [`Traffic`] does: together, from 1.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    Request(String, String),
    Connection(()),
    Answered(u64, u16),
    Failed(u64, String),
    Moved(u64, u64),
}

impl Event {
    /// A Node step has no limit on its requests.
    pub fn report(self, traffic: &Traffic) {
        match self {
            Self::Request(method, url) => _ = traffic.request(&method, &url),
            Self::Connection(()) => _ = traffic.connection(),
            Self::Answered(id, status) => traffic.answered(id, status),
            Self::Failed(id, code) => traffic.failed(id, &code),
            Self::Moved(bytes_in, bytes_out) => traffic.moved(bytes_in, bytes_out),
        }
    }
}

pub fn tape_mode(traffic: &Traffic) -> Option<&'static str> {
    traffic.track().map(|track| if matches!(track, Track::Record(_)) { "record" } else { "replay" })
}

pub fn chance(traffic: &Traffic) -> Option<Chance> {
    match traffic.track()? {
        Track::Record(_) => None,
        Track::Replay(player) => Some(player.chance()),
    }
}

/// The requests of a replay that have not asked for their answers yet.
#[derive(Default)]
pub struct Requests {
    unanswered: HashMap<u64, Request>,
    bytes: usize,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Played {
    #[serde(flatten)]
    answer: Answer,
    /// How long an answer that never ended may keep the child alive.
    linger_ms: u64,
}

impl Requests {
    pub fn note(&mut self, traffic: &Traffic, note: Note) {
        let player = match traffic.track() {
            Some(Track::Replay(player)) => player,
            Some(Track::Record(recorder)) => return recorder.note(note),
            None => return,
        };
        match note {
            Note::Untaped(what) => player.refuse(&what),
            _ if self.bytes > MAX_TAPE_BYTES => player.refuse("sending more than a tape can hold"),
            Note::Request(id, request) => {
                let headers: usize =
                    request.headers.iter().map(|(name, value)| name.len() + value.len()).sum();
                self.bytes += REQUEST_BYTES
                    + request.method.len()
                    + request.url.len()
                    + headers
                    + request.body.len();
                self.unanswered.insert(id, request);
            }
            Note::Sent(id, bytes) => {
                self.bytes += bytes.len();
                if let Some(request) = self.unanswered.get_mut(&id) {
                    request.body.extend(bytes);
                }
            }
            _ => {}
        }
    }

    /// The answer as JSON text, for the request whose number `argument` is.
    pub fn answer<'a>(
        &mut self,
        traffic: &'a Traffic,
        argument: &str,
    ) -> impl Future<Output = Result<String, String>> + use<'a> {
        let request = argument.parse().ok().and_then(|id: u64| self.unanswered.remove(&id));
        async move {
            let (Some(Track::Replay(player)), Some(request)) = (traffic.track(), request) else {
                return Err("no such request is being replayed".to_owned());
            };
            let played = Played {
                answer: player.answer(request).await,
                linger_ms: player.duration().as_millis() as u64,
            };
            serde_json::to_string(&played).map_err(|error| error.to_string())
        }
    }
}
