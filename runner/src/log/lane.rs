//! Turns the raw bytes of one stream into text that may be shown.

use super::frames::Frames;
use crate::{ScrubStream, Scrubber, Stream};

/// The most bytes in one character.
const CHARACTER: usize = 4;

pub(super) struct Lane {
    scrub: ScrubStream,
    /// Masked bytes not yet decoded: between calls, at most the start of one character.
    bytes: Vec<u8>,
    frames: Option<Frames>,
}

impl Lane {
    pub(super) fn new(stream: Stream, scrubber: &Scrubber) -> Self {
        Self {
            scrub: scrubber.stream(),
            bytes: Vec::new(),
            frames: (stream == Stream::Stderr).then(Frames::default),
        }
    }

    pub(super) fn widen(&mut self, scrubber: &Scrubber) {
        self.scrub.widen(scrubber);
    }

    pub(super) fn push(&mut self, raw: &[u8], out: &mut String) {
        self.scrub.push(raw, &mut self.bytes);
        self.decode(whole_characters(&self.bytes), out);
    }

    /// Passes over bytes that will not be shown, keeping only what the bytes after them need.
    pub(super) fn skip(&mut self, raw: &[u8]) {
        let (far, near) = raw.split_at(raw.len().saturating_sub(CHARACTER));
        if !far.is_empty() {
            self.scrub.skip(far);
            self.bytes.clear();
        }
        self.push(near, &mut String::new());
    }

    pub(super) fn finish(&mut self, out: &mut String) {
        self.scrub.finish(&mut self.bytes);
        self.decode(self.bytes.len(), out);
        if let Some(frames) = &mut self.frames {
            frames.finish(out);
        }
    }

    fn decode(&mut self, count: usize, out: &mut String) {
        let text = String::from_utf8_lossy(&self.bytes[..count]);
        match &mut self.frames {
            Some(frames) => frames.push(&text, out),
            None => out.push_str(&text),
        }
        self.bytes.drain(..count);
    }
}

/// The length of `bytes` without a last character that later bytes could complete.
fn whole_characters(bytes: &[u8]) -> usize {
    let unfinished = |start: &usize| {
        std::str::from_utf8(&bytes[*start..])
            .is_err_and(|error| error.valid_up_to() == 0 && error.error_len().is_none())
    };
    (bytes.len().saturating_sub(CHARACTER - 1)..bytes.len()).find(unfinished).unwrap_or(bytes.len())
}
