//! What one step does on the network: how much, and its latest requests.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::log::head_of;
use crate::tape::Track;
use crate::{RequestSummary, Scrubber, defuse};

/// How many requests a failure lists.
const RECENT: usize = 10;
/// How much of a text is kept until it is masked, and how much is shown.
const KEPT_BYTES: usize = 8 << 10;
const SHOWN_BYTES: usize = 500;

/// Where a backend reports a step's requests and connections. Clones share one account. The default
/// has no limit.
#[derive(Clone, Default)]
pub struct Traffic {
    account: Arc<Mutex<Account>>,
    track: Option<Track>,
}

#[derive(Default)]
struct Account {
    max_requests: Option<u64>,
    totals: Totals,
    recent: VecDeque<Seen>,
}

/// How much a step has used the network.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Totals {
    /// HTTP requests, each redirect among them, and raw connections.
    pub requests: u64,
    /// What passed over its connections: heads and bodies as they were sent, without what TLS adds.
    pub bytes_in: u64,
    /// The same, for what it sent.
    pub bytes_out: u64,
}

/// The step has made as many requests as it may, which is this many.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TooManyRequests(pub u64);

struct Seen {
    id: u64,
    method: String,
    url: String,
    status: Option<u16>,
    error: Option<String>,
    began: Instant,
    took: Option<Duration>,
}

impl Traffic {
    pub(crate) fn new(max_requests: Option<u64>, track: Option<Track>) -> Self {
        Self {
            account: Arc::new(Mutex::new(Account { max_requests, ..Account::default() })),
            track,
        }
    }

    /// The step's place on a tape, if it has one.
    pub fn track(&self) -> Option<&Track> {
        self.track.as_ref()
    }

    /// Counts a raw connection, before it is made.
    pub fn connection(&self) -> Result<(), TooManyRequests> {
        self.account().count().map(drop)
    }

    /// Counts an HTTP request, before it is sent. The number names it to [`Traffic::answered`] and
    /// [`Traffic::failed`].
    pub fn request(&self, method: &str, url: &str) -> Result<u64, TooManyRequests> {
        let mut account = self.account();
        let id = account.count()?;
        if account.recent.len() == RECENT {
            account.recent.pop_front();
        }
        let (method, url) = (kept(method), kept(url));
        account.recent.push_back(Seen {
            id,
            method,
            url,
            status: None,
            error: None,
            began: Instant::now(),
            took: None,
        });
        Ok(id)
    }

    /// The head of a request's reply has come.
    pub fn answered(&self, id: u64, status: u16) {
        if let Some(seen) = self.account().settle(id) {
            seen.status = Some(status);
        }
    }

    /// A request has failed with this code. That is of no account once its reply has come.
    pub fn failed(&self, id: u64, code: &str) {
        if let Some(seen) = self.account().settle(id) {
            seen.error = Some(kept(code));
        }
    }

    /// Adds bytes that were received and sent.
    pub fn moved(&self, bytes_in: u64, bytes_out: u64) {
        let totals = &mut self.account().totals;
        totals.bytes_in = totals.bytes_in.saturating_add(bytes_in);
        totals.bytes_out = totals.bytes_out.saturating_add(bytes_out);
    }

    /// The step's use of the network so far.
    pub fn totals(&self) -> Totals {
        self.account().totals
    }

    /// The latest requests, oldest first.
    pub(crate) fn recent(&self, scrubber: &Scrubber) -> Vec<RequestSummary> {
        let summary = |seen: &Seen| RequestSummary {
            method: shown(&seen.method, scrubber),
            url: shown(&seen.url, scrubber),
            status: seen.status,
            error: seen.error.as_deref().map(|code| shown(code, scrubber)),
            duration_ms: seen.took.unwrap_or_else(|| seen.began.elapsed()).as_micros() as f64 / 1e3,
        };
        self.account().recent.iter().map(summary).collect()
    }

    fn account(&self) -> MutexGuard<'_, Account> {
        self.account.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Account {
    fn count(&mut self) -> Result<u64, TooManyRequests> {
        if self.max_requests == Some(self.totals.requests) {
            return Err(TooManyRequests(self.totals.requests));
        }
        self.totals.requests += 1;
        Ok(self.totals.requests)
    }

    /// Stops the clock of a request that is still listed and still waiting.
    fn settle(&mut self, id: u64) -> Option<&mut Seen> {
        let seen = self.recent.iter_mut().find(|seen| seen.id == id && seen.took.is_none())?;
        seen.took = Some(seen.began.elapsed());
        Some(seen)
    }
}

fn kept(text: &str) -> String {
    head_of(text, KEPT_BYTES).to_owned()
}

fn shown(kept: &str, scrubber: &Scrubber) -> String {
    // A cut falls between characters, so up to three bytes short of the bound.
    let was_cut = kept.len() + 3 >= KEPT_BYTES;
    let masked = if was_cut { scrubber.cut_text(kept) } else { scrubber.text(kept).into_owned() };
    let head = head_of(&masked, SHOWN_BYTES);
    defuse(if was_cut || head.len() < masked.len() { format!("{head}...") } else { masked })
        .replace('\n', " ")
}
