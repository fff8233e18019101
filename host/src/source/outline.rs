//! What a script's top level is made of.

use oxc::allocator::Allocator;
use oxc::ast::AstKind;
use oxc::ast::ast::{Expression, Program, Statement};
use oxc::ast_visit::Visit;
use oxc::parser::{ParseOptions, Parser, ParserReturn};
use oxc::semantic::Scoping;
use oxc::span::SourceType;
use stepwell_runner::Language;

const COMMONJS_VARIABLES: [&str; 5] = ["require", "module", "exports", "__filename", "__dirname"];

/// Parses a module that may have a top-level `return`.
pub(super) fn parse<'a>(
    allocator: &'a Allocator,
    source: &'a str,
    language: Language,
) -> ParserReturn<'a> {
    let source_type = SourceType::mjs().with_typescript(language == Language::TypeScript);
    let options = ParseOptions { allow_return_outside_function: true, ..ParseOptions::default() };
    Parser::new(allocator, source, source_type).with_options(options).parse()
}

/// Whether one of CommonJS's variables may be named in this text. It is quick, and errs only
/// towards yes.
pub(super) fn mentions_commonjs(source: &str) -> bool {
    let is_in_word = |character: char| character.is_ascii_alphanumeric() || character == '_';
    let is_word = |(at, word): (usize, &str)| {
        !source[..at].ends_with(is_in_word) && !source[at + word.len()..].starts_with(is_in_word)
    };
    COMMONJS_VARIABLES.iter().any(|name| source.match_indices(name).any(is_word))
}

/// What is found outside every function, but for `import.meta` and the variables, which count
/// anywhere.
#[derive(Default)]
pub(super) struct Outline {
    pub returns: bool,
    pub awaits: bool,
    /// Syntax that only an ES module may have.
    pub is_module: bool,
    pub has_default_export: bool,
    /// CommonJS's variables that are used and not declared. To ask for a `typeof` is no use.
    pub commonjs_variables: Vec<&'static str>,
}

impl Outline {
    pub fn of(program: &Program<'_>, scoping: &Scoping) -> Self {
        let mut walk =
            Walk { outline: Self::default(), scoping, functions: 0, after_typeof: false };
        walk.visit_program(program);
        let mut outline = walk.outline;
        outline.is_module |=
            outline.awaits || program.body.iter().any(Statement::is_module_declaration);
        outline
    }
}

struct Walk<'s> {
    outline: Outline,
    scoping: &'s Scoping,
    /// How many functions enclose the node in hand.
    functions: usize,
    after_typeof: bool,
}

impl<'a> Visit<'a> for Walk<'_> {
    fn enter_node(&mut self, node: AstKind<'a>) {
        let (outline, at_top) = (&mut self.outline, self.functions == 0);
        let after_typeof = std::mem::take(&mut self.after_typeof);
        match node {
            AstKind::Function(_) | AstKind::ArrowFunctionExpression(_) => self.functions += 1,
            AstKind::ReturnStatement(_) => outline.returns |= at_top,
            AstKind::AwaitExpression(_) => outline.awaits |= at_top,
            AstKind::ForOfStatement(each) => outline.awaits |= at_top && each.r#await,
            AstKind::VariableDeclaration(declaration) => {
                outline.awaits |= at_top && declaration.kind.is_await()
            }
            AstKind::ImportMeta(_) => outline.is_module = true,
            AstKind::ExportDefaultDeclaration(_) => outline.has_default_export = true,
            AstKind::ExportSpecifier(export) => {
                outline.has_default_export |= export.exported.name() == "default"
            }
            AstKind::UnaryExpression(unary) => self.after_typeof = unary.operator.is_typeof(),
            AstKind::IdentifierReference(identifier) if !after_typeof => {
                let is_declared =
                    identifier.reference_id.get().is_some_and(|id| self.scoping.has_binding(id));
                if let Some(name) =
                    COMMONJS_VARIABLES.into_iter().find(|name| identifier.name == *name)
                    && !is_declared
                    && !outline.commonjs_variables.contains(&name)
                {
                    outline.commonjs_variables.push(name);
                }
            }
            _ => {}
        }
    }

    fn leave_node(&mut self, node: AstKind<'a>) {
        if matches!(node, AstKind::Function(_) | AstKind::ArrowFunctionExpression(_)) {
            self.functions -= 1;
        }
    }
}

/// The function that inline code consists of: a declaration that has only imports and types beside
/// it, or a last statement that makes a function and could do nothing with it.
pub(super) fn bare_function<'p, 'a>(program: &'p Program<'a>) -> Option<&'p Statement<'a>> {
    let mut code = program.body.iter().filter(|statement| !is_import_or_type(statement));
    let last = code.next_back()?;
    let is_bare = match last {
        Statement::FunctionDeclaration(function) => function.id.is_none() || code.next().is_none(),
        Statement::ExpressionStatement(statement) => {
            statement.expression.get_inner_expression().is_function()
        }
        _ => false,
    };
    is_bare.then_some(last)
}

pub(super) fn is_import_or_type(statement: &Statement<'_>) -> bool {
    let is_require = |value: &Expression<'_>| matches!(value, Expression::CallExpression(call) if call.is_require_call());
    match statement {
        Statement::VariableDeclaration(variables) if !variables.declare => variables
            .declarations
            .iter()
            .all(|variable| variable.init.as_ref().is_some_and(is_require)),
        Statement::FunctionDeclaration(function) => function.body.is_none(),
        Statement::ExportDeclaration(export) => export.declaration.is_type(),
        Statement::VariableDeclaration(_)
        | Statement::ImportDeclaration(_)
        | Statement::EmptyStatement(_)
        | Statement::TSImportEqualsDeclaration(_)
        | Statement::TSInterfaceDeclaration(_)
        | Statement::TSTypeAliasDeclaration(_)
        | Statement::TSGlobalDeclaration(_) => true,
        _ => false,
    }
}
