//! TypeScript to JavaScript, with each token on its source line.

use std::path::Path;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use lru::LruCache;
use oxc::allocator::Allocator;
use oxc::diagnostics::Diagnostics;
use oxc::parser::Parser;
use oxc::semantic::SemanticBuilder;
use oxc::span::SourceType;
use oxc::transformer::{Module, TransformOptions, Transformer};

pub use super::isolated::MAX_SOURCE;
use super::isolated::{self, ParserFailure};
use super::{SourceError, layout};

const CACHE_BYTES: usize = 32 << 20;
const ENTRY_OVERHEAD: usize = 256;

type Stripped = Result<String, SourceError>;

/// Whether the file's name marks it as a TypeScript module.
pub fn is_typescript(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "ts" || extension == "mts")
}

/// Turns a TypeScript module into JavaScript whose stack traces need no source map. It blocks.
pub fn strip(source: &str, path: &Path) -> Stripped {
    let key = blake3::hash(source.as_bytes());
    if let Some(known) = cache().entries.get(&key) {
        return known.clone();
    }
    let stripped = match isolated::run(source, || transform(source, path)) {
        Ok(stripped) => stripped,
        Err(passing @ ParserFailure::NotStarted(_)) => return Err(SourceError::of_file(passing.to_string())),
        Err(lasting) => Err(SourceError::of_file(lasting.to_string())),
    };
    cache().remember(key, stripped.clone());
    stripped
}

fn transform(source: &str, path: &Path) -> Stripped {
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

struct Cache {
    entries: LruCache<blake3::Hash, Stripped>,
    bytes: usize,
}

fn cache() -> MutexGuard<'static, Cache> {
    static CACHE: LazyLock<Mutex<Cache>> =
        LazyLock::new(|| Mutex::new(Cache { entries: LruCache::unbounded(), bytes: 0 }));
    CACHE.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Cache {
    fn remember(&mut self, key: blake3::Hash, stripped: Stripped) {
        let weight = |entry: &Stripped| ENTRY_OVERHEAD + entry.as_ref().unwrap_or_else(|error| &error.message).len();
        self.bytes += weight(&stripped);
        if let Some(replaced) = self.entries.put(key, stripped) {
            self.bytes -= weight(&replaced);
        }
        while self.bytes > CACHE_BYTES
            && let Some((_, evicted)) = self.entries.pop_lru()
        {
            self.bytes -= weight(&evicted);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stripped(source: &str) -> Stripped {
        strip(source, Path::new("/project/s.ts"))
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

    #[test]
    fn the_cache_drops_its_oldest_entries_past_its_size() {
        let mut cache = Cache { entries: LruCache::unbounded(), bytes: 0 };
        let keys = [b"a", b"b", b"c"].map(|name| blake3::hash(name));
        for key in keys {
            cache.remember(key, Ok(" ".repeat(CACHE_BYTES / 3)));
        }
        assert_eq!(keys.map(|key| cache.entries.contains(&key)), [false, true, true]);
    }
}
