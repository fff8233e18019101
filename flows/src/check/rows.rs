//! Reads the file of an `each`.

use std::io::ErrorKind;
use std::path::Path;

use stepwell_runner::{Json, Protected, Rejection, Runner, codes, echo, yaml};

use super::csv_rows;
use crate::NAMED_FLOWS;
use crate::place::{Origin, relative};
use crate::plan::Rows;

/// `path` has its links resolved, and lies within the policy's `roots`.
pub(super) fn read(runner: &Runner, path: &Path) -> Result<Rows, Rejection> {
    let shown = echo(&relative(runner.project(), path).to_string_lossy());
    let invalid =
        |problem: &str| Rejection::new(codes::ITEMS_INVALID, format!("`{shown}` {problem}"));
    // Named flows lie in a protected folder, and their files of items may lie beside them.
    let is_protected = match path.strip_prefix(runner.project().join(NAMED_FLOWS)) {
        Ok(within) => Protected::default().covers(within),
        Err(_) => runner.protected().covers(path),
    };
    if is_protected {
        let rejection = Rejection::new(
            codes::POLICY_DENIED,
            format!("`{shown}` is protected, under every policy"),
        );
        return Err(rejection.recovery("Keep the items in a file beside the flow."));
    }
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    if !["csv", "tsv", "json", "yaml", "yml"].contains(&&*extension) {
        return Err(invalid("is not a .csv, .tsv, .json or .yaml file")
            .recovery("Save it as CSV, with that ending."));
    }
    let text = yaml::read_text(path).map_err(|error| match error.kind() {
        ErrorKind::InvalidData => {
            invalid("is not UTF-8").recovery("Save it as UTF-8; in a spreadsheet, as CSV UTF-8.")
        }
        _ => invalid(&format!("cannot be read: {error}")),
    })?;
    let is_text = matches!(&*extension, "csv" | "tsv");
    let list = match &*extension {
        _ if is_text => csv_rows::parse(&text).map(Json::list),
        "json" => Json::parse(&text).map_err(Into::into),
        _ => yaml::parse(&text).and_then(|tree| yaml::Field::root(&tree).json()),
    };
    let list =
        list.map_err(|rejection| Origin(Some(path.into())).mark(rejection, runner.project()))?;
    match list.as_list() {
        Some(items) if !items.is_empty() => Ok(Rows { items: items.to_vec(), is_text }),
        None if !list.is_null() => {
            Err(invalid("does not hold a list").recovery("Make the whole file one list of items."))
        }
        _ => Err(invalid("has no items, so nothing would be tried")
            .recovery("Add an item, or remove the step.")),
    }
}
