//! From a specifier to a file, by Node's rules.

use std::path::{Component, Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use oxc_resolver::{ModuleType, Resolution, ResolveError, ResolveOptions, ResolverGeneric};

use super::compile::Format;
use super::reach;
use crate::sandbox::calls::{Fault, OpResult, Step};
use crate::sandbox::capabilities::fs::admit_linked;
use crate::source::files::{AmbientFiles, Lack};
use crate::source::specifiers::{package_name, respell};
use crate::source::typescript::is_typescript;

const MAX_SPECIFIER: usize = 4096;
const MAX_COMPONENTS: usize = 128;
/// A resolver keeps each folder above each path that it meets. It forgets them all when they may
/// come to this much.
const MAX_LEARNT: usize = 16 << 20;

type Resolver = ResolverGeneric<AmbientFiles>;

/// What a resolver has learnt of the disk lasts for one step, so an edit between steps is always
/// seen.
#[derive(Default)]
struct Resolvers {
    import: OnceLock<Resolver>,
    require: OnceLock<Resolver>,
    learnt: AtomicUsize,
    lack: Lack,
}

fn options(is_require: bool) -> ResolveOptions {
    let conditions = ["node", if is_require { "require" } else { "import" }, "module-sync"];
    ResolveOptions {
        condition_names: conditions.map(str::to_owned).into(),
        fully_specified: !is_require,
        builtin_modules: true,
        module_type: true,
        node_path: false,
        ..ResolveOptions::default()
    }
}

struct Request<'a> {
    specifier: &'a str,
    referrer: &'a str,
    is_require: bool,
}

pub(super) fn resolve(
    step: &Step,
    (specifier, base, referrer, is_require): (String, String, String, bool),
) -> OpResult<(String, Format)> {
    let request = Request { specifier: &specifier, referrer: &referrer, is_require };
    let components = base.split('/').count() + specifier.split('/').count();
    if specifier.len().max(base.len()).max(referrer.len()) > MAX_SPECIFIER
        || components > MAX_COMPONENTS
    {
        return Err(Fault::type_error(
            "ERR_INVALID_MODULE_SPECIFIER",
            "The module's name is too long",
        ));
    }
    // The resolver would take this for a path. `import` has turned its own into one, and `require`
    // takes none.
    if specifier.get(..5).is_some_and(|scheme| scheme.eq_ignore_ascii_case("file:")) {
        return Err(explain(ResolveError::NotFound(specifier.clone()), &request, None));
    }
    let base = normalize(Path::new(&base));
    let importer = normalize(Path::new(&referrer));
    let follows_typescript =
        is_typescript(&importer) && importer.parent() == Some(&base) && reach::is_base(step, &base);
    let respelt = follows_typescript
        .then(|| respell(&specifier, &importer, |path| reach::is_visible(step, path)));
    let specifier = respelt.flatten().unwrap_or_else(|| specifier.clone());
    let is_path = matches!(specifier.split('/').next(), Some("" | "." | ".."));
    let named = if is_path { normalize(&base.join(&specifier)) } else { base.clone() };
    if !is_path && (!reach::is_base(step, &base) || specifier.split('/').any(|part| part == "..")) {
        return Err(reach::denial(step, &base));
    }

    let resolvers = step.state::<Resolvers>();
    let import = resolvers.import.get_or_init(|| {
        Resolver::new_with_file_system(
            AmbientFiles::reporting_to(resolvers.lack.clone()),
            options(false),
        )
    });
    let resolver = if is_require {
        resolvers.require.get_or_init(|| import.clone_with_options(options(true)))
    } else {
        import
    };
    let cost = components * (named.as_os_str().len() + specifier.len());
    if resolvers.learnt.fetch_add(cost, Relaxed) > MAX_LEARNT {
        resolvers.learnt.store(0, Relaxed);
        resolver.clear_cache();
    }
    let mut found = look_up(resolver, &base, &specifier, is_path.then_some(&named));
    if matches!(found, Err(ResolveError::NotFound(_))) {
        // The script may have made the file since.
        resolver.clear_cache();
        found = look_up(resolver, &base, &specifier, is_path.then_some(&named));
    }
    if let Some(lack) = resolvers.lack.get() {
        return Err(Fault::Exhausted(lack.clone()));
    }

    match found {
        Ok(found) => {
            if !is_path && !reach::is_importable(step, found.path()) {
                admit_linked(
                    step,
                    &base,
                    package_name(&specifier),
                    found.package_json().and_then(|manifest| manifest.name()),
                );
            }
            if !reach::is_visible(step, found.path()) {
                return Err(reach::denial(step, if is_path { &named } else { found.path() }));
            }
            Ok((found.path().to_string_lossy().into_owned(), format_of(&found, &request)?))
        }
        Err(ResolveError::Builtin { resolved, .. }) => Ok((resolved, Format::Builtin)),
        Err(error) => {
            resolver.clear_cache();
            // Outside what the step can reach, a file that is missing looks the same as one that is
            // there.
            let as_code = named.with_added_extension("js");
            let is_data = named.extension().is_some_and(|extension| extension == "json");
            if is_path
                && !reach::is_visible(step, &named)
                && (is_data || !reach::is_visible(step, &as_code))
            {
                return Err(reach::denial(step, &named));
            }
            Err(explain(error, &request, is_path.then_some(&named)))
        }
    }
}

fn look_up(
    resolver: &Resolver,
    base: &Path,
    specifier: &str,
    path: Option<&PathBuf>,
) -> Result<Resolution, ResolveError> {
    // The resolver would read a `#` or `?` in a folder's name as a fragment or a query.
    match path
        .filter(|_| specifier.contains(['#', '?']))
        .and_then(|path| Some((path.parent()?, path.file_name()?)))
    {
        Some((folder, name)) => resolver.resolve(folder, &format!("./{}", name.display())),
        None => resolver.resolve(base, specifier),
    }
}

fn normalize(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::from("/"), |mut normal, part| {
        match part {
            Component::ParentDir => _ = normal.pop(),
            Component::Normal(name) => normal.push(name),
            _ => {}
        }
        normal
    })
}

fn format_of(found: &Resolution, request: &Request<'_>) -> OpResult<Format> {
    let extension = found.path().extension().unwrap_or_default().to_string_lossy();
    Ok(match (&*extension, found.module_type()) {
        ("mjs" | "mts" | "ts" | "cts" | "tsx", _) | ("js", Some(ModuleType::Module)) => {
            Format::Module
        }
        ("cjs", _) | ("js", Some(ModuleType::CommonJs)) => Format::Commonjs,
        ("js" | "", _) => Format::Ambiguous,
        ("json", _) => Format::Json,
        ("node", _) => {
            return Err(Fault::unsupported(format!("The native addon {}", found.path().display())));
        }
        _ if request.is_require => Format::Commonjs,
        _ => {
            let message =
                format!("Unknown file extension \".{extension}\" for {}", found.path().display());
            return Err(Fault::type_error("ERR_UNKNOWN_FILE_EXTENSION", message));
        }
    })
}

/// Node's error for a failed look-up.
fn explain(error: ResolveError, request: &Request<'_>, path: Option<&PathBuf>) -> Fault {
    let Request { specifier, referrer, is_require } = request;
    let from = if *is_require { String::new() } else { format!(" imported from {referrer}") };
    match error {
        ResolveError::PackagePathNotExported { subpath, package_json_path, .. } => {
            let manifest = package_json_path.display();
            let message = match subpath.as_str() {
                "." => format!("No \"exports\" main defined in {manifest}{from}"),
                _ => format!(
                    "Package subpath '{subpath}' is not defined by \"exports\" in {manifest}{from}"
                ),
            };
            Fault::error("ERR_PACKAGE_PATH_NOT_EXPORTED", message)
        }
        ResolveError::PackageImportNotDefined(_, manifest) => {
            let message = format!(
                "Package import specifier \"{specifier}\" is not defined in package {}{from}",
                manifest.display()
            );
            Fault::type_error("ERR_PACKAGE_IMPORT_NOT_DEFINED", message)
        }
        // The parser's own words could quote a file that the step may not read.
        ResolveError::Json(error) => Fault::error(
            "ERR_INVALID_PACKAGE_CONFIG",
            format!("Invalid package config {}", error.path.display()),
        ),
        ResolveError::InvalidPackageTarget(..) => {
            Fault::error("ERR_INVALID_PACKAGE_TARGET", error.to_string())
        }
        ResolveError::InvalidModuleSpecifier(..) => {
            Fault::type_error("ERR_INVALID_MODULE_SPECIFIER", error.to_string())
        }
        ResolveError::InvalidPackageConfig(_)
        | ResolveError::InvalidPackageConfigDefault(_)
        | ResolveError::InvalidPackageConfigDirectory(_) => {
            Fault::error("ERR_INVALID_PACKAGE_CONFIG", error.to_string())
        }
        _ if *is_require => {
            let message = format!("Cannot find module '{specifier}'\nRequire stack:\n- {referrer}");
            Fault::error("MODULE_NOT_FOUND", message).with("requireStack", vec![*referrer])
        }
        _ => match path {
            Some(path) if path.is_dir() => {
                let message = format!(
                    "Directory import '{}' is not supported resolving ES modules{from}",
                    path.display()
                );
                Fault::error("ERR_UNSUPPORTED_DIR_IMPORT", message)
            }
            Some(path) => Fault::error(
                "ERR_MODULE_NOT_FOUND",
                format!("Cannot find module '{}'{from}", path.display()),
            ),
            None if package_name(specifier) == *specifier => Fault::error(
                "ERR_MODULE_NOT_FOUND",
                format!("Cannot find package '{specifier}'{from}"),
            ),
            None => Fault::error(
                "ERR_MODULE_NOT_FOUND",
                format!("Cannot find module '{specifier}'{from}"),
            ),
        },
    }
}
