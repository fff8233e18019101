//! Turns inline code, in any of its shapes, into an ES module or CommonJS. Every token stays on its
//! line.

use oxc::allocator::Allocator;
use oxc::ast::ast::{Program, Statement};
use oxc::semantic::SemanticBuilder;
use oxc::span::GetSpan;
use stepwell_runner::Language;

use super::entry::{Code, Format};
use super::outline::{Outline, bare_function, mentions_commonjs, parse};
use super::tsconfig::Dialect;
use super::{SourceError, translate};

/// The name by which oxc's code calls guest-shims/js/shared/runtime.js.
const RUNTIME: &str = "babelHelpers";
/// `RETURNED` in guest-shims/js/shared/handler.js.
const RETURNED: &str = "__returned";

/// False for JavaScript that needs no change if it compiles as a module. It is quick, and errs only
/// towards yes.
pub(super) fn may_need_reshaping(source: &str) -> bool {
    mentions_commonjs(source) || may_end_in_function(source)
}

/// Whether some statement may begin with a function. What stands before a function inside an
/// expression rules it out.
fn may_end_in_function(source: &str) -> bool {
    let begins_statement = |before: &str| {
        let before = before.trim_end_matches(['(', ' ', '\t']);
        let before =
            before.strip_suffix("async").unwrap_or(before).trim_end_matches(['(', ' ', '\t']);
        before.is_empty()
            || before.ends_with([';', '}', '/', '\n', '\r', '\u{feff}', '\u{2028}', '\u{2029}'])
    };
    let begins_arrow = |at: usize| match source[..at].trim_end().strip_suffix(')') {
        // Parameters that hold brackets of their own are not worth matching here.
        Some(parameters) => match parameters.rfind(['(', ')']) {
            Some(opening) if parameters[opening..].starts_with('(') => {
                begins_statement(&parameters[..opening])
            }
            _ => true,
        },
        None => {
            let is_in_name =
                |character: char| character.is_alphanumeric() || "_$".contains(character);
            begins_statement(source[..at].trim_end().trim_end_matches(is_in_name))
        }
    };
    source.match_indices("function").any(|(at, _)| begins_statement(&source[..at]))
        || source.match_indices("=>").any(|(at, _)| begins_arrow(at))
}

/// JavaScript that does not parse comes back as it is, for the engine to say why.
pub(super) fn reshape(source: &str, language: Language) -> Result<Code, SourceError> {
    let source = export_bare_function(source.strip_prefix('\u{feff}').unwrap_or(source), language);
    let source = match language {
        Language::JavaScript => source,
        Language::TypeScript => translate::strip_types(&source, Dialect::default())?,
    };
    let allocator = Allocator::default();
    let parsed = parse(&allocator, &source, Language::JavaScript);
    if let Some(fault) = parsed.diagnostics.first() {
        // An engine would blame the first `return` outside a function.
        if source.contains("return") {
            return Err(SourceError::from_diagnostic(fault, &source));
        }
        return Ok(Code::of_text(Format::Module, source.as_str()));
    }
    let outline = Outline::of(
        &parsed.program,
        SemanticBuilder::new().build(&parsed.program).semantic.scoping(),
    );
    if !outline.is_module && !outline.commonjs_variables.is_empty() {
        return Ok(Code::of_text(Format::Commonjs, source.as_str()));
    }
    let module = if outline.returns { wrap_in_function(&parsed.program)? } else { source.clone() };
    Ok(Code::of_text(Format::Module, with_runtime(module, &outline, false)))
}

/// Whether code is valid as TypeScript, and not as JavaScript.
pub(super) fn is_only_typescript(source: &str) -> bool {
    let parses = |language| {
        parse(&Allocator::default(), &export_bare_function(source, language), language)
            .diagnostics
            .is_empty()
    };
    !parses(Language::JavaScript) && parses(Language::TypeScript)
}

fn export_bare_function(source: &str, language: Language) -> String {
    let allocator = Allocator::default();
    // A function with no name is a fault as a statement, and one that the parser reads past.
    let program = parse(&allocator, source, language).program;
    let mut source = source.to_owned();
    if let Some(function) = bare_function(&program) {
        let outline =
            Outline::of(&program, SemanticBuilder::new().build(&program).semantic.scoping());
        if !outline.has_default_export && !outline.returns {
            match function {
                Statement::FunctionDeclaration(declared) if let Some(name) = &declared.id => {
                    source.push_str(&format!("\nexport default {};", name.name));
                }
                _ => source.insert_str(function.span().start as usize, "export default "),
            }
        }
    }
    source
}

/// Puts all but the imports in a function, whose result the module exports.
fn wrap_in_function(program: &Program<'_>) -> Result<String, SourceError> {
    let source = program.source_text;
    let leading = program
        .body
        .iter()
        .take_while(|statement| matches!(statement, Statement::ImportDeclaration(_)));
    let mut copied = leading.last().map_or(0, |import| import.span().end as usize);
    let mut module = format!(
        "{};export const {RETURNED} = await (async () => {{",
        without_hashbang(&source[..copied])
    );
    let mut moved = String::new();
    for statement in &program.body {
        let (start, mut end) = (statement.span().start as usize, statement.span().end as usize);
        match statement {
            _ if start < copied => continue,
            Statement::ImportDeclaration(_)
            | Statement::ExportFromDeclaration(_)
            | Statement::ExportAllDeclaration(_) => {
                moved.push_str(&source[start..end]);
                moved.push('\n');
            }
            Statement::ExportDeclaration(export) => end = export.declaration.span().start as usize,
            Statement::ExportNamedDeclaration(_) => {}
            Statement::ExportDefaultDeclaration(_) => {
                let message = "code with a top-level `return` cannot have a default export too; keep one of them";
                return Err(SourceError::at(message, source, start as u32));
            }
            _ => continue,
        }
        module.push_str(&without_hashbang(&source[copied..start]));
        module.push(';');
        module.extend(
            source[start + 1..end].chars().map(|old| if old.is_whitespace() { old } else { ' ' }),
        );
        copied = end;
    }
    Ok(format!("{module}{}\n}})();\n{moved}", without_hashbang(&source[copied..])))
}

fn without_hashbang(source: &str) -> String {
    source.strip_prefix("#!").map_or_else(|| source.to_owned(), |rest| format!("//{rest}"))
}

/// Gives a module the variables of CommonJS that it uses, and the functions that its decorators
/// call.
pub(super) fn with_runtime(module: String, outline: &Outline, has_decorators: bool) -> String {
    let mut variables = outline.commonjs_variables.clone();
    if variables.is_empty() && !has_decorators {
        return module;
    }
    let import = format!("\nimport {RUNTIME} from \"stepwell:runtime\";");
    if variables.is_empty() {
        return module + &import;
    }
    let mut exports = String::new();
    if !outline.has_default_export
        && variables.iter().any(|name| ["module", "exports"].contains(name))
    {
        variables.push("module: __module");
        exports.push_str("const __exports = __module.exports;");
        exports.push_str("export { __exports as default, __exports as \"module.exports\" };");
    }
    let (variables, module) = (variables.join(", "), without_hashbang(&module));
    format!("let {{ {variables} }} = {RUNTIME}.commonJs(import.meta.url);{module}{import}{exports}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_look_misses_no_shape() {
        let functions = [
            "() => 1",
            "x => x",
            "async x => x",
            "async ({ a = f() }) => a",
            "(async (a) => a)",
            "function f() {}",
        ];
        for function in functions {
            for before in
                ["", "\u{feff}", "/* note */ ", "// note\n", "import 'a';", "import a from 'a'\n  "]
            {
                let source = format!("{before}{function}");
                assert!(may_need_reshaping(&source), "{source}");
                let reshaped = reshape(&source, Language::JavaScript).unwrap().text.unwrap();
                assert!(reshaped.contains("export default"), "{reshaped}");
            }
        }
    }

    #[test]
    fn the_quick_look_passes_over_plain_code() {
        for source in [
            "output.ok = true",
            "output.names = input.users.map((user) => user.name).filter(name => name.required);",
            "const add = function (a, b) { return a + b; };\noutput.n = input.list.reduce(add);",
        ] {
            assert!(!may_need_reshaping(source), "{source}");
        }
    }
}
