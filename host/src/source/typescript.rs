//! A TypeScript file as JavaScript. `translate.rs` does the work, in the parser's own process.

use std::path::Path;
use std::sync::LazyLock;

use super::SourceError;
use super::answers::Answers;
pub use super::isolated::MAX_SOURCE;
use super::isolated::Task;
use super::tsconfig::{Dialect, Settings};
use crate::account::Account;

type Stripped = Result<String, SourceError>;

/// Whether the file's name marks it as TypeScript.
pub fn is_typescript(path: &Path) -> bool {
    path.extension()
        .is_some_and(|found| ["ts", "mts", "cts", "tsx"].iter().any(|known| found == *known))
}

/// How a TypeScript file is to be translated, if it can be.
pub(crate) fn dialect_of(path: &Path) -> Result<Dialect, SourceError> {
    if path.extension().is_some_and(|extension| extension == "tsx") {
        return Err(SourceError::of_file(
            "JSX cannot be translated; compile the file to JavaScript first",
        ));
    }
    Settings::of(path).map(|settings| settings.dialect)
}

/// Turns a TypeScript module into JavaScript whose stack traces need no source map. The outer error
/// is the host's fault and not the file's: it says what the host lacks.
pub(crate) async fn strip(
    source: &str,
    dialect: Dialect,
    account: &Account,
) -> Result<Stripped, String> {
    static ANSWERS: LazyLock<Answers<Stripped>> = LazyLock::new(Answers::default);
    ANSWERS
        .ask(Task::Strip { dialect }, source, account)
        .await
        .or_else(|failure| failure.blame().map(Err))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::isolated;

    fn stripped(source: &str) -> Stripped {
        let answer =
            isolated::run_blocking(Task::Strip { dialect: Dialect::default() }, source.to_owned());
        answer.unwrap_or_else(|failure| Err(failure.blame().unwrap()))
    }

    /// Each `atN` in the source lies on line N, and must stay there.
    fn assert_marks_stay(source: &str) {
        let code = stripped(source).unwrap();
        let marked =
            source.lines().zip(1..).filter(|(line, number)| line.contains(&format!("at{number}(")));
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
        assert_eq!(stripped("\nclass A { accessor a = 1 }").unwrap_err().line, 2);
    }

    #[test]
    fn hostile_source_is_an_error() {
        let doubling: String = (1..48).map(|n| format!("A{n} = A{0} + A{0},", n - 1)).collect();
        for source in ["[".repeat(2_000_000), format!("enum E {{ A0 = 'x', {doubling} }}")] {
            assert!(stripped(&source).unwrap_err().message.contains("too complex"));
        }
        assert!(
            stripped(&" ".repeat(MAX_SOURCE + 1))
                .unwrap_err()
                .message
                .contains("larger than 8 MiB")
        );
    }
}
