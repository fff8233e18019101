//! What a specifier means in a TypeScript file, which may leave out more than Node allows.

use std::path::{Path, PathBuf};

use super::files::{find_file_ambient, read_package_ambient};
use super::tsconfig::Settings;

/// TypeScript names a file by what it would be compiled to.
const SOURCES_OF: [(&str, &str); 4] =
    [(".js", ".ts"), (".js", ".tsx"), (".mjs", ".mts"), (".cjs", ".cts")];
const ENDINGS: [&str; 9] =
    ["", ".ts", ".tsx", ".js", ".json", "/index.ts", "/index.tsx", "/index.js", "/index.json"];
/// How many of a pattern's targets are tried.
const MAX_TARGETS: usize = 16;

/// An absolute path or a package's file that Node's own rules find, if those would not find the
/// right file by `specifier`. Files of which `may_see` says no are taken to be absent.
pub fn respell(
    specifier: &str,
    importer: &Path,
    may_see: impl Fn(&Path) -> bool,
) -> Option<String> {
    let folder = importer.parent()?;
    let find = |path: PathBuf| {
        let found = candidates(path.to_str()?)
            .find_map(|path| find_file_ambient(Path::new(&path)).filter(|it| may_see(it)))?;
        found.into_os_string().into_string().ok()
    };
    if matches!(specifier.split('/').next(), Some("" | "." | "..")) {
        return find(folder.join(specifier));
    }
    // A fault in the settings has been reported already, when the importer was translated.
    let settings = Settings::of(importer).unwrap_or_default();
    let under_base = settings.base_url.as_ref().map(|base| base.join(specifier));
    let own = mapped(specifier, &settings).into_iter().chain(under_base).find_map(find);
    own.or_else(|| in_package(specifier, folder))
}

fn candidates(path: &str) -> impl Iterator<Item = String> {
    let sources = SOURCES_OF
        .iter()
        .filter_map(move |(built, source)| Some(format!("{}{source}", path.strip_suffix(built)?)));
    sources.chain(ENDINGS.iter().map(move |ending| format!("{path}{ending}")))
}

/// The targets of the pattern of `paths` that fits best: an exact one, or else the one with most
/// before its star.
fn mapped(specifier: &str, settings: &Settings) -> Vec<PathBuf> {
    let fitting =
        settings.paths.iter().filter_map(|(pattern, targets)| match pattern.split_once('*') {
            Some((head, tail)) => {
                Some((head.len(), specifier.strip_prefix(head)?.strip_suffix(tail)?, targets))
            }
            None => (pattern == specifier).then_some((usize::MAX, "", targets)),
        });
    let Some((_, starred, targets)) = fitting.max_by_key(|(fit, ..)| *fit) else {
        return Vec::new();
    };
    let fill = |target: &PathBuf| PathBuf::from(target.to_string_lossy().replacen('*', starred, 1));
    targets.iter().take(MAX_TARGETS).map(fill).collect()
}

/// `lodash/get.js` for `lodash/get`, in a package that has no `exports` to say what its names mean.
fn in_package(specifier: &str, folder: &Path) -> Option<String> {
    let name = package_name(specifier);
    if name == specifier || specifier.split('/').any(|part| part == "..") {
        return None;
    }
    let mut all_packages = folder.ancestors().map(|above| above.join("node_modules"));
    let (package, packages) =
        all_packages.find_map(|all| Some((read_package_ambient(&all.join(name))?, all)))?;
    if package.exports.is_some() {
        return None;
    }
    let endings = [".js", ".json", "/index.js"].into_iter();
    endings
        .map(|ending| format!("{specifier}{ending}"))
        .find(|spelling| find_file_ambient(&packages.join(spelling)).is_some())
}

/// `zod` of `zod/v4`, and `@scope/name` of `@scope/name/sub`.
pub fn package_name(specifier: &str) -> &str {
    let end = specifier.match_indices('/').nth(usize::from(specifier.starts_with('@')));
    end.map_or(specifier, |(at, _)| &specifier[..at])
}
