//! The latest raw bytes of a log that is over its budget.
//!
//! Only the end of such a log is shown, so it is masked once, when the step ends. A flood therefore
//! costs the same with secrets as without.

use std::collections::VecDeque;

use super::STEP_LOG_BYTES;
use crate::Stream;

/// Twice what can be shown, since masks and collapsed frames may be shorter than what they replace.
const KEPT: usize = STEP_LOG_BYTES;

#[derive(Default)]
pub(super) struct Backlog {
    bytes: Vec<u8>,
    /// Which stream each stretch of `bytes` came from, and its length.
    stretches: VecDeque<(Stream, usize)>,
    pub(super) dropped_any: bool,
}

impl Backlog {
    /// Adds bytes, and hands those that fall out of the front to `dropped`, in order.
    pub(super) fn push(
        &mut self,
        stream: Stream,
        bytes: &[u8],
        mut dropped: impl FnMut(Stream, &[u8]),
    ) {
        let (early, late) = bytes.split_at(bytes.len().saturating_sub(KEPT));
        if self.bytes.len() + bytes.len() > 4 * KEPT {
            self.dropped_any = true;
            self.take_front(self.bytes.len().saturating_sub(KEPT - late.len()), &mut dropped);
            dropped(stream, early);
            self.append(stream, late);
        } else {
            self.append(stream, bytes);
        }
    }

    pub(super) fn take_all(&mut self, each: impl FnMut(Stream, &[u8])) {
        self.take_front(self.bytes.len(), each);
    }

    fn append(&mut self, stream: Stream, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
        match self.stretches.back_mut() {
            Some((last, length)) if *last == stream => *length += bytes.len(),
            _ => self.stretches.push_back((stream, bytes.len())),
        }
    }

    fn take_front(&mut self, count: usize, mut each: impl FnMut(Stream, &[u8])) {
        let mut start = 0;
        while start < count
            && let Some((stream, length)) = self.stretches.pop_front()
        {
            let taken = length.min(count - start);
            each(stream, &self.bytes[start..start + taken]);
            start += taken;
            if taken < length {
                self.stretches.push_front((stream, length - taken));
            }
        }
        self.bytes.drain(..start);
    }
}
