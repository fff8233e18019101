//! Follows a script's imports through its own code, without running it.

use std::collections::{HashSet, VecDeque};
use std::path::{Path, PathBuf};

use oxc::allocator::Allocator;
use oxc::ast::AstKind;
use oxc::ast::ast::{Expression, ImportDeclarationSpecifier};
use oxc::ast_visit::Visit;
use oxc::parser::{ParseOptions, Parser};
use oxc::span::SourceType;

use super::error::Place;
use super::isolated::{self, MAX_SOURCE, Task};
use super::specifiers::respell;
use super::typescript::is_typescript;

const MAX_FILES: usize = 1000;
const MAX_IMPORTS_A_FILE: usize = 1000;
const CODE_EXTENSIONS: &[&str] = &["js", "mjs", "cjs", "ts", "mts", "cts"];

/// A specifier and its line.
pub(super) type Import = (String, u32);

/// `script` and the code and JSON files that it reaches by literal relative specifiers. Packages
/// are left out. It blocks.
pub fn own_files(script: &Path, project: &Path) -> Vec<PathBuf> {
    let imports_of = |path: &Path, source: &str| {
        let names_a_file =
            quoted_strings(path, source).iter().any(|(text, _)| resolve(path, text).is_some());
        if names_a_file { parsed_imports(path, source) } else { Vec::new() }
    };
    walk(script, project, imports_of).into_iter().map(|(file, _)| file).collect()
}

/// Each file with its imports, from `script` on, but not into `node_modules` or out of the project
/// and the script's folder.
pub(super) fn walk(
    script: &Path,
    project: &Path,
    imports_of: fn(&Path, &str) -> Vec<Import>,
) -> Vec<(PathBuf, Vec<Import>)> {
    let is_own = |file: &PathBuf| {
        let mut within = [Some(project), script.parent()]
            .into_iter()
            .filter_map(|root| file.strip_prefix(root?).ok());
        within.any(|rest| rest.iter().all(|part| part != "node_modules"))
    };
    let mut found = Vec::new();
    let mut seen = HashSet::from([script.to_owned()]);
    let mut waiting = VecDeque::from([script.to_owned()]);
    while let Some(file) = waiting.pop_front() {
        let imports = read_code(&file).map(|source| imports_of(&file, &source)).unwrap_or_default();
        for (specifier, _) in &imports {
            if seen.len() < MAX_FILES
                && let Some(next) = resolve(&file, specifier).filter(is_own)
                && seen.insert(next.clone())
            {
                waiting.push_back(next);
            }
        }
        found.push((file, imports));
    }
    found
}

fn has_extension(file: &Path, extensions: &[&str]) -> bool {
    file.extension().is_some_and(|found| extensions.iter().any(|extension| found == *extension))
}

fn read_code(file: &Path) -> Option<String> {
    let metadata = file.metadata().ok().filter(|_| has_extension(file, CODE_EXTENSIONS))?;
    let bytes = (metadata.is_file() && metadata.len() <= MAX_SOURCE as u64)
        .then(|| std::fs::read(file))?
        .ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

/// The code or JSON file that a relative specifier names, with the endings that `require` adds, or
/// by TypeScript's rules.
fn resolve(importer: &Path, specifier: &str) -> Option<PathBuf> {
    let is_module =
        |path: &Path| has_extension(path, CODE_EXTENSIONS) || has_extension(path, &["json"]);
    if is_typescript(importer) {
        return respell(specifier, importer, is_module)
            .map(PathBuf::from)
            .filter(|path| path.is_absolute());
    }
    if !specifier.starts_with("./") && !specifier.starts_with("../") {
        return None;
    }
    let folder = importer.parent()?;
    let candidates =
        ["", ".js", ".json", "/index.js"].map(|ending| folder.join(format!("{specifier}{ending}")));
    candidates.iter().find(|path| is_module(path) && path.is_file())?.canonicalize().ok()
}

/// Taking every quoted string for an import finds too much and misses nothing, so it can spare the
/// parser.
pub(super) fn quoted_strings(_: &Path, source: &str) -> Vec<Import> {
    let could_be_a_specifier = |piece: &&str| piece.len() < 256 && !piece.contains('\n');
    let pieces: HashSet<&str> =
        source.split(['"', '\'', '`']).filter(could_be_a_specifier).collect();
    pieces.into_iter().map(|piece| (piece.to_owned(), 0)).collect()
}

/// A file that does not parse has none.
pub(super) fn parsed_imports(path: &Path, source: &str) -> Vec<Import> {
    isolated::run_blocking(
        Task::Imports { path: path.to_string_lossy().into_owned() },
        source.to_owned(),
    )
    .unwrap_or_default()
}

/// It runs in the helper.
pub(super) fn parse(path: &Path, source: &str) -> Vec<Import> {
    let allocator = Allocator::default();
    let source_type = SourceType::unambiguous().with_typescript(is_typescript(path));
    let options = ParseOptions { allow_return_outside_function: true, ..ParseOptions::default() };
    let mut imports = Imports::default();
    imports.visit_program(
        &Parser::new(&allocator, source, source_type).with_options(options).parse().program,
    );
    let found = imports.0.into_iter().take(MAX_IMPORTS_A_FILE);
    found.map(|(specifier, offset)| (specifier, Place::of(source, offset).line + 1)).collect()
}

/// Specifiers with their byte offsets. An import of types alone loads nothing, and is left out.
#[derive(Default)]
struct Imports(Vec<(String, u32)>);

impl<'a> Visit<'a> for Imports {
    fn enter_node(&mut self, node: AstKind<'a>) {
        let is_type = |specifier: &ImportDeclarationSpecifier<'_>| match specifier {
            ImportDeclarationSpecifier::ImportSpecifier(named) => named.import_kind.is_type(),
            _ => false,
        };
        let literal = match node {
            AstKind::ImportDeclaration(import) if import.import_kind.is_value() => {
                let only_types = import
                    .specifiers
                    .as_ref()
                    .is_some_and(|all| !all.is_empty() && all.iter().all(is_type));
                (!only_types).then_some(&import.source)
            }
            AstKind::ExportFromDeclaration(export) if export.export_kind.is_value() => {
                Some(&export.source)
            }
            AstKind::ExportAllDeclaration(export) if export.export_kind.is_value() => {
                Some(&export.source)
            }
            AstKind::CallExpression(call) => call.common_js_require(),
            AstKind::ImportExpression(import) => match &import.source {
                Expression::StringLiteral(literal) => Some(&**literal),
                Expression::TemplateLiteral(template) => {
                    self.0.extend(
                        template.single_quasi().map(|text| (text.to_string(), template.span.start)),
                    );
                    None
                }
                _ => None,
            },
            _ => None,
        };
        self.0.extend(literal.map(|literal| (literal.value.to_string(), literal.span.start)));
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    /// Calls `use_it` with the first file and the project.
    pub(in crate::source) fn in_project<T>(
        files: &[(&str, &str)],
        use_it: impl FnOnce(&Path, &Path) -> T,
    ) -> T {
        let folder = tempfile::tempdir().unwrap();
        let project = folder.path().canonicalize().unwrap();
        for (name, text) in files {
            std::fs::create_dir_all(project.join(name).parent().unwrap()).unwrap();
            std::fs::write(project.join(name), text).unwrap();
        }
        use_it(&project.join(files[0].0), &project)
    }

    #[test]
    fn own_files_are_those_imported_and_not_those_mentioned() {
        let files = [
            (
                "s.mjs",
                "import './a.cjs'; import('./later.ts'); import 'p'; write('./state.json', './made.js');",
            ),
            ("a.cjs", "require('./rates'); require('./node_modules/p'); require('./absent');"),
            ("later.ts", "import './s.mjs'; import type { A } from './made.js';"),
            ("rates.json", "[\"./made.js\"]"),
            ("node_modules/p/index.js", ""),
            ("state.json", "{}"),
            ("made.js", ""),
        ];
        in_project(&files, |script, project| {
            let expected =
                ["s.mjs", "a.cjs", "later.ts", "rates.json"].map(|name| project.join(name));
            assert_eq!(own_files(script, project), expected);
        });
    }
}
