//! The forms in which a secret is likely to be printed.

use std::collections::BTreeSet;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;

/// A shorter encoding would turn up in unrelated text.
const MIN_ENCODED: usize = 6;
/// A shorter line or JSON value is more likely punctuation or a common word than a secret.
const MIN_PART: usize = 8;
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

/// Every text that stands for `secret`.
pub(super) fn of(secret: &str) -> BTreeSet<String> {
    let mut forms = BTreeSet::new();
    let mut wholes = BTreeSet::from([secret.trim().to_owned()]);
    if let Ok(document @ (Value::Object(_) | Value::Array(_))) = serde_json::from_str(secret) {
        collect_long_values(&document, &mut wholes);
    }
    // The line break that ends a secret is left in the log, so plain text is matched without it.
    forms.extend(wholes.iter().cloned());
    wholes.insert(secret.to_owned());
    for whole in wholes.iter().filter(|whole| !whole.trim().is_empty()) {
        let encoded = escaped(whole).into_iter().chain(url_encoded(whole)).chain(base64(whole)).chain(hex(whole));
        forms.extend(encoded.filter(|form| form.len() >= MIN_ENCODED && form != whole));
        for line in whole.split(['\n', '\r']).map(str::trim).filter(|line| is_long(line)) {
            forms.insert(line.to_owned());
            forms.extend(escaped(line));
        }
    }
    forms.remove("");
    forms
}

fn is_long(part: &str) -> bool {
    part.len() >= MIN_PART && part.contains(char::is_alphanumeric)
}

fn collect_long_values(value: &Value, found: &mut BTreeSet<String>) {
    match value {
        Value::String(text) => found.extend(Some(text.trim().to_owned()).filter(|text| is_long(text))),
        Value::Number(number) => found.extend(Some(number.to_string()).filter(|text| is_long(text))),
        Value::Array(items) => items.iter().for_each(|item| collect_long_values(item, found)),
        Value::Object(entries) => entries.values().for_each(|item| collect_long_values(item, found)),
        Value::Null | Value::Bool(_) => {}
    }
}

/// As JSON writers and `util.inspect` put it between quotes.
fn escaped(text: &str) -> [String; 6] {
    let json = json_escaped(text);
    let ascii = json
        .encode_utf16()
        .map(|unit| u8::try_from(unit).ok().filter(u8::is_ascii).ok_or(unit))
        .map(|unit| unit.map_or_else(|unit| format!("\\u{unit:04x}"), |byte| char::from(byte).to_string()))
        .collect();
    let inspected: String = text
        .chars()
        .map(|character| match character {
            '\\' | '\n' | '\r' | '\t' | '\u{8}' | '\u{c}' => json_escaped(&character.to_string()),
            _ if character.is_control() => format!("\\x{:02X}", u32::from(character)),
            _ => character.to_string(),
        })
        .collect();
    [json_escaped(&json), json.replace('/', "\\/"), ascii, json, inspected.replace('\'', "\\'"), inspected]
}

fn json_escaped(text: &str) -> String {
    let quoted = Value::from(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}

fn url_encoded(text: &str) -> impl Iterator<Item = String> {
    URL_ENCODERS.iter().flat_map(move |&(kept, space)| {
        [b"0123456789ABCDEF", b"0123456789abcdef"].map(|digits| {
            let mut encoded = String::new();
            for byte in text.bytes() {
                match byte {
                    b' ' => encoded.push_str(space),
                    _ if byte.is_ascii_alphanumeric() || kept.as_bytes().contains(&byte) => encoded.push(byte.into()),
                    _ => encoded
                        .extend([b'%', digits[usize::from(byte >> 4)], digits[usize::from(byte & 15)]].map(char::from)),
                }
            }
            encoded
        })
    })
}

/// At each of the three alignments: the characters that the secret alone decides, and those that end an encoding.
fn base64(text: &str) -> impl Iterator<Item = String> {
    (0..3_usize).flat_map(move |lead| {
        let encoded = STANDARD.encode([&[0; 2][..lead], text.as_bytes()].concat());
        let (start, end) = ((lead * 4).div_ceil(3), (lead + text.len()) * 4 / 3);
        [&encoded[start..end], encoded[start..].trim_end_matches('='), &encoded[start..]]
            .into_iter()
            .flat_map(|form| [form.to_owned(), form.replace('+', "-").replace('/', "_")])
            .collect::<Vec<_>>()
    })
}

fn hex(text: &str) -> [String; 3] {
    let shown = &text.as_bytes()[..text.len().min(INSPECTED_BYTES)];
    [hex::encode(text), hex::encode_upper(text), shown.chunks(1).map(hex::encode).collect::<Vec<_>>().join(" ")]
}
