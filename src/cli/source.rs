//! The source line at which something went wrong.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::ops::Range;
use std::path::Path;
use std::sync::OnceLock;

use annotate_snippets::{AnnotationKind, Element, Origin, Snippet};
use stepwell_runner::{CancellationToken, Detail, Runner};

use super::text;

const MAX_READ: u64 = 64 << 20;

static MASKS: OnceLock<Runner> = OnceLock::new();

/// From now on, quoted lines hide the secrets that this runner's reports hide.
pub fn mask_as(runner: &Runner) {
    let _ = MASKS.set(runner.clone());
}

pub fn is_script(path: &Path) -> bool {
    has_extension(path, &["js", "mjs", "cjs", "ts", "mts", "cts"])
}

/// Whether a path is named as a script, a flow or a policy is.
pub fn is_source(path: &Path) -> bool {
    is_script(path) || has_extension(path, &["yaml", "yml"])
}

fn has_extension(path: &Path, known: &[&str]) -> bool {
    path.extension()
        .is_some_and(|extension| known.iter().any(|known| extension.eq_ignore_ascii_case(known)))
}

/// A file as a person would type it, with any secret in its name masked.
pub fn name(path: &Path) -> String {
    let typed = text::path(path);
    mask(&typed).unwrap_or(typed)
}

/// The place that `detail` names, with its line of source where that can be shown.
pub fn place(detail: &Detail) -> Option<Element<'static>> {
    let file = match &detail.path {
        Some(path) => text::safe_line(&name(path)).into_owned(),
        None => detail.file.clone()?,
    };
    let (number, column) = (detail.line? as usize, detail.column.map(|column| column as usize));
    let line = detail.path.as_deref().and_then(|path| read_line(path, number));
    let Some((masked, line)) = line.and_then(|line| Some((mask(&line)?, line))) else {
        let origin = Origin::path(file).line(number);
        return Some(column.into_iter().fold(origin, Origin::char_column).into());
    };
    let shown = text::safe(&masked).into_owned();
    // A mask or an escape moves what follows it, so the column holds only in a line that is shown
    // as it is.
    let in_script = detail.path.as_deref().is_some_and(is_script);
    let start = column.filter(|_| shown == line).map(|column| offset(&shown, column, in_script));
    let span = marked(&shown, start);
    Some(
        Snippet::source(shown)
            .path(file)
            .line_start(number)
            .annotation(AnnotationKind::Primary.span(span))
            .into(),
    )
}

/// Under a policy file, what is masked depends on what each run was given, so a line that may hold
/// a secret is withheld.
fn mask(line: &str) -> Option<String> {
    match MASKS.get() {
        Some(runner) if runner.policy().is_local() => {
            Some(runner.begin(CancellationToken::new()).redact(line).into_owned())
        }
        Some(runner) if runner.policy().admits_any_secret() => None,
        _ => Some(line.to_owned()),
    }
}

fn read_line(path: &Path, number: usize) -> Option<String> {
    // Other files are never quoted: a secrets file has lines too.
    if !is_source(path) || !path.symlink_metadata().ok()?.is_file() {
        return None;
    }
    let line = BufReader::new(File::open(path).ok()?.take(MAX_READ))
        .split(b'\n')
        .nth(number.checked_sub(1)?)?
        .ok()?;
    Some(String::from_utf8_lossy(&line).trim_start_matches('\u{feff}').trim_end().to_owned())
}

/// JavaScript counts columns in UTF-16 units, and YAML in characters.
fn offset(line: &str, column: usize, in_script: bool) -> usize {
    let mut passed = 0;
    let is_reached = |character: char| {
        passed += if in_script { character.len_utf16() } else { 1 };
        passed >= column
    };
    line.find(is_reached).unwrap_or(line.len())
}

/// The word or the string that begins at `start`, or else all of the line.
fn marked(line: &str, start: Option<usize>) -> Range<usize> {
    let Some(start) = start else { return line.len() - line.trim_start().len()..line.len() };
    let rest = &line[start..];
    let length = match rest.chars().next() {
        Some(quote @ ('"' | '\'')) => rest[1..].find(quote).map_or(1, |end| end + 2),
        _ => rest
            .find(|next: char| !next.is_alphanumeric() && !"_$-./".contains(next))
            .unwrap_or(rest.len()),
    };
    start..start + length
}
