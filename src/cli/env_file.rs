//! `--env-file`.

use std::path::PathBuf;

use stepwell_runner::{Rejection, check_variable, read_env_file};

/// Adds the files' variables to this process's own. A variable that is already set stays, and a
/// later file outranks an earlier one.
///
/// # Safety
///
/// No other thread may be running.
pub unsafe fn load(files: &[PathBuf]) -> Result<(), Rejection> {
    for file in files.iter().rev() {
        for (name, value) in read_env_file(file)?.into_iter().rev() {
            check_variable(&name, &value).map_err(|rejection| rejection.file(file))?;
            if std::env::var_os(&name).is_none() {
                // SAFETY: the caller promises that no other thread can be reading the environment.
                unsafe { std::env::set_var(name, value) };
            }
        }
    }
    Ok(())
}
