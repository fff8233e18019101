//! Judges the condition of an `assert` or a `when`.

use serde_json::{Number, Value};
use stepwell_runner::{Failure, Rejection, Scrubber, codes};

use super::replayer::shorten;
use crate::model::{Condition, Test};
use crate::reference::{Scope, Template, plain_text};

const MAX_SHOWN: usize = 400;

/// What was found, if the condition does not hold. Its values are masked.
pub(super) struct Mismatch {
    actual: Option<Value>,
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
    let masked = |value: &Value| scrubber.json(value).into_owned();
    let (actual, wanted) = match &condition.test {
        Test::Exists(wanted) => {
            let found = scope.value(&condition.value).ok();
            let words = if *wanted { "a value" } else { "no value" };
            let mismatch = || Mismatch { actual: found.as_deref().map(masked), wanted: words.to_owned() };
            return Ok((found.is_some() != *wanted).then(mismatch));
        }
        Test::Equals(wanted) => {
            let (actual, wanted) = (resolve(&condition.value)?, resolve(wanted)?);
            if same(&actual, &wanted) {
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
            if pattern.is_match(&plain_text(&actual)) {
                return Ok(None);
            }
            (actual, format!("a match for /{}/", shorten(scrubber.text(pattern.as_str()).into_owned(), MAX_SHOWN)))
        }
    };
    Ok(Some(Mismatch { actual: Some(masked(&actual)), wanted }))
}

fn shown(value: &Value) -> String {
    shorten(value.to_string(), MAX_SHOWN)
}

fn contains(whole: &Value, part: &Value, part_as_text: Option<&str>) -> bool {
    match (whole, part) {
        (Value::String(text), _) => part_as_text.is_some_and(|part| text.contains(part)),
        (Value::Array(items), _) => items.iter().any(|item| same(item, part)),
        (Value::Object(map), Value::Object(part)) => {
            part.iter().all(|(key, wanted)| map.get(key).is_some_and(|value| same(value, wanted)))
        }
        (Value::Object(map), _) => part_as_text.is_some_and(|key| map.contains_key(key)),
        _ => false,
    }
}

/// JSON equality in which `3` is `3.0`, as it is to a script, and the order of keys does not count.
fn same(left: &Value, right: &Value) -> bool {
    match (left, right) {
        (Value::Number(left), Value::Number(right)) => same_number(left, right),
        (Value::Array(left), Value::Array(right)) => {
            left.len() == right.len() && left.iter().zip(right).all(|(left, right)| same(left, right))
        }
        (Value::Object(left), Value::Object(right)) => {
            left.len() == right.len()
                && left.iter().all(|(key, left)| right.get(key).is_some_and(|right| same(left, right)))
        }
        _ => left == right,
    }
}

fn same_number(left: &Number, right: &Number) -> bool {
    if left.is_f64() || right.is_f64() { left.as_f64() == right.as_f64() } else { left == right }
}
