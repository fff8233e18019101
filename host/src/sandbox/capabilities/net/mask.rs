//! Hiding the real values of bound secrets in a reply.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use hyper::header::HeaderMap;
use stepwell_runner::{BoundSecret, ScrubStream, Scrubber, tape};

use crate::sandbox::calls::Step;

pub(super) use stepwell_runner::tape::Fields;

pub(super) fn latin1(bytes: &[u8]) -> String {
    bytes.iter().copied().map(char::from).collect()
}

/// Masks the secrets that are bound to one host. Another host's are left out, or it could try
/// guesses at them.
#[derive(Clone, Default)]
pub(super) struct Mask(Scrubber);

/// A step's masks, by the names of their secrets.
#[derive(Default)]
struct Masks(Mutex<HashMap<Vec<String>, Scrubber>>);

impl Mask {
    pub(super) fn of(step: &Step, secrets: &[&BoundSecret]) -> Self {
        let confinement = &step.job.confinement;
        if secrets.len() == confinement.bound_secrets.len() {
            return Self(confinement.reply_scrubber.clone());
        }
        let names = secrets.iter().map(|secret| secret.name.clone()).collect();
        let build = || {
            Scrubber::new(secrets.iter().map(|secret| (secret.name.clone(), secret.value.clone())))
                .whole_only()
        };
        let masks = step.state::<Masks>();
        Self(
            masks
                .0
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .entry(names)
                .or_insert_with(build)
                .clone(),
        )
    }

    /// Whether any secret is bound to the host, so that its replies may hold one.
    pub(super) fn is_active(&self) -> bool {
        !self.0.is_empty()
    }

    fn text(&self, bytes: &[u8]) -> String {
        let (mut stream, mut masked) = (self.0.stream(), Vec::with_capacity(bytes.len()));
        stream.push(bytes, &mut masked);
        stream.finish(&mut masked);
        latin1(&masked)
    }

    pub(super) fn fields(&self, headers: &HeaderMap) -> Fields {
        headers
            .iter()
            .map(|(name, value)| (self.text(name.as_ref()), self.text(value.as_bytes())))
            .collect()
    }

    pub(super) fn head(&self, reply: &mut tape::Reply) {
        if self.is_active() {
            let fields = reply.headers.iter_mut().flat_map(|(name, value)| [name, value]);
            for text in fields.chain([&mut reply.reason]) {
                *text = self.text(&text.chars().map(|letter| letter as u8).collect::<Vec<_>>());
            }
        }
    }

    pub(super) fn body(&self) -> BodyMask {
        BodyMask { stream: self.0.stream(), lag: self.0.longest(), withheld: Vec::new() }
    }
}

/// Masks a body as it comes.
///
/// The scrubber holds back only what could begin a secret, so a script that can make the host send
/// a guess and then pause would learn the secret a byte at a time. This holds back the same amount
/// whatever the bytes are. Whole lines pass at once, so that streams of events are not delayed.
pub(super) struct BodyMask {
    stream: ScrubStream,
    lag: usize,
    withheld: Vec<u8>,
}

impl BodyMask {
    pub(super) fn push(&mut self, bytes: &[u8]) -> Vec<u8> {
        self.stream.push(bytes, &mut self.withheld);
        let tail =
            self.withheld.len().saturating_sub(self.lag.saturating_sub(self.stream.held_len()));
        let line =
            self.withheld[tail..].iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1);
        let kept = self.withheld.split_off(tail + line);
        std::mem::replace(&mut self.withheld, kept)
    }

    pub(super) fn finish(mut self) -> Vec<u8> {
        self.stream.finish(&mut self.withheld);
        self.withheld
    }
}

#[cfg(test)]
mod tests {
    use stepwell_runner::Secret;

    use super::*;

    fn body() -> BodyMask {
        Mask(Scrubber::new([("KEY".to_owned(), Secret::new("hunter2-hunter2"))]).whole_only())
            .body()
    }

    #[test]
    fn a_right_guess_and_a_wrong_one_release_the_same() {
        for lead in ["", "line\n", &"x".repeat(500), &"hunter2-hunter2 ".repeat(20)] {
            let released = |guess: &str| body().push(format!("{lead}{guess}").as_bytes());
            assert_eq!(released("hunt"), released("zzzz"), "after {lead:?}");
        }
    }

    #[test]
    fn whole_lines_pass_at_once_and_nothing_is_lost() {
        let mut mask = body();
        assert_eq!(mask.push(b"data: 1\n\ndata: hunter2"), b"data: 1\n\n");
        assert_eq!(mask.push(b"-hunter2\nhunt"), b"data: {{secret:KEY}}\n");
        assert_eq!(mask.finish(), b"hunt");
        assert_eq!(Mask::default().body().push(b"no secrets"), b"no secrets");
    }
}
