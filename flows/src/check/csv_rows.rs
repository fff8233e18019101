//! Reads CSV as spreadsheets save it: each row becomes a map from the header's names to text.

use std::collections::HashSet;

use csv::{ReaderBuilder, StringRecord};
use stepwell_runner::{Json, Rejection, codes, echo};

const SEPARATORS: [u8; 3] = *b",;\t";
/// A last row that the file cannot hold. A quote that is never closed swallows it.
const END: &str = "\0";

pub(super) fn parse(text: &str) -> Result<Vec<Json>, Rejection> {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    if text.contains(END) {
        return Err(invalid(1, "it is not UTF-8 text")
            .recovery("Save it as UTF-8; in a spreadsheet, as CSV UTF-8."));
    }
    // Excel's way of naming the separator. The line break stays, so that lines keep their numbers.
    let (separator, body) = match text.strip_prefix("sep=").map(str::as_bytes) {
        Some([separator, b'\n', ..]) => (*separator, &text["sep=,".len()..]),
        _ => (separator_of(&text)?, &*text),
    };
    let rows = split(body, separator)?;
    let Some(((header_line, header), rows)) = rows.split_first() else { return Ok(Vec::new()) };
    let mut seen = HashSet::new();
    if let Some(name) =
        header.iter().map(str::trim).find(|name| !name.is_empty() && !seen.insert(*name))
    {
        let rejection = invalid(*header_line, &format!("the header has `{}` twice", echo(name)));
        return Err(rejection.recovery("Give each column a name of its own."));
    }
    // Spaces around a cell are data, unless the header shows that they were typed to line the
    // columns up.
    let is_padded = header.len() > 1 && header.iter().skip(1).all(|name| name.starts_with(' '));
    rows.iter()
        .map(|(line, row)| item(header, row, is_padded).map_err(|no| no.line(*line)))
        .collect()
}

fn item(header: &StringRecord, row: &StringRecord, is_padded: bool) -> Result<Json, Rejection> {
    let name = |column: usize| header.get(column).unwrap_or_default().trim();
    let is_stray =
        |(column, cell): &(usize, &str)| name(*column).is_empty() && !cell.trim().is_empty();
    if let Some((column, _)) = row.iter().enumerate().find(is_stray) {
        return Err(invalid(1, &format!("column {} has a value, and no name in the header", column + 1))
            .recovery("Begin the file with its header, name each column, and quote a cell that holds the separator."));
    }
    if (row.len()..header.len()).any(|column| !name(column).is_empty()) {
        let rejection = invalid(
            1,
            &format!("this row has {} of the header's {} cells", row.len(), header.len()),
        );
        return Err(rejection.recovery("Give each row a cell for each column, even an empty one."));
    }
    let cells = row.iter().enumerate().filter(|(column, _)| !name(*column).is_empty());
    Ok(Json::map(
        cells.map(|(column, cell)| (name(column), if is_padded { cell.trim() } else { cell })),
    ))
}

/// The one that splits the header; of several, the one that splits every row alike.
fn separator_of(text: &str) -> Result<u8, Rejection> {
    let header_width = |separator: u8| {
        let mut rows = records(text, separator).flatten();
        rows.find(|row| row.iter().any(|cell| cell.contains(char::is_alphanumeric)))
            .map_or(0, |row| row.len())
    };
    let mut candidates: Vec<_> =
        SEPARATORS.into_iter().filter(|&separator| header_width(separator) > 1).collect();
    if candidates.len() <= 1 {
        return Ok(candidates.pop().unwrap_or(b','));
    }
    let is_even = |rows: Vec<(u32, StringRecord)>| {
        rows.windows(2).all(|pair| pair[0].1.len() == pair[1].1.len())
    };
    candidates.retain(|&separator| split(text, separator).is_ok_and(is_even));
    match candidates[..] {
        [separator] => Ok(separator),
        _ => Err(invalid(
            1,
            "the header has more than one of comma, semicolon and tab, so its columns are in doubt",
        )
        .recovery("Name the separator in a first line such as `sep=;`.")),
    }
}

/// The rows that are not blank, each with its line.
fn split(text: &str, separator: u8) -> Result<Vec<(u32, StringRecord)>, Rejection> {
    let ended = format!("{text}\n{END}");
    let mut rows = Vec::new();
    for row in records(&ended, separator) {
        let row = row.map_err(|error| invalid(1, &error.to_string()))?;
        // A row's position is that of the empty lines before it.
        let (start, line) =
            row.position().map_or((0, 1), |position| (position.byte(), position.line()));
        let empty_lines =
            ended.as_bytes()[start as usize..].iter().take_while(|&&byte| byte == b'\n').count();
        if row.iter().any(|cell| !cell.trim().is_empty()) {
            rows.push((line as u32 + empty_lines as u32, row));
        }
    }
    match rows.pop() {
        Some((line, last)) if last.get(0) != Some(END) => {
            Err(invalid(line, "a quote is opened and never closed")
                .recovery("Close it, and write a quote within a cell twice."))
        }
        _ => Ok(rows),
    }
}

fn records(text: &str, separator: u8) -> impl Iterator<Item = csv::Result<StringRecord>> {
    ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes())
        .into_records()
}

fn invalid(line: u32, problem: &str) -> Rejection {
    Rejection::new(codes::ITEMS_INVALID, format!("not usable as CSV: {problem}")).line(line)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_spreadsheets_save_reads_like_a_clean_file() {
        for text in [
            "sku,qty\nA,1\nB,2",
            "\u{feff}sku;qty\r\nA;1\r\n\r\n;\r\nB;2\r\n",
            "\n\nsku\tqty\rA\t1\rB\t2\r",
            "sep=|\nsku|qty\nA|1\nB|2\n",
            "\"sku\",\"qty\",,\n\"A\",\"1\",,\nB,2,,\n,,,\n",
            ";;\n;sku;qty\n;A;1\n;B;2\n",
            "sku, qty\nA,   1\nB,   2\n",
        ] {
            assert_eq!(
                Json::list(parse(text).unwrap()).as_json(),
                r#"[{"sku":"A","qty":"1"},{"sku":"B","qty":"2"}]"#,
                "{text:?}"
            );
        }
    }

    #[test]
    fn cells_stay_as_they_were_typed() {
        let items = parse("size, in cm;note\n007;\" a;\"\"b\"\"\r\nc\"\n5\" nail;1,5").unwrap();
        let wanted = r#"[{"size, in cm":"007","note":" a;\"b\"\nc"},{"size, in cm":"5\" nail","note":"1,5"}]"#;
        assert_eq!(Json::list(items).as_json(), wanted);
    }

    #[test]
    fn a_file_in_doubt_names_its_cause_and_line() {
        for (text, cause, line) in [
            ("a,b;c\n1,2;3", "more than one of", 1),
            ("a,a\n1,2", "`a` twice", 1),
            ("Orders;\na;b\n1;2", "column 2 has a value, and no name", 2),
            ("a,b\n1,2\n\n1,5,6", "column 3 has a value", 4),
            ("a,b\n1", "1 of the header's 2", 2),
            ("a,b\n1,\"2\n3,4", "never closed", 2),
            ("a\0,\0b\0", "not UTF-8", 1),
        ] {
            let rejection = parse(text).unwrap_err();
            assert!(rejection.message.contains(cause), "{text:?}: {rejection}");
            assert_eq!(rejection.detail.line, Some(line), "{text:?}");
        }
    }
}
