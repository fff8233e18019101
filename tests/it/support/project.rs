//! A scratch project, and the real binary run inside it.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

use super::{Finished, Running, node_modules};

/// A path inside this repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Every file in a folder, at any depth.
pub fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

/// An empty project that is deleted when dropped. Its parent folder is scratch too, so `../name` is
/// safe to write; the user's config folder is `../config/stepwell`.
pub struct Project {
    root: PathBuf,
    _scratch: TempDir,
}

impl Project {
    pub fn new() -> Self {
        let scratch = tempfile::Builder::new().prefix("stepwell-test-").tempdir().unwrap();
        let root = scratch.path().canonicalize().unwrap().join("project");
        fs::create_dir(&root).unwrap();
        Self { root, _scratch: scratch }
    }

    /// A project that holds these files.
    pub fn with(files: &[(&str, &str)]) -> Self {
        let project = Self::new();
        for (name, text) in files {
            project.write(name, text);
        }
        project
    }

    /// A project that holds a copy of a folder of this repository, such as `examples`.
    pub fn copy_of(folder: &str) -> Self {
        let project = Self::new();
        let copy = Command::new("cp")
            .arg("-R")
            .arg(repository(folder).join("."))
            .arg(project.root())
            .status();
        assert!(copy.unwrap().success());
        project
    }

    /// Absolute, with links resolved.
    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    /// Writes a file, making its folders.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.place_for(name), content).unwrap();
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name))
            .unwrap_or_else(|error| panic!("cannot read {name}: {error}"))
    }

    /// Makes `name` a symbolic link to `target`.
    pub fn link(&self, name: &str, target: impl AsRef<Path>) {
        symlink(target, self.place_for(name)).unwrap();
    }

    /// Lets the project's scripts import the packages of `tests/package.json`.
    pub fn add_packages(&self) {
        self.link("node_modules", node_modules());
    }

    /// The binary, to be run in the project with an empty stdin and none of the developer's own
    /// settings.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_stepwell"));
        command.args(args);
        command
    }

    /// Any program, with the folder and variables that [`Self::command`] gives the binary.
    pub fn program(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        for (name, _) in
            std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(changes_results))
        {
            command.env_remove(name);
        }
        command
            .current_dir(&self.root)
            .stdin(Stdio::null())
            .env("TZ", "UTC")
            .env("XDG_CONFIG_HOME", self.root.with_file_name("config"))
            // Shared, so that the guest is compiled once.
            .env("XDG_CACHE_HOME", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
        command
    }

    /// Runs the binary to its end.
    pub fn stepwell(&self, args: &[&str]) -> Finished {
        Finished::from_command(&mut self.command(args))
    }

    /// Starts the binary.
    pub fn start(&self, args: &[&str]) -> Running {
        Running::start(&mut self.command(args))
    }

    /// Whether any process still has its working folder in the project.
    pub fn is_in_use(&self) -> bool {
        let processes = fs::read_dir("/proc").into_iter().flatten().flatten();
        processes
            .filter_map(|entry| fs::read_link(entry.path().join("cwd")).ok())
            .any(|cwd| cwd.starts_with(&self.root))
    }

    fn place_for(&self, name: &str) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }
}

fn changes_results(variable: &str) -> bool {
    let name = variable.to_ascii_uppercase();
    name != "STEPWELL_SHIMS"
        && (["STEPWELL_", "NODE_", "LC_", "LANG", "CLICOLOR", "NO_COLOR"]
            .iter()
            .any(|start| name.starts_with(start))
            || name.ends_with("_PROXY"))
}
