//! Reads `NAME=value` files. Values are literal, and an error never quotes its line.

use crate::secret::is_name;

/// A line that is not an entry.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct BadLine<'a> {
    pub(super) number: u32,
    /// The name, if the fault is in the value.
    pub(super) name: Option<&'a str>,
    pub(super) problem: &'static str,
}

/// The file's entries in order, and its bad lines among them.
pub(super) fn entries(text: &str) -> Vec<Result<(&str, String), BadLine<'_>>> {
    let lines: Vec<_> = text
        .strip_prefix('\u{feff}')
        .unwrap_or(text)
        .lines()
        .flat_map(|line| line.split('\r'))
        .collect();
    let (mut entries, mut next) = (Vec::new(), 0);
    while let Some(line) = lines.get(next).map(|line| line.trim_start()) {
        next += 1;
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        let number = u32::try_from(next).unwrap_or(u32::MAX);
        let entry = line.split_once('=').map(|(name, value)| (bare_name(name), value));
        entries.push(match entry.filter(|(name, _)| is_name(name)) {
            None => Err(BadLine { number, name: None, problem: "is not NAME=value" }),
            Some((name, raw)) => match value(raw, &lines[next..]) {
                Ok((value, further_lines)) => {
                    next += further_lines;
                    Ok((name, value))
                }
                Err(problem) => Err(BadLine { number, name: Some(name), problem }),
            },
        });
    }
    entries
}

fn bare_name(name: &str) -> &str {
    name.strip_prefix("export").filter(|rest| rest.starts_with([' ', '\t'])).unwrap_or(name).trim()
}

/// The value that begins with `raw`, and how many of the `later` lines it takes up.
fn value(raw: &str, later: &[&str]) -> Result<(String, usize), &'static str> {
    let start = raw.trim_start();
    match start.chars().next() {
        Some(quote @ ('"' | '\'')) => {
            quoted(quote, &start[1..], later).ok_or("opens a quote that is never closed")
        }
        // A generated password may begin with a backtick.
        Some('`') => Ok(quoted('`', &start[1..], later).unwrap_or_else(|| (bare(raw), 0))),
        _ => Ok((bare(raw), 0)),
    }
}

fn bare(raw: &str) -> String {
    let comment = raw.match_indices('#').find(|(at, _)| raw[..*at].ends_with([' ', '\t']));
    raw[..comment.map_or(raw.len(), |(at, _)| at)].trim().to_owned()
}

fn quoted(quote: char, first: &str, later: &[&str]) -> Option<(String, usize)> {
    // Without this, a forgotten quote would swallow every entry up to the next quoted one.
    let opens_another = |(name, rest): (&str, &str)| {
        is_name(bare_name(name)) && rest.trim().len() > 1 && rest.trim_start().starts_with(quote)
    };
    let (mut value, mut holds_quotes) = (String::new(), false);
    for (taken, line) in std::iter::once(first).chain(later.iter().copied()).enumerate() {
        if taken > 0 && line.split_once('=').is_some_and(opens_another) {
            break;
        }
        for (at, _) in line.match_indices(quote) {
            let (inside, after) = (&line[..at], &line[at + 1..]);
            // In `"{"color":"#fff"}"` the `#` touches a quote that lies within the value.
            let may_be_comment =
                after.starts_with([' ', '\t']) || !(holds_quotes || inside.ends_with('\\'));
            if after.trim_start().is_empty()
                || (may_be_comment && after.trim_start().starts_with('#'))
            {
                return Some((value + inside, taken));
            }
            holds_quotes |= !inside.ends_with('\\');
        }
        value.extend([line, "\n"]);
    }
    None
}
