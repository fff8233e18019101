//! Whether the policy admits the files that phases name.

use std::path::PathBuf;

use stepwell_runner::{Rejection, Runner};

use crate::model::{Phase, ProjectPath};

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

pub(crate) fn check_reads(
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
