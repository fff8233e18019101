//! Finds imports, in a step's own code, of built-ins that the sandbox lacks.

use std::path::Path;

use stepwell_runner::StaticWarning;

use super::imports::{Import, parsed_imports, quoted_strings, walk};

/// `is_unsupported` is asked about names without `node:`. A file that does not parse gives no
/// warning.
pub fn unsupported_imports(
    script: &Path,
    project: &Path,
    is_unsupported: fn(&str) -> bool,
) -> Vec<StaticWarning> {
    let warning = |file: &Path, (specifier, line): &Import| {
        let name = Some(specifier.strip_prefix("node:").unwrap_or(specifier))
            .filter(|name| is_unsupported(name))?;
        let message = format!(
            "node:{name} can be imported in the sandbox, but throws when used; \
             if this step uses it, give the step `backend: node`"
        );
        Some(StaticWarning { file: file.to_owned(), line: *line, message })
    };
    let warnings_by = |imports_of| -> Vec<_> {
        let files = walk(script, project, imports_of);
        files
            .iter()
            .flat_map(|(file, imports)| imports.iter().filter_map(|import| warning(file, import)))
            .collect()
    };
    if warnings_by(quoted_strings).is_empty() { Vec::new() } else { warnings_by(parsed_imports) }
}

#[cfg(test)]
mod tests {
    use super::super::imports::tests::in_project;
    use super::*;

    /// `file:line` of each warning for the first file.
    fn warned(files: &[(&str, &str)]) -> Vec<String> {
        in_project(files, |script, project| {
            let place = |found: &StaticWarning| {
                format!("{}:{}", found.file.strip_prefix(project).unwrap().display(), found.line)
            };
            unsupported_imports(script, project, |name| name == "net").iter().map(place).collect()
        })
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
        let files = [
            ("s.ts", own),
            ("node_modules/p/i.js", "import 'net';"),
            ("unused.js", "import 'net';"),
        ];
        assert_eq!(warned(&files), [""; 0]);
    }

    #[test]
    fn a_file_that_overflows_the_parser_gives_no_warning() {
        assert_eq!(
            warned(&[("s.mjs", &format!("import 'net';{}", "(".repeat(2_000_000)))]),
            [""; 0]
        );
    }
}
