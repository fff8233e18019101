//! Language tags.

use icu::locale::{Locale, LocaleCanonicalizer, LocaleExpander};
use serde::Deserialize;

use crate::sandbox::calls::{Fault, NoArgs, OpResult, Step, wire_words};

const MAX_TAG: usize = 256;

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Transform {
    Canonicalize,
    Maximize,
    Minimize,
}
wire_words!(Transform);

pub(super) fn parse(tag: &str) -> OpResult<Locale> {
    let parsed = (tag.len() <= MAX_TAG).then(|| Locale::try_from_str(tag).ok()).flatten();
    parsed.ok_or_else(|| Fault::range_error("", "Incorrect locale information provided"))
}

pub(super) fn transform(_: &Step, (tag, transform): (String, Transform)) -> OpResult<String> {
    let mut locale = parse(&tag)?;
    match transform {
        Transform::Canonicalize => LocaleCanonicalizer::new_extended().canonicalize(&mut locale),
        Transform::Maximize => LocaleExpander::new_extended().maximize(&mut locale.id),
        Transform::Minimize => LocaleExpander::new_extended().minimize(&mut locale.id),
    };
    Ok(locale.to_string())
}

/// As for a Node child, each variable is the step's, else the host's. They are looked at in the
/// order that ICU4C uses.
pub(super) fn default(step: &Step, _: NoArgs) -> OpResult<String> {
    let variable = |wanted: &str| {
        step.variable(wanted).map(str::to_owned).or_else(|| std::env::var(wanted).ok())
    };
    let posix =
        ["LC_ALL", "LC_MESSAGES", "LANG"].into_iter().find_map(variable).unwrap_or_default();
    let tag = posix.split(['.', '@']).next().unwrap_or_default().replace('_', "-");
    Ok(parse(&tag).map_or_else(|_| "en-US".to_owned(), |locale| locale.to_string()))
}
