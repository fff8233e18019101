//! Reads `NAME=value` files. Values are literal, and an error never quotes its line.

use super::secret::is_name;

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
    let lines: Vec<_> =
        text.strip_prefix('\u{feff}').unwrap_or(text).lines().flat_map(|line| line.split('\r')).collect();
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
    let Some(quote) = start.chars().next().filter(|first| matches!(first, '"' | '\'')) else {
        let comment = raw.match_indices('#').find(|(at, _)| raw[..*at].ends_with([' ', '\t']));
        return Ok((raw[..comment.map_or(raw.len(), |(at, _)| at)].trim().to_owned(), 0));
    };
    let mut value = String::new();
    for (taken, line) in std::iter::once(&start[1..]).chain(later.iter().copied()).enumerate() {
        let closing = line.match_indices(quote).map(|(at, _)| at).find(|at| {
            let after = &line[at + 1..];
            after.trim_start().is_empty() || (after.starts_with([' ', '\t']) && after.trim_start().starts_with('#'))
        });
        // Without this, a forgotten quote would swallow every entry up to the next quoted one.
        let opens_another = |(name, rest): (&str, &str)| {
            is_name(bare_name(name)) && rest.trim().len() > 1 && rest.trim_start().starts_with(quote)
        };
        if taken > 0 && line.split_once('=').is_some_and(opens_another) {
            break;
        }
        value.push_str(&line[..closing.unwrap_or(line.len())]);
        if closing.is_some() {
            return Ok((value, taken));
        }
        value.push('\n');
    }
    Err("opens a quote that is never closed")
}
