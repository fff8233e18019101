//! The state machine that masks a stream, giving the same bytes however the stream is divided.

use std::sync::Arc;

use super::Scrubber;

/// Bounds the matches that are held at once.
const PIECE: usize = 16 << 10;

/// Masks one stream of bytes, holding back only from where a secret could still begin.
#[derive(Default)]
pub struct ScrubStream {
    scrubber: Scrubber,
    held: Held,
}

#[derive(Default)]
struct Held {
    bytes: Vec<u8>,
    /// How many of `bytes` the last mask already stands for.
    masked: usize,
    last_mask: Option<Arc<str>>,
}

impl ScrubStream {
    pub(super) fn new(scrubber: Scrubber) -> Self {
        Self { scrubber, held: Held::default() }
    }

    /// Takes the next bytes, and appends to `out` what is now safe to show.
    pub fn push(&mut self, bytes: &[u8], out: &mut Vec<u8>) {
        if self.scrubber.is_empty() {
            return out.extend_from_slice(bytes);
        }
        for piece in bytes.chunks(PIECE.max(self.scrubber.longest())) {
            self.held.bytes.extend_from_slice(piece);
            self.held.release(
                &self.scrubber,
                self.scrubber.earliest_partial(&self.held.bytes),
                out,
            );
        }
    }

    /// Goes on with a scrubber that masks all that the earlier one did, and more.
    pub(crate) fn widen(&mut self, scrubber: &Scrubber) {
        self.scrubber = scrubber.clone();
    }

    /// How many of the bytes pushed are still held back.
    pub fn held_len(&self) -> usize {
        self.held.bytes.len()
    }

    /// Ends the stream, and appends what was held back.
    pub fn finish(&mut self, out: &mut Vec<u8>) {
        self.held.release(&self.scrubber, self.held.bytes.len(), out);
    }

    /// Passes over bytes that nobody will see, at a cost that does not depend on how many they are.
    pub(crate) fn skip(&mut self, bytes: &[u8]) {
        // What is held afterwards lies within the last `longest` bytes, and a secret that reaches
        // into those begins within `longest` more.
        let start = bytes.len().saturating_sub(2 * self.scrubber.longest());
        if start > 0 {
            self.held = Held::default();
        }
        self.push(&bytes[start..], &mut Vec::new());
    }
}

impl Held {
    /// Gives up `bytes[..settled]`. Overlapping matches are all masked, those of one secret by one
    /// mask.
    fn release(&mut self, scrubber: &Scrubber, settled: usize, out: &mut Vec<u8>) {
        if settled == 0 {
            return;
        }
        let mut done = self.masked;
        for found in
            scrubber.find(&self.bytes).into_iter().take_while(|found| found.start < settled)
        {
            if found.end <= done {
                continue;
            }
            if found.start >= done || Some(found.mask) != self.last_mask.as_ref() {
                out.extend_from_slice(&self.bytes[done.min(found.start)..found.start]);
                out.extend_from_slice(found.mask.as_bytes());
            }
            (done, self.last_mask) = (found.end, Some(found.mask.clone()));
        }
        out.extend_from_slice(&self.bytes[done.min(settled)..settled]);
        self.masked = done.saturating_sub(settled);
        self.bytes.drain(..settled);
    }
}
