//! The condition of an `assert` or a `when`.

use std::sync::Arc;

use regex::Regex;
use stepwell_runner::yaml::{Field, Fields};
use stepwell_runner::{Rejection, codes, echo};

use super::step::Parser;
use crate::model::{Condition, Test};
use crate::reference::{Source, Template, Text};

const KEYS: &[&str] =
    &["value", "equals", "contains", "matches", "exists", "greaterThan", "lessThan", "not"];

impl Parser {
    pub(super) fn condition(&mut self, body: &Field<'_>) -> Result<Condition, Rejection> {
        let keys = body.fields(KEYS)?;
        let (word, operand) = the_test(body, &keys, &KEYS[1..])?;
        if word != "not" {
            return self.test(&keys.require("value")?, word, &operand);
        }
        if !operand.is_map() {
            return Err(operand.must_be("a test, such as `{ equals: 1 }`"));
        }
        let negatable = &KEYS[..KEYS.len() - 1];
        // `value` stands beside `not` or within it.
        let inner = operand.fields(if keys.written("value").is_some() {
            &negatable[1..]
        } else {
            negatable
        })?;
        let subject = keys.written("value").map_or_else(|| inner.require("value"), Ok)?;
        let (word, negated) = the_test(&operand, &inner, &negatable[1..])?;
        Ok(Condition { is_negated: true, ..self.test(&subject, word, &negated)? })
    }

    fn test(
        &mut self,
        subject: &Field<'_>,
        word: &str,
        operand: &Field<'_>,
    ) -> Result<Condition, Rejection> {
        let value = Template::read(subject, Source::PUBLIC)?;
        if let Template::Fixed(fixed) = &value
            && let Some(text) = fixed.as_str().filter(|text| subject.as_string() == Some(text))
            && text.starts_with("{{")
            && text.ends_with("}}")
        {
            let message = format!(
                "`{}` is not a reference, so the condition would never look at a value",
                echo(text)
            );
            let rejection = Rejection::new(codes::REFERENCE_INVALID, message);
            return Err(
                subject.place(rejection.recovery("Name its source, as in {{output:order.id}}."))
            );
        }
        let whole = if let Template::Text(text) = &value { text.whole() } else { None };
        let is_scalar = !operand.is_list() && !operand.is_map();
        // A variable, or text around a reference, is always text: `equals: 8080` would otherwise
        // never hold.
        let always_text = matches!(value, Template::Text(_))
            && whole.is_none_or(|whole| whole.source == Source::Env);
        let typed = || is_scalar.then(|| Text::read(operand, Source::PUBLIC)).transpose();
        let test = match word {
            "equals" if always_text && is_scalar => {
                Test::Equals(Text::read(operand, Source::PUBLIC)?.into(), None)
            }
            "equals" => Test::Equals(Template::read(operand, Source::PUBLIC)?, typed()?),
            "contains" if operand.text().is_ok_and(str::is_empty) && operand.is_null() => {
                return Err(operand.must_be("the value to look for"));
            }
            "contains" => Test::Contains(Template::read(operand, Source::PUBLIC)?, typed()?),
            "matches" => Test::Matches(self.pattern(operand)?),
            "greaterThan" => Test::GreaterThan(bound(operand)?),
            "lessThan" => Test::LessThan(bound(operand)?),
            _ if whole.is_none() => {
                return Err(subject.must_be("exactly one reference when the test is `exists`"));
            }
            _ => Test::Exists(operand.bool()?),
        };
        Ok(Condition { value, test, is_negated: false })
    }

    fn pattern(&mut self, field: &Field<'_>) -> Result<Arc<Regex>, Rejection> {
        let text = field.text()?;
        if text.is_empty() {
            return Err(field.must_be("a regular expression"));
        }
        if let Some(known) = self.patterns.get(text) {
            return Ok(known.clone());
        }
        let pattern = Arc::new(Regex::new(text).map_err(|error| {
            // The error draws the pattern over several lines, and names the problem in the last.
            let error = error.to_string();
            let problem = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
            let message = format!("`{}` is not a usable pattern: {}", echo(text), echo(problem));
            field.place(Rejection::new(codes::PATTERN_INVALID, message).given(text))
        })?);
        self.patterns.insert(text.to_owned(), pattern.clone());
        Ok(pattern)
    }
}

/// The one of `words` that a condition has, with its operand.
fn the_test<'a>(
    body: &Field<'_>,
    keys: &Fields<'a>,
    words: &[&'static str],
) -> Result<(&'static str, Field<'a>), Rejection> {
    let mut tests = words.iter().filter_map(|&word| Some((word, keys.written(word)?)));
    let Some((word, operand)) = tests.next() else {
        let rejection =
            Rejection::new(codes::MISSING_FIELD, "a condition needs a test, such as `equals`");
        return Err(body.place(
            rejection.admitted(words).recovery(format!("Add one of `{}`.", words.join("`, `"))),
        ));
    };
    if let Some((other, second)) = tests.next() {
        let message = format!("a condition has one test, and this has `{word}` and `{other}`");
        let recovery =
            if other == "not" { "Put the test within `not`." } else { "Use a step for each test." };
        return Err(
            second.place_key(Rejection::new(codes::INVALID_VALUE, message).recovery(recovery))
        );
    }
    Ok((word, operand))
}

fn bound(operand: &Field<'_>) -> Result<Template, Rejection> {
    match Template::read(operand, Source::PUBLIC)? {
        Template::Fixed(number) if number.as_f64().is_some() => Ok(Template::Fixed(number)),
        reference @ Template::Text(_) => Ok(reference),
        _ => Err(operand.must_be("a number, or a reference to one")),
    }
}
