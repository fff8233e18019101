//! Gathers one step's log in constant memory.

use std::sync::Arc;

use super::STEP_LOG_BYTES;
use super::backlog::Backlog;
use super::budget::{RunBudget, head_of, join_within};
use super::lane::Lane;
use crate::{Scrubber, Stream};

/// Bounds how far one write can take the text past its budget.
const PIECE: usize = 8 << 10;

/// Receives a script's log as it is written, already masked, until the step's budget is spent. It
/// must not block.
pub type LogSink = Arc<dyn Fn(Stream, &str) + Send + Sync>;

pub(crate) struct Capture {
    lanes: [Lane; 2],
    /// The whole log, until it passes the step's budget. After that, writes go to `backlog`.
    text: String,
    backlog: Backlog,
    /// The sink, and how many more bytes it may be sent.
    live: Option<(LogSink, usize)>,
}

impl Capture {
    pub(crate) fn new(scrubber: &Scrubber, sink: Option<LogSink>, budget: &RunBudget) -> Self {
        Self {
            lanes: [Stream::Stdout, Stream::Stderr].map(|stream| Lane::new(stream, scrubber)),
            text: String::new(),
            backlog: Backlog::default(),
            live: sink.map(|sink| (sink, budget.available())),
        }
    }

    /// Goes on with a scrubber that masks more.
    pub(crate) fn widen(&mut self, scrubber: &Scrubber) {
        for lane in &mut self.lanes {
            lane.widen(scrubber);
        }
    }

    pub(crate) fn write(&mut self, stream: Stream, mut bytes: &[u8]) {
        while !bytes.is_empty() && self.text.len() <= STEP_LOG_BYTES {
            let (piece, rest) = bytes.split_at(bytes.len().min(PIECE));
            let start = self.text.len();
            self.lanes[stream as usize].push(piece, &mut self.text);
            self.send_live(stream, start);
            bytes = rest;
        }
        if !bytes.is_empty() {
            self.backlog
                .push(stream, bytes, |stream, dropped| self.lanes[stream as usize].skip(dropped));
        }
    }

    /// The log to show, and whether it was cut.
    pub(crate) fn finish(
        mut self,
        scrubber: &Scrubber,
        budget: &RunBudget,
        failing: bool,
    ) -> (String, bool) {
        let head_end = self.text.len();
        self.backlog
            .take_all(|stream, bytes| self.lanes[stream as usize].push(bytes, &mut self.text));
        for stream in [Stream::Stdout, Stream::Stderr] {
            let start = self.text.len();
            self.lanes[stream as usize].finish(&mut self.text);
            self.send_live(stream, start);
        }
        if self.text.is_empty() {
            return (self.text, false);
        }
        // Each stream is clean, but the halves of a secret may have met where the two were joined.
        let broken = self.backlog.dropped_any;
        let head = scrubber.text(if broken { &self.text[..head_end] } else { &self.text });
        let max = budget.take(if broken { STEP_LOG_BYTES } else { head.len() }, failing);
        match broken {
            true => (join_within(&head, &scrubber.text(&self.text[head_end..]), max), true),
            false if head.len() > max => (join_within(&head, &head, max), true),
            false => (head.into_owned(), false),
        }
    }

    fn send_live(&mut self, stream: Stream, start: usize) {
        let Some((sink, room)) = &mut self.live else { return };
        let fresh = &self.text[start..];
        let sent = head_of(fresh, *room);
        if !sent.is_empty() {
            sink(stream, sent);
        }
        *room = if sent.len() < fresh.len() { 0 } else { *room - sent.len() };
    }
}
