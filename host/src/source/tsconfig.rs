//! The settings of the nearest tsconfig.json that change how TypeScript runs.

use std::path::{Path, PathBuf};

use oxc_resolver::{ExtendsField, TsConfig};
use serde::{Deserialize, Serialize};

use super::SourceError;
use super::files::{find_file_ambient, read_manifest_ambient};

/// How many files are read for one tsconfig.json and all that it extends.
const MAX_FILES: usize = 16;
const MAX_BYTES: usize = 128 << 10;

/// How a file is translated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Dialect {
    /// The opposite of `useDefineForClassFields`.
    pub assigns_fields: bool,
    pub experimental_decorators: bool,
    pub decorator_metadata: bool,
    /// `verbatimModuleSyntax`.
    pub keeps_unused_imports: bool,
}

impl Dialect {
    /// For the key of a cache.
    pub fn to_bytes(self) -> [u8; 4] {
        let Self {
            assigns_fields,
            experimental_decorators,
            decorator_metadata,
            keeps_unused_imports,
        } = self;
        [assigns_fields, experimental_decorators, decorator_metadata, keeps_unused_imports]
            .map(u8::from)
    }
}

#[derive(Default)]
pub struct Settings {
    pub dialect: Dialect,
    pub base_url: Option<PathBuf>,
    /// Each pattern of `paths`, with its targets made absolute.
    pub paths: Vec<(String, Vec<PathBuf>)>,
}

impl Settings {
    /// For a TypeScript file. A project's settings do not reach into its packages.
    pub fn of(file: &Path) -> Result<Self, SourceError> {
        let folders =
            file.ancestors().skip(1).take_while(|folder| !folder.ends_with("node_modules"));
        let Some(nearest) = folders
            .map(|folder| folder.join("tsconfig.json"))
            .find(|path| find_file_ambient(path).is_some())
        else {
            return Ok(Self::default());
        };
        let chain = read_chain(&nearest)?;
        let options = || chain.iter().map(|config| &config.compiler_options);
        let anchor = |folder: &Path, path: &Path| match path.strip_prefix("${configDir}") {
            Ok(rest) => nearest.with_file_name(rest),
            Err(_) => folder.join(path),
        };

        let is_old_target =
            options().find_map(|set| set.target.as_deref()).is_some_and(is_before_es2022);
        let defines_fields =
            options().find_map(|set| set.use_define_for_class_fields).unwrap_or(!is_old_target);
        let experimental_decorators =
            options().find_map(|set| set.experimental_decorators) == Some(true);
        let dialect = Dialect {
            assigns_fields: !defines_fields,
            experimental_decorators,
            decorator_metadata: experimental_decorators
                && options().find_map(|set| set.emit_decorator_metadata) == Some(true),
            keeps_unused_imports: options().find_map(|set| set.verbatim_module_syntax)
                == Some(true),
        };

        let base_url = chain.iter().find_map(|config| {
            Some(anchor(config.directory(), config.compiler_options.base_url.as_ref()?))
        });
        let mut paths = Vec::new();
        if let Some((config, patterns)) =
            chain.iter().find_map(|it| Some((it, it.compiler_options.paths.as_ref()?)))
        {
            let folder = base_url.as_deref().unwrap_or(config.directory());
            for (pattern, targets) in patterns.iter() {
                paths.push((
                    pattern.clone(),
                    targets.iter().map(|target| anchor(folder, target)).collect(),
                ));
            }
        }
        Ok(Self { dialect, base_url, paths })
    }
}

/// Later targets define class fields, as JavaScript does.
fn is_before_es2022(target: &str) -> bool {
    let edition = target.get(2..).and_then(|number| number.parse::<u32>().ok());
    edition.is_some_and(|edition| edition < 2022)
}

/// A file and what it extends, the one whose settings win first.
fn read_chain(nearest: &Path) -> Result<Vec<TsConfig>, SourceError> {
    let (mut chain, mut waiting) = (Vec::new(), vec![nearest.to_owned()]);
    while let Some(path) = waiting.pop() {
        let fault = |problem: String| SourceError::of_file(format!("{} {problem}", path.display()));
        if chain.len() == MAX_FILES {
            return Err(fault(format!(
                "is extended in a circle, or through more than {MAX_FILES} files"
            )));
        }
        let bytes = read_manifest_ambient(&path)
            .map_err(|error| fault(format!("cannot be read: {error}")))?;
        if bytes.len() > MAX_BYTES {
            return Err(fault(format!("is larger than {} KiB", MAX_BYTES >> 10)));
        }
        let text = encoding_rs::UTF_8.decode(&bytes).0.into_owned();
        // The parser's own words could quote a file that the step may not read.
        let config = TsConfig::parse(false, &path, &path, text).map_err(|error| {
            fault(format!("is not valid at line {}, column {}", error.line(), error.column()))
        })?;
        let extended = match &config.extends {
            Some(ExtendsField::Single(name)) => std::slice::from_ref(name),
            Some(ExtendsField::Multiple(names)) => names.as_slice(),
            None => &[],
        };
        // A shared configuration is a development package, which a server may not have installed.
        waiting.extend(
            extended
                .iter()
                .take(MAX_FILES)
                .filter_map(|name| find_extended(config.directory(), name)),
        );
        chain.push(config);
    }
    Ok(chain)
}

fn find_extended(folder: &Path, name: &str) -> Option<PathBuf> {
    let in_folder = |folder: PathBuf| {
        let mut endings = ["", ".json", "/tsconfig.json"].into_iter();
        endings.find_map(|ending| find_file_ambient(&folder.join(format!("{name}{ending}"))))
    };
    if name.starts_with(['.', '/']) {
        return in_folder(folder.to_owned());
    }
    folder.ancestors().find_map(|above| in_folder(above.join("node_modules")))
}
