//! Text for a terminal: other people's made harmless, and the styles and units of our own.

use std::borrow::Cow;
use std::path::Path;

use anstyle::{AnsiColor, Style};
use stepwell_runner::steers;

pub const GOOD: Style = AnsiColor::Green.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();
pub const NOTICE: Style = AnsiColor::Yellow.on_default();
pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();

/// Text with every character that steers a terminal written as an escape. Line breaks and tabs
/// stay.
pub fn safe(text: &str) -> Cow<'_, str> {
    escape(text, steers, |shown, character| shown.extend(character.escape_default()))
}

/// As [`safe`], for text that must stay on one line.
pub fn safe_line(text: &str) -> Cow<'_, str> {
    escape(
        text,
        |character| steers(character) || character == '\n',
        |shown, c| shown.extend(c.escape_default()),
    )
}

/// The same JSON, with the steering characters that JSON lets stand written as `\u` escapes.
pub fn safe_json(json: String) -> String {
    match escape(&json, steers, |shown, character| {
        shown.push_str(&format!("\\u{:04x}", u32::from(character)))
    }) {
        Cow::Owned(escaped) => escaped,
        Cow::Borrowed(_) => json,
    }
}

fn escape(
    text: &str,
    needs: impl Fn(char) -> bool,
    write: impl Fn(&mut String, char),
) -> Cow<'_, str> {
    if !text.contains(&needs) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if needs(character) { write(&mut shown, character) } else { shown.push(character) }
    }
    shown.into()
}

/// Appends each line of other people's text, made [`safe`], after a margin.
pub fn push_lines(page: &mut String, margin: &str, text: &str) {
    for line in text.lines() {
        page.extend([margin, &safe(line), "\n"]);
    }
}

/// Milliseconds to about three figures, in a unit that suits.
pub fn duration(ms: f64) -> String {
    match ms {
        ..1.0 => format!("{ms:.2} ms"),
        ..100.0 => format!("{ms:.1} ms"),
        ..1000.0 => format!("{ms:.0} ms"),
        _ => format!("{:.2} s", ms / 1000.0),
    }
}

/// `1 step`, `2 steps`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A path as a person would type it here.
pub fn path(path: &Path) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    path.strip_prefix(here).unwrap_or(path).display().to_string()
}
