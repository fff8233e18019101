//! The machine-readable part of a rejection or a failure.

use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Json;

const MAX_ECHO: usize = 120;
pub(crate) const MAX_LONG_ECHO: usize = 400;
const MAX_ADMITTED: usize = 32;

/// What was wrong, and where. Text in it is short printable ASCII.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Detail {
    /// The path of the field at fault, such as `steps[0].script.timeout`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
    /// What the value must be.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub constraint: Option<String>,
    /// The values that would do.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub admitted: Vec<String>,
    /// How many more admitted values there are than are listed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub admitted_omitted: Option<usize>,
    /// The admitted value that was probably meant.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub suggestion: Option<String>,
    /// The limit that was passed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max: Option<u64>,
    /// The value at fault.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub given: Option<Json>,
    /// The line that would grant a denied access.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub allow: Option<String>,
    /// The file at fault.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// Counted from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    /// Counted from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub column: Option<u32>,
    /// `file` as it really is, for showing the line at fault. It is never serialised.
    #[serde(skip)]
    pub path: Option<std::path::PathBuf>,
}

impl Detail {
    pub(crate) fn set_admitted<T: AsRef<str>>(&mut self, values: impl IntoIterator<Item = T>) {
        let mut values = values.into_iter();
        self.admitted =
            values.by_ref().take(MAX_ADMITTED).map(|value| echo(value.as_ref())).collect();
        self.admitted_omitted = Some(values.count()).filter(|&more| more > 0);
    }

    pub(crate) fn set_given(&mut self, value: Json) {
        let is_short_scalar =
            !value.is_list() && !value.is_map() && value.as_json().len() <= MAX_ECHO;
        self.given = Some(match value.as_str() {
            Some(text) => echo(text).into(),
            None if is_short_scalar => value,
            None => echo(value.as_json()).into(),
        });
    }

    pub(crate) fn set_file(&mut self, path: &Path) {
        self.file = Some(echo_long(&path.to_string_lossy()));
        self.path = Some(path.to_owned());
    }
}

/// A caller's text as short printable ASCII, fit to put in a message. Other characters become
/// `\u{...}`.
///
/// It cuts and escapes, so redact the text first if it may hold a secret.
pub fn echo(text: &str) -> String {
    echo_within(text, MAX_ECHO)
}

pub(crate) fn echo_long(text: &str) -> String {
    echo_within(text, MAX_LONG_ECHO)
}

fn echo_within(text: &str, max: usize) -> String {
    let mut shown = String::new();
    for character in text.chars() {
        if shown.len() >= max {
            return shown + "...";
        }
        match character {
            ' '..='~' => shown.push(character),
            _ => shown.extend(character.escape_default()),
        }
    }
    shown
}

/// Whether a character steers a terminal, reorders a line or cannot stand in XML. Line breaks and
/// tabs do not.
#[inline]
pub fn steers(character: char) -> bool {
    if matches!(character, ' '..='~') {
        return false;
    }
    let reorders = matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    reorders
        || matches!(character, '\u{fffe}' | '\u{ffff}')
        || (character.is_control() && !matches!(character, '\n' | '\t'))
}

/// Text with every character that [`steers`] escaped.
pub fn defuse(text: impl Into<String>) -> String {
    let text = text.into();
    if !text.contains(steers) {
        return text;
    }
    text.chars()
        .map(|c| if steers(c) { c.escape_default().to_string() } else { c.to_string() })
        .collect()
}

/// The candidate that `given` is probably a misspelling of.
pub fn did_you_mean<T: AsRef<str>>(
    given: &str,
    candidates: impl IntoIterator<Item = T>,
) -> Option<T> {
    if given.len() > MAX_ECHO {
        return None;
    }
    let given = given.to_lowercase();
    let near = (given.chars().count() / 3).max(1);
    candidates
        .into_iter()
        .filter(|candidate| candidate.as_ref().len() <= MAX_ECHO)
        .map(|candidate| {
            (strsim::osa_distance(&given, &candidate.as_ref().to_lowercase()), candidate)
        })
        .filter(|(distance, _)| *distance <= near)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, candidate)| candidate)
}
