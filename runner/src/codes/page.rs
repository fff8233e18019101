//! Writes the table as `docs/errors.md`.

use super::AREAS;
use crate::Code;

/// The text of `docs/errors.md`.
pub fn markdown() -> String {
    let mut page = include_str!("preface.md").to_owned();
    for (area, rows) in AREAS.iter().filter(|(_, rows)| !rows.is_empty()) {
        page += &format!(
            "\n## {area}\n\n| `error_code` | Outcome | `ran` | `disposition` | Meaning | `recovery` |\n"
        );
        page += "|---|---|---|---|---|---|\n";
        page.extend(rows.iter().map(|code| line(code)));
    }
    page
}

fn line(code: &Code) -> String {
    let outcome = match code.kind {
        _ if code.rejects => format!("rejected, {}", code.http),
        Some(kind) => format!("`{}`, `{kind}`", code.status),
        None => format!("`{}`", code.status),
    };
    let [meaning, recovery] = [code.meaning, code.recovery].map(|text| text.replace('|', "\\|"));
    format!(
        "| `{}` | {outcome} | {} | `{}` | {meaning} | {recovery} |\n",
        code.name, code.ran, code.disposition
    )
}
