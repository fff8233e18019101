//! The forms in which a secret is likely to be printed.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::parts;
use super::patterns::Needs;
use crate::json::quote;

/// A shorter encoding would turn up in unrelated text.
const MIN_ENCODED: usize = 6;
/// How many bytes of a Buffer `console.log` shows.
const INSPECTED_BYTES: usize = 50;

/// The punctuation that each common URL encoder leaves alone, and what it writes for a space.
const URL_ENCODERS: &[(&str, &str)] = &[
    ("-_.!~*'()", "%20"),                    // encodeURIComponent
    ("-_.!~*'();/?:@&=+$,#", "%20"),         // encodeURI
    ("-_.*", "+"),                           // URLSearchParams
    ("-_.~", "%20"),                         // RFC 3986
    ("-_.~", "+"),                           // RFC 3986, in a form
    ("-_.!~*();/?:@&=+$,%[]\\^`{|}", "%20"), // a URL's query
    ("-_.!~*'();/:@&=+$,%[]^|", "%20"),      // a URL's path
    ("-_.!~*'()&+$,%", "%20"),               // a URL's password
];

/// The characters that each JSON writer escapes as `\u0026`, so that its output is safe in HTML.
const HTML_SAFE_JSON: [&str; 4] = ["&<>", "&<>='", "&<>'\"", "&<>'\"+`"];

/// Every text that stands for `secret`, and how much of each gives it away.
pub(super) fn of(secret: &str) -> BTreeMap<String, Needs> {
    let (mut plain, mut encoded) = (Vec::new(), Vec::new());
    let parts = parts::of(secret);
    // The line break that ends a secret is left in the log, so only its encodings are matched with
    // it.
    let untrimmed = (!parts.contains(secret)).then_some(secret);
    for whole in
        parts.iter().map(String::as_str).chain(untrimmed).filter(|whole| !whole.trim().is_empty())
    {
        let is_new = |form: &String| form.len() >= MIN_ENCODED && form != whole;
        plain.extend(escaped(whole).into_iter().filter(is_new));
        for line in parts::lines(whole).filter(|line| *line != whole) {
            plain.push(line.to_owned());
            plain.extend(escaped(line));
        }
        let latin1 = whole
            .chars()
            .map(u8::try_from)
            .collect::<Result<Vec<_>, _>>()
            .ok()
            .filter(|_| !whole.is_ascii());
        let mut forms: Vec<_> =
            url_encoded(whole).chain(base64(whole.as_bytes())).chain(hex(whole)).collect();
        forms.extend(latin1.iter().flat_map(|bytes| base64(bytes)));
        forms.extend(html_escaped(whole));
        encoded.extend(forms.into_iter().filter(is_new));
    }
    let encoded = encoded.into_iter().map(|form| (form, Needs::LongStart));
    let plain = plain
        .into_iter()
        .chain(parts)
        .filter(|form| !form.is_empty())
        .map(|form| (form, Needs::EitherEnd));
    encoded.chain(plain).collect()
}

/// As HTML and XML writers escape it, and the JSON writers that guard against HTML.
fn html_escaped(text: &str) -> Vec<String> {
    let mut forms = Vec::new();
    if !text.contains(['&', '<', '>', '"', '\'', '=', '+', '`']) {
        return forms;
    }
    let least = text.replace('&', "&amp;").replace('<', "&lt;");
    for with_angles in [least.replace('>', "&gt;"), least] {
        for quote in ["\"", "&quot;", "&#34;"] {
            let with_quotes = with_angles.replace('"', quote);
            forms.extend(
                ["'", "&#39;", "&#039;", "&#x27;", "&apos;"]
                    .map(|single| with_quotes.replace('\'', single)),
            );
        }
    }
    forms.push(text.replace('&', "&amp;"));
    let with = |special: &str, escape: fn(u32) -> String, other: fn(&str) -> String| -> String {
        let one = |each: char| {
            if special.contains(each) { escape(each.into()) } else { other(&each.to_string()) }
        };
        text.chars().map(one).collect()
    };
    forms.push(with("&<>'\"`", |code| format!("&#x{code:X};"), str::to_owned));
    forms.push(with("&<>'\"", |code| format!("&#{code};"), str::to_owned));
    for special in HTML_SAFE_JSON {
        forms.push(with(special, |code| format!("\\u{code:04x}"), json_escaped));
        forms.push(with(special, |code| format!("\\u{code:04X}"), json_escaped));
    }
    forms
}

/// As JSON writers and `util.inspect` put it between quotes.
fn escaped(text: &str) -> [String; 6] {
    let json = json_escaped(text);
    let ascii = json
        .encode_utf16()
        .map(|unit| u8::try_from(unit).ok().filter(u8::is_ascii).ok_or(unit))
        .map(|unit| {
            unit.map_or_else(|unit| format!("\\u{unit:04x}"), |byte| char::from(byte).to_string())
        })
        .collect();
    let inspected: String = text
        .chars()
        .map(|character| match character {
            '\\' | '\n' | '\r' | '\t' | '\u{8}' | '\u{c}' => json_escaped(&character.to_string()),
            _ if character.is_control() => format!("\\x{:02X}", u32::from(character)),
            _ => character.to_string(),
        })
        .collect();
    [
        json_escaped(&json),
        json.replace('/', "\\/"),
        ascii,
        json,
        inspected.replace('\'', "\\'"),
        inspected,
    ]
}

fn json_escaped(text: &str) -> String {
    let quoted = quote(text);
    quoted[1..quoted.len() - 1].to_owned()
}

fn url_encoded(text: &str) -> impl Iterator<Item = String> {
    URL_ENCODERS.iter().flat_map(move |&(kept, space)| {
        [b"0123456789ABCDEF", b"0123456789abcdef"].map(|digits| {
            let mut encoded = String::new();
            for byte in text.bytes() {
                match byte {
                    b' ' => encoded.push_str(space),
                    _ if byte.is_ascii_alphanumeric() || kept.as_bytes().contains(&byte) => {
                        encoded.push(byte.into())
                    }
                    _ => encoded.extend(
                        [b'%', digits[usize::from(byte >> 4)], digits[usize::from(byte & 15)]]
                            .map(char::from),
                    ),
                }
            }
            encoded
        })
    })
}

/// At each of the three alignments: the characters that the secret alone decides, and those that
/// end an encoding.
fn base64(text: &[u8]) -> impl Iterator<Item = String> {
    (0..3_usize).flat_map(move |lead| {
        let encoded = STANDARD.encode([&[0; 2][..lead], text].concat());
        let (start, end) = ((lead * 4).div_ceil(3), (lead + text.len()) * 4 / 3);
        [&encoded[start..end], encoded[start..].trim_end_matches('='), &encoded[start..]]
            .into_iter()
            .flat_map(|form| [form.to_owned(), form.replace('+', "-").replace('/', "_")])
            .collect::<Vec<_>>()
    })
}

fn hex(text: &str) -> [String; 3] {
    let shown = &text.as_bytes()[..text.len().min(INSPECTED_BYTES)];
    [
        hex::encode(text),
        hex::encode_upper(text),
        shown.chunks(1).map(hex::encode).collect::<Vec<_>>().join(" "),
    ]
}
