//! Keeps secrets out of saved JSON, by writing a secret's name wherever that can rebuild the text.
//!
//! A seal is `\u{1}NAME FORM\u{1}`. JSON text never holds a raw control character, so data cannot
//! pass for one.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use regex::Regex;
use rusqlite::Transaction;
use stepwell_runner::{Backend, CancellationToken, Json, Rejection, Run, codes};

const EDGE: char = '\u{1}';

/// A shorter secret turns up in unrelated text, which would then change with it. It is sealed only
/// as a whole string.
const SHORTEST_PART: usize = 6;

/// A mask, which is also a reference.
pub(crate) static MASK: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{\{secret:([A-Za-z0-9_.-]+)\}\}").expect("a valid pattern"));

type Form = (&'static str, fn(&str) -> String);

/// How a secret may stand in JSON text. Saved state names these, so none may change.
const FORMS: &[Form] = &[
    ("plain", escaped),
    ("trimmed", |secret| escaped(secret.trim())),
    ("json", |secret| escaped(&escaped(secret))),
    ("url", url_component),
    ("hex", |secret| hex::encode(secret)),
    ("base64", |secret| STANDARD.encode(secret)),
    ("base64url", |secret| URL_SAFE_NO_PAD.encode(secret)),
    ("base64+0", |secret| within_base64(secret, 0)),
    ("base64+1", |secret| within_base64(secret, 1)),
    ("base64+2", |secret| within_base64(secret, 2)),
];

/// Each table's sealed columns, with the column that names a row's run or recording.
const SEALED_COLUMNS: [(&str, &str, &str); 5] = [
    ("phase_runs", "input", "run"),
    ("phase_keys", "key", "run"),
    ("phase_keys", "value", "run"),
    ("recordings", "input_real", "flow"),
    ("recorded_steps", "keys_real", "flow"),
];

/// JSON text, which may be sealed in part already, with a seal for each secret that `run` masks.
pub(crate) fn seal(json: &str, run: &Run) -> String {
    let masked = run.redact(json);
    let names: BTreeSet<_> = MASK.captures_iter(&masked).map(|mask| mask[1].to_owned()).collect();
    let mut seals = Vec::new();
    for name in names {
        // Data may hold a mask as plain text, which must not give `run` a secret.
        let Ok(secret) =
            run.runner().begin(CancellationToken::new()).secret(&name, Some(Backend::Sandbox))
        else {
            continue;
        };
        for (form, spell) in FORMS {
            let (text, seal) = (spell(secret.expose()), format!("{EDGE}{name} {form}{EDGE}"));
            match text.len() {
                0 => {}
                1..SHORTEST_PART => seals.push((format!("\"{text}\""), format!("\"{seal}\""))),
                _ => seals.push((text, seal)),
            }
        }
    }
    // One secret may be a part of another.
    seals.sort_by_key(|(text, _)| std::cmp::Reverse(text.len()));
    let mut sealed = json.to_owned();
    for (text, seal) in seals {
        let parts = sealed.split(EDGE).enumerate();
        let parts =
            parts.map(
                |(place, part)| {
                    if place % 2 == 0 { part.replace(&text, &seal) } else { part.to_owned() }
                },
            );
        sealed = parts.collect::<Vec<_>>().join(&EDGE.to_string());
    }
    sealed
}

/// Fills in each secret as it is now. From then on `run` masks it.
pub(crate) fn unseal(sealed: &str, run: &Run) -> Result<Json, Rejection> {
    let damaged = || Rejection::new(codes::STATE_UNUSABLE, "a saved value is damaged");
    let mut json = String::with_capacity(sealed.len());
    for (place, part) in sealed.split(EDGE).enumerate() {
        if place % 2 == 0 {
            json.push_str(part);
            continue;
        }
        let (name, form) = part.split_once(' ').ok_or_else(damaged)?;
        let (_, spell) = FORMS.iter().find(|(known, _)| *known == form).ok_or_else(damaged)?;
        let secret = run.secret(name, Some(Backend::Sandbox)).map_err(|mut missing| {
            missing.message.insert_str(0, "what was saved holds a secret by its name, and ");
            missing
        })?;
        json.push_str(&spell(secret.expose()));
    }
    serde_json::from_str(&json).map_err(|_| damaged())
}

/// Seals what was saved by a process that did not know its secrets: for one run or recording, or
/// else for all.
pub(crate) fn reseal(db: &Transaction<'_>, owner: Option<&str>, run: &Run) -> rusqlite::Result<()> {
    if run.scrubber().is_empty() {
        return Ok(());
    }
    for (table, column, owned_by) in SEALED_COLUMNS {
        let query = format!(
            "SELECT rowid, {column} FROM {table} WHERE {column} NOT NULL AND (?1 IS NULL OR {owned_by} = ?1)"
        );
        let mut changed = Vec::new();
        for row in db.prepare(&query)?.query_map([owner], |row| <(i64, String)>::try_from(row))? {
            let (id, saved) = row?;
            let sealed = seal(&saved, run);
            if sealed != saved {
                changed.push((sealed, id));
            }
        }
        for row in changed {
            db.execute(
                &format!("UPDATE OR REPLACE {table} SET {column} = ? WHERE rowid = ?"),
                row,
            )?;
        }
    }
    Ok(())
}

fn escaped(text: &str) -> String {
    let quoted = Json::from(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}

/// As `encodeURIComponent` writes it.
fn url_component(text: &str) -> String {
    let spell = |byte: u8| match byte.is_ascii_alphanumeric() || b"-_.!~*'()".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    text.bytes().map(spell).collect()
}

/// The characters that the secret alone decides in the base64 of a longer text, where `lead` bytes
/// of a group of three come before it.
fn within_base64(secret: &str, lead: usize) -> String {
    let encoded = STANDARD.encode([&[0; 2][..lead], secret.as_bytes()].concat());
    encoded
        .get((lead * 4).div_ceil(3)..(lead + secret.len()) * 4 / 3)
        .unwrap_or_default()
        .to_owned()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use stepwell_runner::{Policy, Runner};

    use super::*;

    fn run_with(secret: &str) -> Run {
        let runner = Runner::builder(std::env::temp_dir(), Policy::local())
            .secret("S", secret)
            .build()
            .unwrap();
        runner.begin(CancellationToken::new())
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 48,
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn any_text_comes_back_and_no_form_of_the_secret_is_saved(tail in "\\PC{0,12}", around in ".{0,12}") {
            let secret = format!("k3y-of-the-day\"{tail}");
            let run = run_with(&secret);
            let forms = [secret.clone(), url_component(&secret), STANDARD.encode(format!("{around}:{secret}"))];
            let value = Json::map([(&secret, Json::list(forms)), (&around, "{{secret:S}}\u{1}".into())]);
            let sealed = seal(value.as_json(), &run);
            prop_assert!(!sealed.contains("k3y-of"), "{}", sealed);
            prop_assert!((0..3).all(|lead| !sealed.contains(&within_base64(&secret, lead))));
            prop_assert_eq!(&seal(&sealed, &run), &sealed);
            prop_assert_eq!(unseal(&sealed, &run).unwrap().to_string(), value.to_string());
        }
    }

    #[test]
    fn a_secret_that_has_changed_is_filled_in_as_it_is_now() {
        let sealed = seal(r#"["abc","abcdef"]"#, &run_with("abc"));
        assert_eq!(unseal(&sealed, &run_with("xyz")).unwrap().as_json(), r#"["xyz","abcdef"]"#);
    }
}
