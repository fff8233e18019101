//! Finds the C sources that the engine is made from. They ship in crates that are locked and never
//! compiled.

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
    /// The folder of patches to them. Each changes one file, and they apply in order of name.
    pub patches: &'static str,
}

pub const QUICKJS: Library = Library {
    package: "rquickjs-sys",
    version: "0.15.0",
    folder: "quickjs",
    digest: "748b9de00e6b0fdeee06385a9da512ec",
    patches: "patches/quickjs",
};

pub const FDLIBM: Library = Library {
    package: "fdlibm-rs",
    version: "0.1.0",
    folder: "fdlibm",
    digest: "7efe447a10e32c7479fe5f429077824b",
    patches: "patches/fdlibm",
};

pub const WASM3: Library = Library {
    package: "wasm3x-sys",
    version: "0.2.1",
    folder: "wasm3/source",
    digest: "3a88a7d720e4208632801219b8028dba",
    patches: "patches/wasm3",
};

impl Library {
    /// Copies the sources to a folder in `scratch`, patches them there, and gives that folder.
    pub fn prepare(&self, scratch: &Path) -> Result<PathBuf> {
        let copy = scratch.join(self.folder);
        fs::create_dir_all(&copy)?;
        for file in self.locate(scratch)? {
            fs::write(
                copy.join(file.file_name().ok_or("a source has no name")?),
                fs::read(&file)?,
            )?;
        }
        for patch in files_in(Path::new(self.patches))? {
            apply(&patch, &copy)
                .map_err(|error| format!("{} does not apply: {error}", patch.display()))?;
        }
        Ok(copy)
    }

    /// Asks cargo where the sources are. A manifest of its own makes this work in a packaged crate
    /// too.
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
            cargo
                .args(["metadata", "--format-version=1", "--manifest-path"])
                .arg(&manifest)
                .args(flags);
            run(&mut cargo, "Cargo must be able to download the engine's sources.")
        };
        let metadata: Value =
            serde_json::from_slice(&metadata(&["--offline"]).or_else(|_| metadata(&[]))?)?;
        let found = metadata["packages"]
            .as_array()
            .into_iter()
            .flatten()
            .find(|found| found["name"] == package);
        let path = found.and_then(|found| found["manifest_path"].as_str());
        let sources = Path::new(path.ok_or_else(|| format!("cargo did not find {package}"))?)
            .with_file_name(self.folder);
        let mut files = files_in(&sources)?;
        files.retain(|file| {
            file.extension().is_some_and(|extension| extension == "c" || extension == "h")
        });
        match digest(&files)? {
            found if found == self.digest => Ok(files),
            found => {
                Err(format!("{} has the digest {found}, not {}", sources.display(), self.digest)
                    .into())
            }
        }
    }
}

fn apply(patch: &Path, folder: &Path) -> Result<()> {
    let text = fs::read_to_string(patch)?;
    let patch = diffy::Patch::from_str(&text)?;
    let file = folder
        .join(patch.modified().and_then(|name| name.strip_prefix("b/")).ok_or("it names no file")?);
    let patched = diffy::apply(&fs::read_to_string(&file)?, &patch)?;
    Ok(fs::write(file, patched)?)
}
