//! Whether a file meets its schema.

use std::path::Path;

use serde_json::Value;
use stepwell_runner::{Json, Runner, Scrubber, echo, yaml};

/// The error says why not. It quotes none of the file's values, which may be secrets that this
/// process cannot mask.
pub(super) fn validates(
    runner: &Runner,
    scrubber: &Scrubber,
    file: &Path,
    schema: &Path,
) -> Result<(), String> {
    let shown = |text: String| echo(&scrubber.text(&text));
    let validator =
        jsonschema::options().offline().build(&read(runner, schema)?).map_err(|error| {
            format!(
                "{} is not a schema that stands alone: {}",
                schema.display(),
                shown(error.masked().to_string())
            )
        })?;
    let value = read(runner, file)?;
    validator.validate(&value).map_err(|error| match error.instance_path().as_str() {
        "" => shown(error.masked().to_string()),
        path => format!("at {}, {}", shown(path.to_owned()), shown(error.masked().to_string())),
    })
}

/// JSON, or YAML if it is named so.
fn read(runner: &Runner, path: &Path) -> Result<Value, String> {
    let name = path.display();
    let resolved = runner.check_read(path).map_err(|rejection| rejection.message)?;
    if !resolved.is_file() {
        return Err(format!(
            "{name} {}",
            if resolved.exists() { "is not a file" } else { "does not exist" }
        ));
    }
    let text =
        yaml::read_text(&resolved).map_err(|error| format!("cannot read {name}: {error}"))?;
    let (format, parsed) = match crate::find::is_yaml(&resolved) {
        true => ("YAML", yaml::parse(&text).and_then(|tree| yaml::Field::root(&tree).json())),
        false => ("JSON", Json::parse(&text).map_err(Into::into)),
    };
    parsed.map(|json| json.to_rounded_value()).map_err(|no| {
        format!("{name} is not valid {format}, at line {}", no.detail.line.unwrap_or(1))
    })
}
