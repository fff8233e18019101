//! The files that phases name: whether the policy admits them, and whether one meets its schema.

use std::path::{Path, PathBuf};

use serde_json::Value;
use stepwell_runner::{Json, Rejection, Runner, Scrubber, echo, yaml};

use super::Phase;
use super::model::ProjectPath;

/// To the policy, `artifacts_out` asks to write and `file_validates` to read. A path that takes the
/// run's id is left until that is known.
pub(crate) fn check_paths(
    runner: &Runner,
    phases: &[Phase],
    run: Option<&str>,
) -> Result<(), Rejection> {
    for phase in phases {
        for artifact in &phase.artifacts {
            if let Some(path) = known_path(artifact, run) {
                runner.check_write(&path).map_err(|rejection| artifact.place.mark(rejection))?;
            }
        }
        check_reads(runner, phase, run)?;
    }
    Ok(())
}

pub(super) fn check_reads(
    runner: &Runner,
    phase: &Phase,
    run: Option<&str>,
) -> Result<(), Rejection> {
    for file in phase.validated_files().flatten() {
        if let Some(path) = known_path(file, run) {
            runner.check_read(&path).map_err(|rejection| file.place.mark(rejection))?;
        }
    }
    Ok(())
}

fn known_path(path: &ProjectPath, run: Option<&str>) -> Option<PathBuf> {
    (run.is_some() || !path.takes_run_id()).then(|| path.in_run(run.unwrap_or_default()))
}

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
        false => ("JSON", Json::parse(&text)),
    };
    parsed.map(|json| json.to_rounded_value()).map_err(|no| {
        format!("{name} is not valid {format}, at line {}", no.detail.line.unwrap_or(1))
    })
}
