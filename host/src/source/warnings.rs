//! Finds imports, in a step's own code, of built-ins that the sandbox lacks.

use std::collections::{HashSet, VecDeque};
use std::path::{Path, PathBuf};

use oxc::allocator::Allocator;
use oxc::ast::AstKind;
use oxc::ast::ast::{Expression, ImportDeclarationSpecifier};
use oxc::ast_visit::Visit;
use oxc::parser::{ParseOptions, Parser};
use oxc::span::SourceType;
use stepwell_runner::StaticWarning;

use super::error::Place;
use super::isolated::{self, MAX_SOURCE};
use super::typescript::is_typescript;

const MAX_FILES: usize = 1000;
const MAX_IMPORTS_A_FILE: usize = 1000;
const CODE_EXTENSIONS: [&str; 5] = ["js", "mjs", "cjs", "ts", "mts"];

/// A specifier and its line.
type Import = (String, u32);

/// Follows relative imports from `script`, but not into `node_modules` or out of the project and the script's folder.
/// `is_unsupported` is asked about names without `node:`. A file that does not parse gives no warning.
pub fn unsupported_imports(script: &Path, project: &Path, is_unsupported: fn(&str) -> bool) -> Vec<StaticWarning> {
    // Taking every quoted string for an import finds too much and misses nothing, so it can spare the parser.
    if walk(script, project, is_unsupported, quoted_strings).is_empty() {
        return Vec::new();
    }
    walk(script, project, is_unsupported, |path, source| {
        isolated::run(source, || parsed_imports(path, source)).unwrap_or_default()
    })
}

fn walk(
    script: &Path,
    project: &Path,
    is_unsupported: fn(&str) -> bool,
    imports_of: fn(&Path, &str) -> Vec<Import>,
) -> Vec<StaticWarning> {
    let is_own = |file: &PathBuf| {
        let mut within = [Some(project), script.parent()].into_iter().filter_map(|root| file.strip_prefix(root?).ok());
        within.any(|rest| rest.iter().all(|part| part != "node_modules"))
    };
    let mut warnings = Vec::new();
    let mut seen = HashSet::from([script.to_owned()]);
    let mut waiting = VecDeque::from([script.to_owned()]);
    while let Some(file) = waiting.pop_front() {
        let Some(source) = read(&file) else { continue };
        for (specifier, line) in imports_of(&file, &source) {
            let name = specifier.strip_prefix("node:").unwrap_or(&specifier);
            if is_unsupported(name) {
                let message = format!(
                    "node:{name} can be imported in the sandbox, but throws when used; \
                     if this step uses it, give the step `backend: node`"
                );
                warnings.push(StaticWarning { file: file.clone(), line, message });
            } else if seen.len() < MAX_FILES
                && let Some(next) = resolve(&file, &specifier).filter(is_own)
                && seen.insert(next.clone())
            {
                waiting.push_back(next);
            }
        }
    }
    warnings
}

fn read(file: &Path) -> Option<String> {
    let metadata = file.metadata().ok()?;
    let bytes = (metadata.is_file() && metadata.len() <= MAX_SOURCE as u64).then(|| std::fs::read(file))?.ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

/// The code file that a relative specifier names, with the endings that `require` adds.
fn resolve(importer: &Path, specifier: &str) -> Option<PathBuf> {
    if !specifier.starts_with("./") && !specifier.starts_with("../") {
        return None;
    }
    let folder = importer.parent()?;
    let candidates = ["", ".js", "/index.js"].map(|ending| folder.join(format!("{specifier}{ending}")));
    let is_code = |path: &Path| path.extension().is_some_and(|found| CODE_EXTENSIONS.iter().any(|code| found == *code));
    candidates.iter().find(|path| is_code(path) && path.is_file())?.canonicalize().ok()
}

fn quoted_strings(_: &Path, source: &str) -> Vec<Import> {
    let could_be_a_specifier = |piece: &&str| piece.len() < 256 && !piece.contains('\n');
    let pieces: HashSet<&str> = source.split(['"', '\'', '`']).filter(could_be_a_specifier).collect();
    pieces.into_iter().map(|piece| (piece.to_owned(), 0)).collect()
}

fn parsed_imports(path: &Path, source: &str) -> Vec<Import> {
    let allocator = Allocator::default();
    let source_type = SourceType::unambiguous().with_typescript(is_typescript(path));
    let options = ParseOptions { allow_return_outside_function: true, ..ParseOptions::default() };
    let mut imports = Imports::default();
    imports.visit_program(&Parser::new(&allocator, source, source_type).with_options(options).parse().program);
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
                let only_types =
                    import.specifiers.as_ref().is_some_and(|all| !all.is_empty() && all.iter().all(is_type));
                (!only_types).then_some(&import.source)
            }
            AstKind::ExportFromDeclaration(export) if export.export_kind.is_value() => Some(&export.source),
            AstKind::ExportAllDeclaration(export) if export.export_kind.is_value() => Some(&export.source),
            AstKind::CallExpression(call) => call.common_js_require(),
            AstKind::ImportExpression(import) => match &import.source {
                Expression::StringLiteral(literal) => Some(&**literal),
                Expression::TemplateLiteral(template) => {
                    self.0.extend(template.single_quasi().map(|text| (text.to_string(), template.span.start)));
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
mod tests {
    use super::*;

    /// `file:line` of each warning for the first file.
    fn warned(files: &[(&str, &str)]) -> Vec<String> {
        let folder = tempfile::tempdir().unwrap();
        let project = folder.path().canonicalize().unwrap();
        for (name, text) in files {
            std::fs::create_dir_all(project.join(name).parent().unwrap()).unwrap();
            std::fs::write(project.join(name), text).unwrap();
        }
        let warnings = unsupported_imports(&project.join(files[0].0), &project, |name| name == "net");
        let place =
            |found: &StaticWarning| format!("{}:{}", found.file.strip_prefix(&project).unwrap().display(), found.line);
        warnings.iter().map(place).collect()
    }

    #[test]
    fn every_form_of_import_is_found_through_relative_files() {
        let files = [
            ("s.mjs", "import 'node:net';\nawait import(`net`);\nexport * from './lib/a.ts';"),
            ("lib/a.ts", "import '../s.mjs';\nexport { connect } from 'net';\nimport './b.cjs';"),
            ("lib/b.cjs", "require('./c');"),
            ("lib/c.js", "\r\n\r\nmodule.exports = () => require(\"node:net\");"),
        ];
        assert_eq!(warned(&files), ["s.mjs:1", "s.mjs:2", "lib/a.ts:2", "lib/c.js:3"]);
    }

    #[test]
    fn mentions_types_and_packages_are_not_warned_of() {
        let own = "// import 'net'\nimport type { A } from 'net';\nimport { type B } from 'net';\n\
                   import './node_modules/p/i.js';\nlog('net', './unused.js');";
        let files = [("s.ts", own), ("node_modules/p/i.js", "import 'net';"), ("unused.js", "import 'net';")];
        assert_eq!(warned(&files), [""; 0]);
    }

    #[test]
    fn a_file_that_overflows_the_parser_gives_no_warning() {
        assert_eq!(warned(&[("s.mjs", &format!("import 'net';{}", "(".repeat(2_000_000)))]), [""; 0]);
    }
}
