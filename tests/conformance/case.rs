//! A case as its file states it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;
use toml::Table;

use crate::expected::Expected;
use crate::support::{REFERENCE_NODE, is_blessing, repository};

pub const BACKENDS: [&str; 2] = ["sandbox", "node"];

const SCRIPT: &str = ".mjs";
const EXPECTED: &str = ".expected.toml";

/// Unknown keys are refused, since a misspelt expectation would never fail.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Case {
    /// Where the values for a script file are kept.
    #[serde(skip)]
    pub expected_file: Option<PathBuf>,
    #[serde(skip)]
    pub needs_packages: bool,

    pub script: String,
    pub step: String,
    pub flow: Option<String>,
    pub files: BTreeMap<String, String>,
    pub links: BTreeMap<String, String>,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    backends: Option<Vec<String>>,
    because: String,
    /// Other releases of Node give other values.
    pub needs_reference: bool,

    pub status: Option<String>,
    pub kind: Option<String>,
    pub error_code: Option<String>,
    pub disposition: Option<String>,
    pub ran: Option<String>,
    pub says: Vec<String>,
    pub output: Option<String>,
    pub report: Option<String>,
    pub log: Option<String>,
    pub log_has: Vec<String>,
    pub never: Vec<String>,
    pub absent: Vec<String>,
    pub server_saw: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Suite {
    #[serde(default)]
    every: Table,
    #[serde(default)]
    packages: BTreeMap<String, String>,
    case: BTreeMap<String, Table>,
}

impl Case {
    /// Each case of a file, or what is wrong with it, under the name `SUITE::NAME`.
    pub fn read_all(path: &Path) -> Vec<(String, Result<Self, String>)> {
        let stem = path.file_stem().unwrap().display();
        let suite: Suite = match toml::from_str(&fs::read_to_string(path).unwrap()) {
            Ok(suite) => suite,
            Err(error) => return vec![(format!("{stem}::"), Err(error.to_string()))],
        };
        let mut cases = Vec::new();
        for (name, version) in &suite.packages {
            if package_version(name).as_ref() != Some(version) {
                cases.push((
                    format!("{stem}::{name}"),
                    Err(format!("tests/package.json lacks {name}@{version}")),
                ));
            }
        }
        let folder = path.with_extension("");
        for file in fs::read_dir(&folder).into_iter().flatten() {
            let file = file.unwrap().file_name().display().to_string();
            let name = file.strip_suffix(SCRIPT).or(file.strip_suffix(EXPECTED));
            if !name.is_some_and(|name| suite.case.contains_key(name)) {
                cases.push((
                    format!("{stem}::{file}"),
                    Err(format!("no case of {stem}.toml uses this file")),
                ));
            }
        }
        for (name, own) in suite.case {
            let mut keys = suite.every.clone();
            keys.extend(own);
            let case = Self::from_keys(keys).and_then(|case| case.with_files(&folder, &name));
            let needs_packages = !suite.packages.is_empty();
            cases.push((
                format!("{stem}::{name}"),
                case.map(|case| Self { needs_packages, ..case }),
            ));
        }
        cases
    }

    /// Adds the script and the expected values of a case that keeps them in its suite's folder.
    fn with_files(mut self, folder: &Path, name: &str) -> Result<Self, String> {
        let Ok(script) = fs::read_to_string(folder.join(format!("{name}{SCRIPT}"))) else {
            return Ok(self);
        };
        if !self.script.is_empty() {
            return Err("it has both a `script` and a script file".into());
        }
        self.script = script;
        if self.output.is_some() || self.log.is_some() || !self.runs_on("node") {
            return Ok(self);
        }
        let path = folder.join(format!("{name}{EXPECTED}"));
        if !is_blessing() {
            let Expected { node, output, log } = Expected::read(&path)?;
            if node != REFERENCE_NODE {
                return Err(format!("its values are from Node {node}: run scripts/follow-node"));
            }
            (self.output, self.log) = (output, log);
        }
        Ok(Self { expected_file: Some(path), ..self })
    }

    pub fn runs_on(&self, backend: &str) -> bool {
        self.backends.as_ref().is_none_or(|named| named.iter().any(|name| name == backend))
    }

    fn from_keys(keys: Table) -> Result<Self, String> {
        let case: Self = keys.try_into().map_err(|error: toml::de::Error| error.to_string())?;
        match BACKENDS.iter().filter(|backend| case.runs_on(backend)).count() {
            0 => Err("`backends` names no backend".into()),
            1 if case.because.is_empty() => {
                Err("it skips a backend, so it needs a `because`".into())
            }
            _ => Ok(case),
        }
    }
}

/// The version of a package that `tests/package.json` pins.
fn package_version(name: &str) -> Option<String> {
    let manifest: Value =
        serde_json::from_slice(&fs::read(repository("tests/package.json")).unwrap()).unwrap();
    manifest["dependencies"][name].as_str().map(str::to_owned)
}
