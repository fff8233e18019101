//! The condition of an `assert` or a `when`.

use std::sync::Arc;

use regex::Regex;
use stepwell_runner::yaml::Field;
use stepwell_runner::{Rejection, codes, echo};

use super::Parser;
use crate::model::{Condition, Test};
use crate::reference::{Source, Template, Text};

const KEYS: &[&str] = &["value", "equals", "contains", "matches", "exists"];

impl Parser {
    pub(super) fn condition(&mut self, body: &Field<'_>) -> Result<Condition, Rejection> {
        let keys = body.fields(KEYS)?;
        let subject = keys.require("value")?;
        let value = Template::read(&subject, Source::PUBLIC)?;
        if let Template::Fixed(fixed) = &value
            && let Some(text) = fixed.as_str().filter(|text| subject.as_string() == Some(text))
            && text.starts_with("{{")
            && text.ends_with("}}")
        {
            let message = format!("`{}` is not a reference, so the condition would never look at a value", echo(text));
            let rejection = Rejection::new(codes::REFERENCE_INVALID, message);
            return Err(subject.place(rejection.recovery("Name its source, as in {{output:order.id}}.")));
        }
        let mut tests = KEYS[1..].iter().filter_map(|&word| Some((word, keys.written(word)?)));
        let Some((word, operand)) = tests.next() else {
            let message = "a condition needs one of `equals`, `contains`, `matches` and `exists`";
            return Err(body.place(Rejection::new(codes::MISSING_FIELD, message).admitted(&KEYS[1..])));
        };
        if let Some((other, second)) = tests.next() {
            let message = format!("a condition has one test, and this has `{word}` and `{other}`");
            return Err(
                second.place_key(Rejection::new(codes::INVALID_VALUE, message).recovery("Use a step for each test."))
            );
        }
        let whole = if let Template::Text(text) = &value { text.whole() } else { None };
        let is_scalar = !operand.is_list() && !operand.is_map();
        // A variable, or text around a reference, is always text: `equals: 8080` would otherwise never hold.
        let always_text = matches!(value, Template::Text(_)) && whole.is_none_or(|whole| whole.source == Source::Env);
        let test = match word {
            "equals" if always_text && is_scalar => Test::Equals(Text::read(&operand, Source::PUBLIC)?.into()),
            "equals" => Test::Equals(Template::read(&operand, Source::PUBLIC)?),
            "contains" => {
                let typed = is_scalar.then(|| Text::read(&operand, Source::PUBLIC)).transpose()?;
                if operand.text().is_ok_and(str::is_empty) && operand.is_null() {
                    return Err(operand.must_be("the value to look for"));
                }
                Test::Contains(Template::read(&operand, Source::PUBLIC)?, typed)
            }
            "matches" => Test::Matches(self.pattern(&operand)?),
            _ if whole.is_none() => return Err(subject.must_be("exactly one reference when the test is `exists`")),
            _ => Test::Exists(operand.bool()?),
        };
        Ok(Condition { value, test })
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
