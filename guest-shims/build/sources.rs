//! Finds the C sources that the engine is made from. They ship in crates that are locked and never compiled.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use serde_json::Value;

use crate::Result;
use crate::tools::{digest, files_in, run};

pub struct Library {
    package: &'static str,
    version: &'static str,
    folder: &'static str,
    /// Of the C files in the folder.
    digest: &'static str,
    /// The few places where the build changes them, each with its reason. An edit that names no file is for the one
    /// that is named after the folder.
    edits: &'static str,
}

pub const QUICKJS: Library = Library {
    package: "rquickjs-sys",
    version: "0.15.0",
    folder: "quickjs",
    digest: "748b9de00e6b0fdeee06385a9da512ec",
    edits: "c/edits.json",
};

pub const FDLIBM: Library = Library {
    package: "fdlibm-rs",
    version: "0.1.0",
    folder: "fdlibm",
    digest: "7efe447a10e32c7479fe5f429077824b",
    edits: "c/math-edits.json",
};

impl Library {
    /// Copies the sources to a folder in `scratch`, edits them there, and gives that folder.
    pub fn prepare(&self, scratch: &Path) -> Result<PathBuf> {
        let copy = scratch.join(self.folder);
        fs::create_dir_all(&copy)?;
        for file in self.locate(scratch)? {
            fs::write(copy.join(file.file_name().ok_or("a source has no name")?), fs::read(&file)?)?;
        }
        for edit in serde_json::from_slice::<Vec<Value>>(&fs::read(self.edits)?)? {
            let file = copy.join(edit["file"].as_str().unwrap_or(&format!("{}.c", self.folder)));
            let source = fs::read_to_string(&file)?;
            match (edit["find"].as_str(), edit["replace"].as_str()) {
                (Some(find), Some(replace)) if source.contains(find) => fs::write(file, source.replace(find, replace))?,
                _ => return Err(format!("this edit does not apply to {}: {edit}", file.display()).into()),
            }
        }
        Ok(copy)
    }

    /// Asks cargo where the sources are. A manifest of its own makes this work in a packaged crate too.
    fn locate(&self, scratch: &Path) -> Result<Vec<PathBuf>> {
        let Self { package, version, .. } = *self;
        let manifest = scratch.join("Cargo.toml");
        fs::write(
            &manifest,
            format!(
                "[workspace]\n[package]\nname = 'sources'\nedition = '2024'\n[lib]\npath = 'lib.rs'\n\
                 [dependencies]\n{package} = {{ version = '={version}', default-features = false }}\n"
            ),
        )?;
        let metadata = |flags: &[&str]| {
            let mut cargo = Command::new(env::var("CARGO")?);
            cargo.args(["metadata", "--format-version=1", "--manifest-path"]).arg(&manifest).args(flags);
            run(&mut cargo, "Cargo must be able to download the engine's sources.")
        };
        let metadata: Value = serde_json::from_slice(&metadata(&["--offline"]).or_else(|_| metadata(&[]))?)?;
        let found = metadata["packages"].as_array().into_iter().flatten().find(|found| found["name"] == package);
        let path = found.and_then(|found| found["manifest_path"].as_str());
        let sources =
            Path::new(path.ok_or_else(|| format!("cargo did not find {package}"))?).with_file_name(self.folder);
        let mut files = files_in(&sources)?;
        files.retain(|file| file.extension().is_some_and(|extension| extension == "c" || extension == "h"));
        match digest(&files)? {
            found if found == self.digest => Ok(files),
            found => Err(format!("{} has the digest {found}, not {}", sources.display(), self.digest).into()),
        }
    }
}
