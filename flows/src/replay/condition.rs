//! Judges the condition of an `assert` or a `when`.

use std::cmp::Ordering;

use stepwell_runner::{Failure, Json, Rejection, Scrubber, Shape, codes};

use super::difference::{Difference, MAX_SHOWN, shown};
use super::replayer::shorten;
use crate::model::{Condition, Test};
use crate::reference::{Scope, Source, Template, Text};

pub(super) struct Judge<'a> {
    pub scope: Scope<'a>,
    pub scrubber: Scrubber,
    /// Whether the item is a row of a CSV file.
    pub item_is_text: bool,
}

/// Why a condition does not hold. It is masked.
pub(super) struct Mismatch {
    pub reason: String,
    pub failure: Failure,
    /// Whether the test does not apply to the value at all. That fails a `when` too, with or
    /// without `not`.
    pub is_incomparable: bool,
}

impl Mismatch {
    /// `place` is empty, or says where within the value.
    fn new(wanted: &str, place: &str, actual: Option<Json>) -> Self {
        let found = actual
            .as_ref()
            .map_or_else(|| "there is none".to_owned(), |value| format!("it is {}", shown(value)));
        let mut failure =
            Failure::new(codes::ASSERTION_FAILED).constraint(format!("{wanted}{place}"));
        if let Some(actual) = actual {
            failure = failure.given(actual);
        }
        Self {
            reason: format!("expected {wanted}{place}, but {found}"),
            failure,
            is_incomparable: false,
        }
    }
}

impl<'a> Judge<'a> {
    pub fn judge(&self, condition: &'a Condition) -> Result<Option<Mismatch>, Rejection> {
        let Condition { value, test, is_negated } = condition;
        let actual = match (test, self.scope.value(value)) {
            (Test::Exists(wanted), found) => {
                let (wanted, found) =
                    (wanted != is_negated, found.ok().map(|found| self.scrubber.json(&found)));
                let words = if wanted { "a value" } else { "no value" };
                return Ok((found.is_some() != wanted).then(|| Mismatch::new(words, "", found)));
            }
            (_, found) => found.map_err(|unresolved| unresolved.explain(&self.scrubber))?,
        };
        let (holds, wanted) = match test {
            Test::Equals(operand, typed) => {
                let wanted = self.wanted_equal(&actual, value, operand, typed.as_ref())?;
                if (actual == wanted) != *is_negated {
                    return Ok(None);
                }
                if !is_negated {
                    let Difference { place, wanted, actual } =
                        Difference::between(&wanted, &actual, &self.scrubber);
                    return Ok(Some(Mismatch::new(&wanted, &place, actual)));
                }
                (true, self.shown(&wanted))
            }
            Test::Contains(operand, typed) => {
                let (part, typed) =
                    (self.value(operand)?, typed.as_ref().map(|text| self.text(text)).transpose()?);
                let holds = contains(&actual, &part, typed.as_deref())
                    || (self.is_cell(operand)
                        && as_scalar(&part).is_some_and(|part| contains(&actual, &part, None)));
                (holds, format!("text, a list or a map that contains {}", self.shown(&part)))
            }
            Test::Matches(pattern) => {
                let shown = shorten(self.scrubber.text(pattern.as_str()).into_owned(), MAX_SHOWN);
                (pattern.is_match(&actual.to_text()), format!("a match for /{shown}/"))
            }
            Test::GreaterThan(operand) | Test::LessThan(operand) => {
                let bound = self.value(operand)?;
                let (order, words) = match test {
                    Test::GreaterThan(_) => (Ordering::Greater, "greater"),
                    _ => (Ordering::Less, "less"),
                };
                let Some(found) =
                    self.number(&actual, value).compare_numbers(&self.number(&bound, operand))
                else {
                    let wanted = format!(
                        "two numbers, to tell whether the value is {words} than {}",
                        self.shown(&bound)
                    );
                    let mismatch = Mismatch::new(&wanted, "", Some(self.scrubber.json(&actual)));
                    return Ok(Some(Mismatch { is_incomparable: true, ..mismatch }));
                };
                (found == order, format!("a number {words} than {}", self.shown(&bound)))
            }
            Test::Exists(_) => unreachable!("it was judged above"),
        };
        if holds != *is_negated {
            return Ok(None);
        }
        let wanted = if *is_negated { format!("anything but {wanted}") } else { wanted };
        Ok(Some(Mismatch::new(&wanted, "", Some(self.scrubber.json(&actual)))))
    }

    /// A CSV cell has no type, so it is compared with a scalar as that is written.
    fn wanted_equal(
        &self,
        actual: &Json,
        subject: &Template,
        operand: &'a Template,
        typed: Option<&'a Text>,
    ) -> Result<Json, Rejection> {
        let wanted = self.value(operand)?;
        Ok(match typed {
            Some(typed) if self.is_cell(subject) => match typed {
                Text::Parts(_) if as_scalar(actual).is_some_and(|cell| cell == wanted) => {
                    actual.clone()
                }
                _ => self.text(typed)?.into(),
            },
            _ if self.is_cell(operand) && actual.as_str().is_none() => {
                as_scalar(&wanted).unwrap_or(wanted)
            }
            _ => wanted,
        })
    }

    /// The value, read as a number if it comes from where all is text.
    fn number(&self, value: &Json, template: &Template) -> Json {
        let is_untyped = self.is_cell(template)
            || matches!(template, Template::Text(text) if text.whole().is_none_or(|whole| whole.source == Source::Env));
        as_scalar(value).filter(|_| is_untyped).unwrap_or_else(|| value.clone())
    }

    fn is_cell(&self, template: &Template) -> bool {
        let Template::Text(text) = template else { return false };
        self.item_is_text
            && text
                .whole()
                .is_some_and(|whole| whole.source == Source::Item && !whole.path.is_empty())
    }

    fn value(&self, template: &'a Template) -> Result<Json, Rejection> {
        self.scope.value(template).map_err(|unresolved| unresolved.explain(&self.scrubber))
    }

    fn text(&self, text: &'a Text) -> Result<String, Rejection> {
        self.scope
            .text(text)
            .map(Into::into)
            .map_err(|unresolved| unresolved.explain(&self.scrubber))
    }

    fn shown(&self, value: &Json) -> String {
        shown(&self.scrubber.json(value))
    }
}

/// The number, boolean or null that text spells. Spreadsheets write `TRUE`.
fn as_scalar(text: &Json) -> Option<Json> {
    let parsed = Json::parse(&text.as_str()?.to_ascii_lowercase()).ok()?;
    matches!(parsed.shape(), Shape::Number | Shape::Bool(_) | Shape::Null).then_some(parsed)
}

fn contains(whole: &Json, part: &Json, part_as_text: Option<&str>) -> bool {
    match (whole.shape(), part.as_map()) {
        (Shape::Text(text), _) => part_as_text.is_some_and(|part| text.contains(part)),
        (Shape::List(items), _) => items.contains(part),
        (Shape::Map(map), Some(part)) => {
            part.iter().all(|(key, wanted)| map.get(key) == Some(wanted))
        }
        (Shape::Map(map), None) => part_as_text.is_some_and(|key| map.contains_key(key)),
        _ => false,
    }
}
