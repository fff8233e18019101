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
    let json =
        "{\n  \"password\": \"hunter2hunter2\",\n\n  \"pin\": 1234567890,\n  \"on\": true\n}\n";
    let scrubber =
        scrubber(&[("S", json), ("K", "line-one-aaaa\r\n--------\r\nline-two-bbbb\r\n")]);
    assert_eq!(
        scrubber.text("{ hunter2hunter2, 1234567890 }\n\ntrue"),
        format!("{{ {MASK}, {MASK} }}\n\ntrue")
    );
    assert_eq!(scrubber.text("> line-two-bbbb\n--------\n"), "> {{secret:K}}\n--------\n");
    assert_eq!(scrubber.text(json), format!("{MASK}\n"));
}

#[test]
fn what_a_script_takes_out_of_a_secret_or_escapes_is_masked() {
    for (secret, shown) in [
        ("postgres://app:Hq72mzPw9x@db.test:5432/shop", "Hq72mzPw9x"),
        ("mongodb://app:p%40ss!w@one.test:1,two.test:2/shop", "p@ss!w"),
        ("https://hooks.test/in?v=2&sig=a%2Bb+c", "a+b c"),
        ("https://hooks.test/in?id=Kd41LbTn58", "Kd41LbTn58"),
        ("https://Kd41LbTn58@sentry.test/1", "Kd41LbTn58"),
        (r#"{"url": "redis://:Hq72mz@cache.test"}"#, "Hq72mz"),
        (r"BEGIN\nHq72mzPw9x\nEND", "Hq72mzPw9x"),
        (r"BEGIN\nHq72mzPw9x\nEND", "BEGIN\nHq72mzPw9x\nEND"),
        ("Vt7&k<Z>r'9\"", "Vt7&amp;k&lt;Z>r'9\""),
        ("Vt7&k<Z>r'9\"", "Vt7&amp;k&lt;Z&gt;r&#39;9&quot;"),
        ("Vt7&k<Z>r'9\"", "Vt7&#x26;k&#x3C;Z&#x3E;r&#x27;9&#x22;"),
        ("Vt7&k<Z>r'9\"", r#"Vt7\u0026k\u003cZ\u003er'9\""#),
        ("Grüße-Hq72mzPw9x", "R3L832UtSHE3Mm16UHc5eA=="),
    ] {
        assert_eq!(
            scrubber(&[("S", secret)]).text(&format!("[{shown}]")),
            format!("[{MASK}]"),
            "{secret}"
        );
    }
    let ordinary = "app at db.test:5432 has sslmode require";
    assert_eq!(
        scrubber(&[("S", "postgres://app:Hq72mz@db.test:5432/a?sslmode=require")]).text(ordinary),
        ordinary
    );
}

#[test]
fn a_secret_that_shares_an_end_with_a_longer_one_keeps_its_own_mask() {
    let scrubber = scrubber(&[("A", "0123456789abcdefgh"), ("B", "0123456789abcdefghij")]);
    assert_eq!(
        scrubber.text("0123456789abcdefgh 0123456789abcdefghij"),
        "{{secret:A}} {{secret:B}}"
    );
}

#[test]
fn secrets_that_are_added_one_at_a_time_are_all_masked() {
    let values: Vec<_> = (0..200).map(|n| format!("token-{n}-x")).collect();
    let all = values
        .iter()
        .fold(scrubber(&[("T", SECRET)]), |all, value| all.with("S", Secret::new(&**value)));
    assert_eq!(
        all.text(&format!("{} {SECRET}", values.join(" "))),
        format!("{MASK} ").repeat(200) + "{{secret:T}}"
    );
}

#[test]
fn data_that_only_shares_an_end_with_a_secret_is_left_for_a_script_to_use() {
    let (own, other) = (
        "eyJhbGciOiJIUzI1NiJ9.b3du.c2lnbmVkLWJ5LXVz",
        "eyJhbGciOiJIUzI1NiJ9.b3RoZXI.c2lnbmVkLWJ5LXVz",
    );
    let whole = scrubber(&[("S", own)]).whole_only().and(&Scrubber::default());
    let text = format!("{other} {own} {}", &own[..30]);
    assert_eq!(
        in_chunks(&whole, text.as_bytes(), &[5; 30]),
        format!("{other} {MASK} {}", &own[..30]).as_bytes()
    );
    assert_eq!(whole.json(&json!([other]).into()), json!([other]));
}

#[test]
fn the_longest_secret_wins_and_overlapping_ones_both_go() {
    let scrubber = scrubber(&[("A", "alpha-beta"), ("B", "alpha-beta-gamma"), ("C", "beta-delta")]);
    assert_eq!(scrubber.text("alpha-beta-gamma alpha-beta-"), "{{secret:B}} {{secret:A}}-");
    assert_eq!(scrubber.text("alpha-beta-delta!"), "{{secret:A}}{{secret:C}}!");
}

#[test]
fn a_secret_that_overlaps_itself_takes_no_more_of_the_text_than_it_matches() {
    let commas = |count| ",".repeat(count);
    for secret in [format!(",,,,+{}", commas(19)), format!("{}+,,,,", commas(19))] {
        let (scrubber, text) = (scrubber(&[("S", &secret)]), format!(",,,,{secret},,,,"));
        let whole = scrubber.text(&text);
        assert!(whole.starts_with(",,,,") || whole.ends_with(",,,,"), "{whole}");
        assert_eq!(in_chunks(&scrubber, text.as_bytes(), &[1; 32]), whole.as_bytes());
    }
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
    let document =
        json!({ "48213907": [48213907, 148213907.5, "x48213907", 7, null], "NDgyMTM5MDc=": 1 });
    let masked =
        json!({ MASK: [MASK, "1{{secret:S}}.5", "x{{secret:S}}", 7, null], "{{secret:S}} (2)": 1 });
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
    fn sixteen_bytes_of_either_end_are_masked_however_they_arrive(
        secret in "[a-zé]{24,90}",
        cut in 1..24_usize,
        sizes in prop::collection::vec(0..9_usize, 0..60),
    ) {
        let scrubber = scrubber(&[("S", &secret)]);
        let (head, tail) = secret.split_at(secret.floor_char_boundary(cut));
        for part in [head, tail] {
            let text = format!("1 {part}... 2");
            let wanted = if part.len() >= 16 { format!("1 {MASK}... 2") } else { text.clone() };
            prop_assert_eq!(String::from_utf8(in_chunks(&scrubber, text.as_bytes(), &sizes)).unwrap(), wanted);
        }
    }

    #[test]
    fn a_long_secret_that_repeats_itself_never_shows(
        secret in "(xy|x|é){17,40}",
        around in prop::collection::vec("[xyé ]{0,30}", 3),
        sizes in prop::collection::vec(0..30_usize, 0..20),
    ) {
        let shown = in_chunks(&scrubber(&[("S", &secret)]), around.join(&secret).as_bytes(), &sizes);
        let shown = String::from_utf8_lossy(&shown).replace(MASK, "|");
        prop_assert!(shown.replace('|', "").len() <= around.concat().len() && !shown.contains(&secret), "{}", shown);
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
