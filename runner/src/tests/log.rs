//! Logs: decoding, collapsing and budgets.

use std::sync::{Arc, Mutex};

use proptest::prelude::*;

use super::scripted::scrubber;
use crate::Stream::{Stderr, Stdout};
use crate::log::{Capture, RunBudget};
use crate::*;

const SECRET: &str = "QWERTY-UIOP-€-ZXCVB";
const MASK: &str = "{{secret:S}}";
const GAP: &str = "\n[... log truncated ...]\n";

fn capture<'a>(
    scrubber: &Scrubber,
    budget: &RunBudget,
    failing: bool,
    writes: impl IntoIterator<Item = (Stream, &'a [u8])>,
) -> (String, bool) {
    let mut capture = Capture::new(scrubber, None, budget);
    writes.into_iter().for_each(|(stream, bytes)| capture.write(stream, bytes));
    capture.finish(scrubber, budget, failing)
}

fn log_of(scrubber: &Scrubber, stream: Stream, text: &str, chunk: usize) -> (String, bool) {
    capture(
        scrubber,
        &RunBudget::default(),
        false,
        text.as_bytes().chunks(chunk).map(|bytes| (stream, bytes)),
    )
}

#[test]
fn each_stream_keeps_its_own_half_written_character_and_secret() {
    let writes: [(_, &[u8]); 6] = [
        (Stdout, b"a\xff \xe2\x82"),
        (Stderr, b"! "),
        (Stdout, b"\xac QWERTY-UI"),
        (Stderr, b"? "),
        (Stdout, "OP-€-ZXCVB ".as_bytes()),
        (Stdout, b"\xe2"),
    ];
    let (log, _) = capture(&scrubber(&[("S", SECRET)]), &RunBudget::default(), false, writes);
    assert_eq!(log, format!("a\u{fffd} ! € ? {MASK} \u{fffd}"));
}

#[test]
fn v8_frames_collapse_only_on_stderr_after_a_fatal_error() {
    let frames = " 1: 0xb1 f\n 2: 0xb2 g\n10: 0xb3 h\n";
    let fatal = "FATAL ERROR: out of memory\n";
    for chunk in [1, 7, 999] {
        let log = |stream, text: &str| log_of(&Scrubber::default(), stream, text, chunk).0;
        assert_eq!(
            log(Stderr, &format!("{fatal}\n{frames}end")),
            format!("{fatal}\n[3 native stack frames]\nend")
        );
        assert_eq!(
            log(Stderr, &format!("F{fatal}{}", frames.trim_end())),
            format!("F{fatal}[3 native stack frames]\n")
        );
        for (stream, kept) in [
            (Stderr, frames.to_owned()),
            (Stdout, format!("{fatal}{frames}")),
            (Stderr, format!("{fatal} 1: 0xb1 f\n 2: 0xb2 g\n3: apples\n 4: 0xb4\n 12")),
        ] {
            assert_eq!(log(stream, &kept), kept);
        }
    }
}

#[test]
fn the_budget_counts_what_is_left_after_masking_and_collapsing() {
    let key = "Kk3".repeat(300) + "!";
    assert_eq!(
        log_of(&scrubber(&[("S", &key)]), Stdout, &key.repeat(400), 4096),
        (MASK.repeat(400), false)
    );
    let dump = format!("FATAL ERROR\n{}", " 1: 0xb1 frame\n".repeat(30_000));
    let collapsed = "FATAL ERROR\n[30000 native stack frames]\n".to_owned();
    assert_eq!(log_of(&Scrubber::default(), Stderr, &dump, 4096), (collapsed, false));
}

#[test]
fn a_log_is_cut_only_once_it_is_over_the_budget() {
    let cut = |length| log_of(&Scrubber::default(), Stdout, &"x".repeat(length), 1000);
    assert_eq!(cut(STEP_LOG_BYTES), ("x".repeat(STEP_LOG_BYTES), false));
    let (log, truncated) = cut(STEP_LOG_BYTES + 1);
    assert!(truncated && log.len() == STEP_LOG_BYTES && log.contains(GAP));
}

#[test]
fn failing_steps_get_a_share_after_passing_ones_have_used_theirs() {
    let (budget, noise) = (RunBudget::default(), "x".repeat(100_000) + "the clue");
    let step =
        |failing| capture(&Scrubber::default(), &budget, failing, [(Stdout, noise.as_bytes())]).0;
    let logs: Vec<_> = (0..16).map(|index| step(index >= 6)).collect();
    assert_eq!(logs[5], "");
    assert!(logs[6..].iter().all(|log| log.ends_with("the clue")));
    assert!(logs.concat().len() <= RUN_LOG_BYTES);
}

#[test]
fn a_live_log_is_masked_and_stops_at_the_budget() {
    let (scrubber, budget, sent) =
        (scrubber(&[("S", SECRET)]), RunBudget::default(), Arc::new(Mutex::new(String::new())));
    let sink = sent.clone();
    let mut capture = Capture::new(
        &scrubber,
        Some(Arc::new(move |_, text| sink.lock().unwrap().push_str(text))),
        &budget,
    );
    SECRET.repeat(20_000).as_bytes().chunks(1001).for_each(|bytes| capture.write(Stdout, bytes));
    capture.finish(&scrubber, &budget, false);
    assert_eq!(*sent.lock().unwrap(), MASK.repeat(STEP_LOG_BYTES / MASK.len()));
}

proptest! {
    #![proptest_config(super::seeded(24))]

    /// The reference masks the whole text at once; the capture must show its start and its end.
    #[test]
    fn a_flood_shows_the_head_and_tail_of_the_masked_text(
        line in prop::collection::vec(prop::sample::select(&[SECRET, "€", "a", "\n", "QWER."][..]), 1..9),
        length in 60_000..900_000_usize,
        chunk in prop_oneof![50..3000_usize, 60_000..400_000_usize],
    ) {
        let (scrubber, line) = (scrubber(&[("S", SECRET)]), line.concat());
        let times = length / line.len();
        let masked = line.replace(SECRET, MASK).repeat(times);
        let (log, truncated) = log_of(&scrubber, Stdout, &line.repeat(times), chunk);
        prop_assert_eq!(truncated, masked.len() > STEP_LOG_BYTES);
        prop_assert!(log.len() <= STEP_LOG_BYTES);
        let (head, tail) = log.split_once(GAP).unwrap_or((&log, &log));
        prop_assert!(masked.starts_with(head) && masked.ends_with(tail) && tail.len() > 16_000);
        prop_assert!(!log.replace(MASK, "").contains(['{', '}']), "a mask was split");
    }

    /// Where the backlog drops bytes, its cut may fall inside a secret that is longer than all that
    /// is shown.
    #[test]
    fn no_part_of_a_secret_survives_the_drop_of_a_flood(lead in 0..5000_usize, chunk in 500..300_000_usize, both in any::<bool>()) {
        let key: String = (0..700).map(|n| format!("K{n}")).collect();
        let text = "x".repeat(STEP_LOG_BYTES + lead) + &key.repeat(200);
        let writes = text.as_bytes().chunks(chunk).flat_map(|bytes| [(Stdout, bytes), (Stderr, &b"."[..usize::from(both)])]);
        let (log, _) = capture(&scrubber(&[("S", &key)]), &RunBudget::default(), false, writes);
        prop_assert!(log.contains(MASK) && !log.contains(|shown: char| shown == 'K' || shown.is_ascii_digit()));
    }

    #[test]
    fn no_run_goes_over_its_budget(steps in prop::collection::vec((0..150_000_usize, any::<u8>(), any::<bool>()), 1..14)) {
        let (budget, mut total) = (RunBudget::default(), 0);
        for (length, byte, failing) in steps {
            let (log, _) = capture(&Scrubber::default(), &budget, failing, [(Stdout, &*vec![byte; length])]);
            prop_assert!(log.len() <= STEP_LOG_BYTES && (!failing || length == 0 || !log.is_empty()));
            total += log.len();
        }
        prop_assert!(total <= RUN_LOG_BYTES);
    }
}
