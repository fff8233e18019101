//! Finding Node, and telling whether it will do.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use rustix::fs::Access;

const OLDEST_MAJOR: u32 = 20;
/// Names the program to use in place of the `node` on `PATH`.
const OVERRIDE: &str = "STEPWELL_NODE";
const VERSION_TIMEOUT: Duration = Duration::from_secs(10);

/// The path of Node, or what is wrong and the next move.
pub fn locate() -> Result<PathBuf, String> {
    let runs = |path: &PathBuf| path.is_file() && rustix::fs::access(path, Access::EXEC_OK).is_ok();
    if let Some(named) = std::env::var_os(OVERRIDE).filter(|named| !named.is_empty()) {
        let found = std::path::absolute(&named).ok().filter(runs);
        return found.ok_or_else(|| {
            format!(
                "{OVERRIDE} names {}, which is not a program; point it at Node, or unset it",
                named.display()
            )
        });
    }
    // A relative entry would let a project supply its own `node`.
    let path = std::env::var_os("PATH").unwrap_or_default();
    let folders = std::env::split_paths(&path).filter(|folder| folder.is_absolute());
    folders.map(|folder| folder.join("node")).find(runs).ok_or_else(|| {
        format!(
            "`node` is not on PATH; install Node {OLDEST_MAJOR} or later, or name it in {OVERRIDE}"
        )
    })
}

/// What `node --version` prints, such as `v20.20.2`.
pub async fn version(program: &Path) -> Option<String> {
    let mut command = tokio::process::Command::new(program);
    command
        .arg("--version")
        .env_clear()
        .envs(super::launch::inherited())
        .stdin(Stdio::null())
        .kill_on_drop(true);
    let output = tokio::time::timeout(VERSION_TIMEOUT, command.output()).await.ok()?.ok()?;
    let text = String::from_utf8(output.stdout).ok()?;
    Some(text.lines().next()?.trim().to_owned()).filter(|version| major(version).is_some())
}

/// The complaint, if this version is too old.
pub fn too_old(program: &Path, version: &str) -> Option<String> {
    (major(version)? < OLDEST_MAJOR).then(|| {
        let program = program.display();
        format!("{program} is Node {version}; install Node {OLDEST_MAJOR} or later, or name it in {OVERRIDE}")
    })
}

fn major(version: &str) -> Option<u32> {
    version.strip_prefix('v')?.split('.').next()?.parse().ok()
}
