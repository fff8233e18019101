//! A fault in a source file, and places in source text.

use oxc::diagnostics::OxcDiagnostic;
use serde::{Deserialize, Serialize};

/// Why a file could not be turned into JavaScript. The script sees it as a `SyntaxError`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct SourceError {
    pub message: String,
    /// Counted from 1.
    pub line: u32,
    /// Counted from 1, in UTF-16 units, as in a stack trace.
    pub column: u32,
}

impl SourceError {
    /// A fault of the file as a whole.
    pub fn of_file(message: impl Into<String>) -> Self {
        Self { message: message.into(), line: 1, column: 1 }
    }

    pub(super) fn at(message: impl Into<String>, source: &str, offset: u32) -> Self {
        let place = Place::of(source, offset);
        Self { message: message.into(), line: place.line + 1, column: place.column + 1 }
    }

    pub(super) fn from_diagnostic(diagnostic: &OxcDiagnostic, source: &str) -> Self {
        // With two labels and no primary one, the earlier only gives context, as in a
        // redeclaration.
        let label = diagnostic.labels.iter().max_by_key(|label| (label.primary(), label.offset()));
        Self::at(diagnostic.message.to_string(), source, label.map_or(0, |label| label.offset()))
    }
}

/// A line and a UTF-16 column, both counted from 0, as source maps count them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Place {
    pub line: u32,
    pub column: u32,
}

impl Place {
    pub fn of(source: &str, offset: u32) -> Self {
        let mut place = Self::default();
        for character in source.get(..offset as usize).unwrap_or(source).chars() {
            place.pass(character);
        }
        place
    }

    pub fn pass(&mut self, character: char) {
        match character {
            '\n' | '\u{2028}' | '\u{2029}' => *self = Self { line: self.line + 1, column: 0 },
            _ => self.column += character.len_utf16() as u32,
        }
    }
}
