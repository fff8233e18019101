//! TypeScript to JavaScript, with each token on its source line.

use std::path::Path;
use std::sync::LazyLock;

use oxc::allocator::Allocator;
use oxc::diagnostics::Diagnostics;
use oxc::parser::Parser;
use oxc::semantic::SemanticBuilder;
use oxc::span::SourceType;
use oxc::transformer::{Module, TransformOptions, Transformer};

pub use super::isolated::MAX_SOURCE;
use super::isolated::{self, Task};
use super::{SourceError, layout};
use crate::account::Account;
use crate::recent::Recent;

const CACHE_BYTES: usize = 32 << 20;

type Stripped = Result<String, SourceError>;

/// Whether the file's name marks it as a TypeScript module.
pub fn is_typescript(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "ts" || extension == "mts")
}

/// Turns a TypeScript module into JavaScript whose stack traces need no source map. The outer error is the host's
/// fault and not the file's: it says what the host lacks.
pub(crate) async fn strip(source: String, path: &Path, account: &Account) -> Result<Stripped, String> {
    static ANSWERS: LazyLock<Recent<blake3::Hash, Stripped, CACHE_BYTES>> = LazyLock::new(Recent::default);
    let key = blake3::hash(source.as_bytes());
    if let Some(known) = ANSWERS.get(&key) {
        return Ok(known);
    }
    let task = Task::Strip { path: path.to_string_lossy().into_owned() };
    // Only the parser's own answers are kept. A helper that ran out of time or memory may not do so again.
    match isolated::run::<Stripped>(task, source, account).await {
        Ok(stripped) => {
            ANSWERS.keep(key, stripped.clone(), stripped.as_ref().unwrap_or_else(|error| &error.message).len());
            Ok(stripped)
        }
        Err(failure) => failure.blame().map(Err),
    }
}

/// It runs in the helper.
pub(super) fn transform(source: &str, path: &Path) -> Stripped {
    let source = source.strip_prefix('\u{feff}').unwrap_or(source);
    let check = |diagnostics: &Diagnostics| match diagnostics.first() {
        Some(diagnostic) => Err(SourceError::from_diagnostic(diagnostic, source)),
        None => Ok(()),
    };

    let allocator = Allocator::default();
    let mut parsed = Parser::new(&allocator, source, SourceType::ts().with_module(true)).parse();
    check(&parsed.diagnostics)?;
    let analysed = SemanticBuilder::new_compiler().with_enum_eval(true).build(&parsed.program);
    check(&analysed.diagnostics)?;
    let scoping = analysed.semantic.into_scoping();
    let mut options = TransformOptions::default();
    options.env.module = Module::Esm;
    let transformer = Transformer::new(&allocator, path, &options);
    // Its warnings are errors too: each is about code that it would get wrong.
    check(&transformer.build_with_scoping(scoping, &mut parsed.program).diagnostics)?;
    Ok(layout::print_in_place(&parsed.program))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stripped(source: &str) -> Stripped {
        let answer = isolated::run_blocking(Task::Strip { path: "/project/s.ts".to_owned() }, source.to_owned());
        answer.unwrap_or_else(|failure| Err(failure.blame().unwrap()))
    }

    /// Each `atN` in the source lies on line N, and must stay there.
    fn assert_marks_stay(source: &str) {
        let code = stripped(source).unwrap();
        let marked = source.lines().zip(1..).filter(|(line, number)| line.contains(&format!("at{number}(")));
        let numbers: Vec<usize> = marked.map(|(_, number)| number).collect();
        assert!(!numbers.is_empty());
        for number in numbers {
            let line = code.lines().nth(number - 1).unwrap_or_default();
            assert!(line.contains(&format!("at{number}(")), "line {number} moved in:\n{code}");
        }
    }

    #[test]
    fn calls_stay_on_their_lines() {
        for source in [
            "interface A {\n  a: 1\n}\n\n// note\nat6()\nif (x) { at7(); at7() }\nat8()",
            "enum E {\n  A,\n  B = at3(),\n}\nenum F { A, B, C }\nat6()",
            "namespace N {\n  export const a = at2()\n  export function f() {\n    at4()\n  }\n}\nat7()",
            "class K {\n  m() {\n    at3()\n  }\n  constructor(\n    private a = at6(),\n  ) {\n    at8()\n  }\n}",
            "function* f() {\n  yield (\n    at3()\n  )\n  return (\n    at6() +\n    at7()\n  )\n}\nthrow (\n  at11()\n)",
            "const t = `a\n  ${at2()} b\n${\n  at4()\n}`\nat6()",
            "promise\n  .at2((a: number) => a)\n\n  .at4<string>({ a, b,\n    c: at5() })",
            "#!/usr/bin/env node\ntype T = 1\nat3()",
            "\u{feff}const s = '😀😀'; at1()\r\ntype T = 1\r\nat3(`a\r\nb`)\r\nat5()",
            "const f = async <T>\n(a: T):\n  Promise<T> =>\n  at4();\n(\n  a as any\n)++\nat8()",
        ] {
            assert_marks_stay(source);
        }
    }

    #[test]
    fn columns_stay_where_types_were_erased() {
        let source = "const value: Map<string, number> = make<string>(key as string, fail());";
        assert_eq!(stripped(source).unwrap().find("fail"), source.find("fail"));
    }

    #[test]
    fn a_fault_names_its_place() {
        let error = stripped("let a = 1;\n\nconst b: = 2;").unwrap_err();
        assert_eq!((error.line, error.column), (3, 10));
        assert_eq!(stripped("let a = 1;\nlet a = 2;").unwrap_err().line, 2);
        assert_eq!(stripped("\nimport a = require('a'); a();").unwrap_err().line, 2);
    }

    #[test]
    fn hostile_source_is_an_error() {
        let doubling: String = (1..48).map(|n| format!("A{n} = A{0} + A{0},", n - 1)).collect();
        for source in ["[".repeat(2_000_000), format!("enum E {{ A0 = 'x', {doubling} }}")] {
            assert!(stripped(&source).unwrap_err().message.contains("too complex"));
        }
        assert!(stripped(&" ".repeat(MAX_SOURCE + 1)).unwrap_err().message.contains("larger than 8 MiB"));
    }
}
