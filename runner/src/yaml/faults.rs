//! The ways in which text fails to be a YAML tree.

use super::read::MAX_DEPTH;
use super::tree::Position;
use crate::{Rejection, codes, echo};

impl Rejection {
    /// Gives the line and column, if there are any.
    #[must_use]
    pub fn at(self, position: Option<Position>) -> Self {
        match position {
            Some(Position { line, column }) => self.line(line).column(column),
            None => self,
        }
    }
}

pub(super) fn syntax(problem: &str, at: Position) -> Rejection {
    Rejection::new(codes::YAML_INVALID, format!("this is not valid YAML: {}", echo(problem)))
        .at(Some(at))
}

/// The parser names the rule that broke, which hides two causes that cannot be seen and one that is
/// easily missed.
pub(super) fn with_likely_cause(rejection: Rejection, text: &str, at: Position) -> Rejection {
    // A key that lost its space is noticed only on the line after.
    let nearby: Vec<_> = (1..)
        .zip(text.lines())
        .take(at.line as usize)
        .skip(at.line.saturating_sub(2) as usize)
        .collect();
    if let Some((number, _)) = nearby.iter().find(|(_, line)| line.contains('\u{a0}')) {
        return rejection
            .recovery(format!("Line {number} has a no-break space; replace it with a plain one."));
    }
    match nearby.last() {
        Some((_, line)) if line.trim_start_matches(' ').starts_with('\t') => {
            rejection.recovery("Indent with spaces, not tabs.")
        }
        Some((_, line)) if line.matches(": ").count() > 1 || line.contains("{{") => rejection
            .recovery(
                "Fix the YAML at the place given; text that holds `: ` or `{{` may need quotes.",
            ),
        _ => rejection,
    }
}

pub(super) fn second_document(at: Option<Position>) -> Rejection {
    Rejection::new(
        codes::YAML_INVALID,
        "a second YAML document starts here, and a file holds only one",
    )
    .recovery("Remove the `---` line above it, or move the second document to a file of its own.")
    .at(at)
}

pub(super) fn complex_key(at: Option<Position>) -> Rejection {
    Rejection::new(
        codes::YAML_INVALID,
        "a key must be text; without quotes, YAML reads `{{...}}` as a map in a map",
    )
    .recovery("Put a value that starts with `{{` in quotes.")
    .at(at)
}

pub(super) fn bad_merge(at: Option<Position>) -> Rejection {
    Rejection::new(codes::YAML_INVALID, "`<<` merges a map, or a list of maps").at(at)
}

pub(super) fn duplicate_key(key: &str, at: Option<Position>) -> Rejection {
    Rejection::new(codes::DUPLICATE_KEY, format!("the key `{}` is given twice", echo(key)))
        .given(key)
        .at(at)
}

pub(super) fn too_large(unit: &str, max: usize, at: Option<Position>) -> Rejection {
    Rejection::new(codes::YAML_TOO_LARGE, format!("the file holds more than {max} {unit}"))
        .max(max as u64)
        .at(at)
}

pub(super) fn too_deep(at: Position) -> Rejection {
    Rejection::new(
        codes::YAML_TOO_DEEP,
        format!("lists and maps are nested more than {MAX_DEPTH} deep"),
    )
    .max(MAX_DEPTH as u64)
    .at(Some(at))
}
