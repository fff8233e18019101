//! Masking.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use proptest::prelude::*;
use serde_json::json;

use super::scripted::scrubber;
use crate::*;

const SECRET: &str = "tr0ub4dor/3+x y\"é'";
const MASK: &str = "{{secret:S}}";

fn in_chunks(scrubber: &Scrubber, bytes: &[u8], sizes: &[usize]) -> Vec<u8> {
    let (mut stream, mut out, mut rest) = (scrubber.stream(), Vec::new(), bytes);
    for size in sizes {
        let (chunk, later) = rest.split_at(rest.len().min(*size));
        stream.push(chunk, &mut out);
        rest = later;
    }
    stream.push(rest, &mut out);
    stream.finish(&mut out);
    out
}

#[test]
fn each_encoding_is_masked_whole() {
    let scrubber = scrubber(&[("S", SECRET)]);
    for form in [
        SECRET,
        r#"tr0ub4dor/3+x y\"é'"#,
        r#"tr0ub4dor\/3+x y\"é'"#,
        r#"tr0ub4dor/3+x y\"\u00e9'"#,
        r#"tr0ub4dor/3+x y\\\"é'"#,
        r#"tr0ub4dor/3+x y"é\'"#,
        "tr0ub4dor%2F3%2Bx%20y%22%C3%A9'",
        "tr0ub4dor%2f3%2bx%20y%22%c3%a9%27",
        "tr0ub4dor%2F3%2Bx+y%22%C3%A9%27",
        "tr0ub4dor/3+x%20y%22%C3%A9'",
        "tr0ub4dor/3+x%20y%22%C3%A9%27",
        "tr0ub4dor%2F3+x%20y%22%C3%A9'",
        "74 72 30 75 62 34 64 6f 72 2f 33 2b 78 20 79 22 c3 a9 27",
        &hex::encode(SECRET),
        &hex::encode_upper(SECRET),
        &STANDARD.encode(SECRET),
        &URL_SAFE_NO_PAD.encode(SECRET),
    ] {
        assert_eq!(scrubber.text(&format!("<{form}>")), format!("<{MASK}>"), "{form}");
    }
}

#[test]
fn the_parts_of_a_secret_are_masked_and_its_punctuation_is_not() {
    let json = "{\n  \"password\": \"hunter2hunter2\",\n\n  \"pin\": 1234567890,\n  \"on\": true\n}\n";
    let scrubber = scrubber(&[("S", json), ("K", "line-one-aaaa\r\n--------\r\nline-two-bbbb\r\n")]);
    assert_eq!(scrubber.text("{ hunter2hunter2, 1234567890 }\n\ntrue"), format!("{{ {MASK}, {MASK} }}\n\ntrue"));
    assert_eq!(scrubber.text("> line-two-bbbb\n--------\n"), "> {{secret:K}}\n--------\n");
    assert_eq!(scrubber.text(json), format!("{MASK}\n"));
}

#[test]
fn the_longest_secret_wins_and_overlapping_ones_both_go() {
    let scrubber = scrubber(&[("A", "alpha-beta"), ("B", "alpha-beta-gamma"), ("C", "beta-delta")]);
    assert_eq!(scrubber.text("alpha-beta-gamma alpha-beta-"), "{{secret:B}} {{secret:A}}-");
    assert_eq!(scrubber.text("alpha-beta-delta!"), "{{secret:A}}{{secret:C}}!");
}

#[test]
fn a_stream_holds_back_only_what_could_begin_a_secret() {
    let (mut stream, mut out) = (scrubber(&[("S", SECRET)]).stream(), Vec::new());
    stream.push(b"one tr0u", &mut out);
    assert_eq!(out, b"one ");
    stream.push(b"t!\n", &mut out);
    assert_eq!(out, b"one tr0ut!\n");
}

#[test]
fn masking_twice_is_harmless_even_if_a_secret_is_part_of_a_mask() {
    let scrubber = scrubber(&[("S", "secret"), ("E", "")]);
    assert_eq!(scrubber.text(&scrubber.text("a secret")), format!("a {MASK}"));
}

#[test]
fn a_cut_text_ends_in_no_part_of_a_secret() {
    let scrubber = scrubber(&[("S", SECRET)]);
    assert_eq!(scrubber.cut_text(&format!("{SECRET} and tr0ub4d")), format!("{MASK} and "));
    assert_eq!(scrubber.cut_text("and tr0ub4dor/3+x y\"\u{fffd}"), "and ");
}

#[test]
fn a_document_is_masked_in_its_keys_strings_and_numbers() {
    let scrubber = scrubber(&[("S", "48213907")]);
    let document = json!({ "48213907": [48213907, 148213907.5, "x48213907", 7, null], "NDgyMTM5MDc=": 1 });
    let masked = json!({ MASK: [MASK, "1{{secret:S}}.5", "x{{secret:S}}", 7, null], "{{secret:S}} (2)": 1 });
    assert_eq!(scrubber.json(&document.into()), masked);
}

proptest! {
    #![proptest_config(super::seeded(300))]

    /// A small alphabet makes secrets overlap, nest and repeat.
    #[test]
    fn any_chunking_gives_one_result_that_holds_no_secret(
        secrets in prop::collection::vec("[xyé]{1,7}", 1..4),
        text in "[xyé \n]{0,120}",
        sizes in prop::collection::vec(0..9_usize, 0..60),
    ) {
        let scrubber = Scrubber::new(secrets.iter().enumerate().map(|(n, value)| (format!("S{n}"), Secret::new(&**value))));
        let whole = scrubber.text(&text);
        prop_assert_eq!(in_chunks(&scrubber, text.as_bytes(), &sizes), whole.as_bytes());
        prop_assert!(!secrets.iter().any(|secret| whole.contains(secret)), "{}", whole);
        let blanks = |text: &str| text.matches([' ', '\n']).count();
        prop_assert_eq!(blanks(&whole), blanks(&text));
    }

    #[test]
    fn base64_is_masked_wherever_the_secret_lies(secret in "[!-~]{8,40}", before in "[ -~]{0,8}", after in "[ -~]{0,8}") {
        let encoded = STANDARD.encode(format!("{before}{secret}{after}"));
        let shown = scrubber(&[("S", &secret)]).text(&encoded).into_owned();
        let (left, right) = shown.split_once(MASK).unwrap();
        prop_assert!(left.len() <= (before.len() * 4).div_ceil(3));
        prop_assert!(right.trim_end_matches('=').len() <= (after.len() * 4).div_ceil(3) + 1);
    }
}
