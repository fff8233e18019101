//! Finds an entry point that a script defines and nothing calls.

use std::collections::HashSet;

use oxc::ast::AstKind;
use oxc::ast::ast::{
    ArrowFunctionBody, Declaration, ExportDefaultDeclarationKind, Expression, FunctionBody,
    Program, PropertyKey, Statement,
};
use oxc::ast_visit::Visit;
use oxc::semantic::Scoping;
use oxc::span::{GetSpan, Span};

use super::Finding;
use crate::source::outline::Outline;

/// What other platforms call, so that a script is written to be started by it.
const USUAL_NAMES: [&str; 7] =
    ["main", "handler", "handle", "run", "execute", "lambdaHandler", "fetch"];

#[derive(Clone, Copy)]
pub(super) enum Body<'p, 'a> {
    Expression(&'p Expression<'a>),
    Statements(&'p FunctionBody<'a>),
}

impl<'p, 'a> Body<'p, 'a> {
    /// Of an expression that makes a function.
    pub fn of(expression: &'p Expression<'a>) -> Option<Self> {
        match expression.get_inner_expression() {
            Expression::FunctionExpression(function) => {
                function.body.as_deref().map(Self::Statements)
            }
            Expression::ArrowFunctionExpression(arrow) => match &arrow.body {
                ArrowFunctionBody::FunctionBody(body) => Some(Self::Statements(body)),
                body => body.as_expression().map(Self::Expression),
            },
            _ => None,
        }
    }
}

/// How a definition can be reached from outside the script.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reach<'p> {
    Private,
    Export,
    /// A key of `exports` or `module.exports`, as that was spelt.
    CommonJs(&'p str),
    /// A key of an object that is the default export.
    DefaultObject,
}

struct Definition<'p, 'a> {
    name: &'p str,
    span: Span,
    reach: Reach<'p>,
    body: Option<Body<'p, 'a>>,
    value: Option<&'p Expression<'a>>,
}

/// A script's top level, sorted into what it defines and what it does.
#[derive(Default)]
pub(super) struct Definitions<'p, 'a> {
    all: Vec<Definition<'p, 'a>>,
    /// Whether the default export, or `module.exports`, may be a function.
    pub has_handler: bool,
    /// The offset of one that is plain data.
    exported_value: Option<u32>,
    /// The top-level names that are used by other than themselves and an export.
    used: HashSet<String>,
    /// The functions that are called by name from outside every function.
    called: HashSet<String>,
    makes_calls: bool,
    /// Whether it logs, or imports a module for its effects. A script may do so before its entry
    /// point is called.
    prepares: bool,
    /// Whether it has any other statement that defines nothing.
    works: bool,
}

impl<'p, 'a> Definitions<'p, 'a> {
    pub fn of(program: &'p Program<'a>, scoping: &Scoping) -> Self {
        let mut found = Self::default();
        for statement in &program.body {
            let known = found.all.len();
            let only_exports = found.sort(statement, program.source_text);
            let own: Vec<&str> =
                found.all[known..].iter().map(|definition| definition.name).collect();
            let mut uses = Uses { found: &mut found, scoping, own, only_exports, functions: 0 };
            uses.visit_statement(statement);
        }
        found
    }

    /// Gives whether the statement hands its names out, which is no use of them.
    fn sort(&mut self, statement: &'p Statement<'a>, source: &'p str) -> bool {
        match statement {
            Statement::ExportDeclaration(export) => {
                self.declare(&export.declaration, Reach::Export)
            }
            Statement::ExportNamedDeclaration(export) => {
                for specifier in &export.specifiers {
                    self.has_handler |= specifier.exported.name() == "default";
                    if let Some(local) =
                        self.all.iter_mut().find(|known| specifier.local.name() == known.name)
                    {
                        local.reach = Reach::Export;
                    }
                }
                return true;
            }
            Statement::ExportFromDeclaration(export) => {
                self.has_handler |= export
                    .specifiers
                    .iter()
                    .any(|specifier| specifier.exported.name() == "default");
            }
            Statement::ExportDefaultDeclaration(export) => match &export.declaration {
                ExportDefaultDeclarationKind::FunctionDeclaration(_) => self.has_handler = true,
                other => {
                    if let Some(value) = other.as_expression() {
                        self.export_whole(value, Reach::DefaultObject);
                        return true;
                    }
                }
            },
            Statement::TSExportAssignment(_) => self.has_handler = true,
            Statement::ImportDeclaration(import) => self.prepares |= import.specifiers.is_none(),
            Statement::ExpressionStatement(statement) => {
                return self.sort_expression(&statement.expression, source);
            }
            Statement::EmptyStatement(_) | Statement::ExportAllDeclaration(_) => {}
            other => match other.as_declaration() {
                Some(declaration) => self.declare(declaration, Reach::Private),
                None => self.works = true,
            },
        }
        false
    }

    fn sort_expression(&mut self, expression: &'p Expression<'a>, source: &'p str) -> bool {
        match expression {
            Expression::AssignmentExpression(assignment) => {
                let (target, value) =
                    (assignment.left.span().source_text(source), &assignment.right);
                match target.rsplit_once('.') {
                    Some(("module", "exports") | ("exports" | "module.exports", "default")) => {
                        self.export_whole(value, Reach::CommonJs("module.exports"));
                    }
                    Some((object @ ("exports" | "module.exports"), name)) => {
                        self.define_key(name, assignment.span, value, Reach::CommonJs(object));
                    }
                    _ => self.works = true,
                }
                return true;
            }
            Expression::CallExpression(call) => {
                let text = call.span.source_text(source);
                if text.starts_with("Object.defineProperty(exports,") {
                    return true;
                }
                let prepares = text.starts_with("console.") || call.callee_name() == Some("config");
                *if prepares || call.is_require_call() {
                    &mut self.prepares
                } else {
                    &mut self.works
                } = true;
            }
            _ => self.works = true,
        }
        false
    }

    fn declare(&mut self, declaration: &'p Declaration<'a>, reach: Reach<'p>) {
        match declaration {
            Declaration::FunctionDeclaration(function) => {
                if let (Some(id), Some(body)) = (&function.id, function.body.as_deref()) {
                    let body = Some(Body::Statements(body));
                    self.all.push(Definition {
                        name: id.name.as_str(),
                        span: id.span,
                        reach,
                        body,
                        value: None,
                    });
                }
            }
            Declaration::VariableDeclaration(variables) => {
                for variable in &variables.declarations {
                    if let (Some(id), Some(value)) =
                        (variable.id.get_binding_identifier(), &variable.init)
                    {
                        let (name, body) = (id.name.as_str(), Body::of(value));
                        self.all.push(Definition {
                            name,
                            span: id.span,
                            reach,
                            body,
                            value: Some(value),
                        });
                    }
                }
            }
            _ => {}
        }
    }

    fn define_key(
        &mut self,
        name: &'p str,
        span: Span,
        value: &'p Expression<'a>,
        reach: Reach<'p>,
    ) {
        let named =
            value.get_identifier_reference().and_then(|own| self.function(own.name.as_str()));
        self.all.push(Definition {
            name,
            span,
            reach,
            body: Body::of(value).or(named),
            value: Some(value),
        });
    }

    fn export_whole(&mut self, exported: &'p Expression<'a>, reach: Reach<'p>) {
        let variable = self.all.iter().find(|known| exported.is_specific_id(known.name));
        match variable
            .and_then(|variable| variable.value)
            .unwrap_or(exported)
            .get_inner_expression()
        {
            Expression::ObjectExpression(object) => {
                self.exported_value = Some(exported.span().start);
                for property in
                    object.properties.iter().filter_map(|property| property.as_property())
                {
                    if let PropertyKey::StaticIdentifier(key) = &property.key {
                        self.has_handler |= key.name == "default";
                        self.define_key(key.name.as_str(), key.span, &property.value, reach);
                    }
                }
            }
            Expression::ArrayExpression(_)
            | Expression::BinaryExpression(_)
            | Expression::TemplateLiteral(_) => {
                self.exported_value = Some(exported.span().start);
            }
            literal if literal.is_literal() => self.exported_value = Some(exported.span().start),
            _ => self.has_handler = true,
        }
    }

    /// The body of a top-level function.
    pub fn function(&self, name: &str) -> Option<Body<'p, 'a>> {
        self.all.iter().find(|known| known.name == name)?.body
    }

    pub fn uncalled(&self, outline: &Outline) -> Option<Finding> {
        if self.works || self.used.contains("exports") || self.used.contains("module") {
            return None;
        }
        let is_usual = |definition: &Definition<'_, '_>| USUAL_NAMES.contains(&definition.name);
        let is_exported = |definition: &Definition<'_, '_>| definition.reach != Reach::Private;
        let may_have_run = self.prepares
            || outline.awaits
            || self.all.iter().any(|it| it.body.is_some() && self.called.contains(it.name));
        let is_entry_point = |definition: &&Definition<'_, '_>| match (
            is_usual(definition),
            is_exported(definition),
        ) {
            // A wrapper may have made the function.
            (true, true) => {
                definition.body.is_some() || definition.value.is_some_and(|it| !it.is_literal())
            }
            (true, false) => definition.body.is_some(),
            (false, exported) => {
                definition.body.is_some() && !may_have_run && (exported || !self.makes_calls)
            }
        };
        let unused = self.all.iter().filter(|definition| !self.used.contains(definition.name));
        let Definition { name, span, reach, .. } = unused
            .filter(is_entry_point)
            .max_by_key(|definition| (is_usual(definition), is_exported(definition)))?;
        let fix = match reach {
            Reach::Private if !outline.is_module => {
                format!("call it, or add `export default {name};`")
            }
            Reach::Private | Reach::Export => format!("add `export default {name};`"),
            Reach::CommonJs(object) => {
                format!(
                    "add `module.exports = {object}.{name};`, which is CommonJS for `export default`"
                )
            }
            Reach::DefaultObject => {
                "write `export default` before the function itself, not an object".to_owned()
            }
        };
        Some((format!("the script defines `{name}`, but nothing calls it; {fix}"), span.start))
    }

    pub fn exported_value(&self) -> Option<Finding> {
        let message = "only an exported function gives a result, so the step gave nothing; `return` this value instead";
        Some((message.to_owned(), self.exported_value?))
    }
}

/// Notes what one top-level statement uses and calls.
struct Uses<'f, 'p, 'a> {
    found: &'f mut Definitions<'p, 'a>,
    scoping: &'f Scoping,
    /// What the statement defines.
    own: Vec<&'p str>,
    only_exports: bool,
    functions: usize,
}

impl<'a> Visit<'a> for Uses<'_, '_, '_> {
    fn enter_node(&mut self, node: AstKind<'a>) {
        match node {
            AstKind::Function(_) | AstKind::ArrowFunctionExpression(_) => self.functions += 1,
            AstKind::NewExpression(_) => self.found.makes_calls |= self.functions == 0,
            AstKind::CallExpression(call) if self.functions == 0 && !call.is_require_call() => {
                self.found.makes_calls = true;
                self.found.called.extend(
                    call.callee.get_identifier_reference().map(|name| name.name.to_string()),
                );
            }
            AstKind::IdentifierReference(identifier)
                if self.functions > 0 || !self.only_exports =>
            {
                let symbol = identifier
                    .reference_id
                    .get()
                    .and_then(|id| self.scoping.get_reference(id).symbol_id());
                let is_top_level = match symbol {
                    Some(symbol) => {
                        self.scoping.symbol_scope_id(symbol) == self.scoping.root_scope_id()
                    }
                    None => self.functions == 0,
                };
                if is_top_level && !self.own.contains(&identifier.name.as_str()) {
                    self.found.used.insert(identifier.name.to_string());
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
