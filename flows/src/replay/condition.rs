//! Judges the condition of an `assert` or a `when`.

use stepwell_runner::{Failure, Json, Rejection, Scrubber, Shape, codes};

use super::replayer::shorten;
use crate::model::{Condition, Test};
use crate::reference::{Scope, Template};

const MAX_SHOWN: usize = 400;

/// What was found, if the condition does not hold. Its values are masked.
pub(super) struct Mismatch {
    actual: Option<Json>,
    wanted: String,
}

impl Mismatch {
    pub fn reason(&self) -> String {
        let found =
            self.actual.as_ref().map_or_else(|| "there is none".to_owned(), |value| format!("it is {}", shown(value)));
        format!("expected {}, but {found}", self.wanted)
    }

    pub fn failure(self) -> Failure {
        self.actual.into_iter().fold(Failure::new(codes::ASSERTION_FAILED).constraint(self.wanted), Failure::given)
    }
}

pub(super) fn judge<'a>(
    condition: &'a Condition,
    scope: &Scope<'a>,
    scrubber: &Scrubber,
) -> Result<Option<Mismatch>, Rejection> {
    let resolve = |template: &'a Template| scope.value(template).map_err(|unresolved| unresolved.explain(scrubber));
    let masked = |value: &Json| scrubber.json(value);
    let (actual, wanted) = match &condition.test {
        Test::Exists(wanted) => {
            let found = scope.value(&condition.value).ok();
            let words = if *wanted { "a value" } else { "no value" };
            let mismatch = || Mismatch { actual: found.as_ref().map(masked), wanted: words.to_owned() };
            return Ok((found.is_some() != *wanted).then(mismatch));
        }
        Test::Equals(wanted) => {
            let (actual, wanted) = (resolve(&condition.value)?, resolve(wanted)?);
            if actual == wanted {
                return Ok(None);
            }
            (actual, shown(&scrubber.json(&wanted)))
        }
        Test::Contains(wanted, typed) => {
            let (actual, wanted) = (resolve(&condition.value)?, resolve(wanted)?);
            let typed = typed.as_ref().map(|text| scope.text(text)).transpose().map_err(|no| no.explain(scrubber))?;
            if contains(&actual, &wanted, typed.as_deref()) {
                return Ok(None);
            }
            (actual, format!("text, a list or a map that contains {}", shown(&scrubber.json(&wanted))))
        }
        Test::Matches(pattern) => {
            let actual = resolve(&condition.value)?;
            if pattern.is_match(&actual.to_text()) {
                return Ok(None);
            }
            (actual, format!("a match for /{}/", shorten(scrubber.text(pattern.as_str()).into_owned(), MAX_SHOWN)))
        }
    };
    Ok(Some(Mismatch { actual: Some(masked(&actual)), wanted }))
}

fn shown(value: &Json) -> String {
    shorten(value.to_string(), MAX_SHOWN)
}

fn contains(whole: &Json, part: &Json, part_as_text: Option<&str>) -> bool {
    match (whole.shape(), part.as_map()) {
        (Shape::Text(text), _) => part_as_text.is_some_and(|part| text.contains(part)),
        (Shape::List(items), _) => items.contains(part),
        (Shape::Map(map), Some(part)) => part.iter().all(|(key, wanted)| map.get(key) == Some(wanted)),
        (Shape::Map(map), None) => part_as_text.is_some_and(|key| map.contains_key(key)),
        _ => false,
    }
}
