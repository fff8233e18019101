//! A case as its file states it.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde::Deserialize;
use toml::Table;

use crate::support::package_version;

pub const BACKENDS: [&str; 2] = ["sandbox", "node"];

/// Unknown keys are refused, since a misspelt expectation would never fail.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Case {
    /// `SUITE/NAME`.
    #[serde(skip)]
    pub name: String,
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
    /// Each case of a file, or what is wrong with it.
    pub fn read_all(path: &Path) -> Vec<Result<Self, String>> {
        let stem = path.file_stem().unwrap().display();
        let suite: Suite = match toml::from_str(&fs::read_to_string(path).unwrap()) {
            Ok(suite) => suite,
            Err(error) => return vec![Err(format!("{stem}/: {error}"))],
        };
        let unpinned = (suite.packages.iter())
            .filter(|&(name, version)| package_version(name).as_ref() != Some(version))
            .map(|(name, version)| Err(format!("{stem}/: tests/package.json lacks {name}@{version}")));
        let cases = suite.case.into_iter().map(|(name, own)| {
            let name = format!("{stem}/{name}");
            let mut keys = suite.every.clone();
            keys.extend(own);
            let case = Self::from_keys(keys).map_err(|error| format!("{name}: {error}"))?;
            Ok(Self { name, needs_packages: !suite.packages.is_empty(), ..case })
        });
        unpinned.chain(cases).collect()
    }

    pub fn runs_on(&self, backend: &str) -> bool {
        self.backends.as_ref().is_none_or(|named| named.iter().any(|name| name == backend))
    }

    fn from_keys(keys: Table) -> Result<Self, String> {
        let case: Self = keys.try_into().map_err(|error: toml::de::Error| error.to_string())?;
        match BACKENDS.iter().filter(|backend| case.runs_on(backend)).count() {
            0 => Err("`backends` names no backend".into()),
            1 if case.because.is_empty() => Err("it skips a backend, so it needs a `because`".into()),
            _ => Ok(case),
        }
    }
}
