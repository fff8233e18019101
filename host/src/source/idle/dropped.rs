//! Finds a last expression that was written for its value, as at a prompt.

use oxc::ast::AstKind;
use oxc::ast::ast::{
    CallExpression, ChainElement, Expression, MemberExpression, Program, Statement,
};
use oxc::ast_visit::Visit;

use super::Finding;
use super::uncalled::{Body, Definitions};

const FIX: &str =
    "the value of the last expression is dropped, so the step gave nothing; put `return` before it";

/// Functions and methods that are called for what they give, and for nothing else.
const GIVE_VALUES: &str = "String Number Boolean parseInt parseFloat atob btoa encodeURIComponent stringify keys \
    values entries fromEntries from now randomUUID at concat every filter find findIndex findLast flat flatMap includes \
    indexOf join map match padEnd padStart reduce repeat replace replaceAll reverse slice some sort split startsWith \
    endsWith substring toFixed toISOString toLocaleString toLowerCase toSorted toString toUpperCase trim digest json text";

/// How many functions deep a value is followed.
const MAX_CALLS: usize = 3;

pub(super) fn find(program: &Program<'_>, definitions: &Definitions<'_, '_>) -> Option<Finding> {
    // A script that logs may have made its last call for the sake of that.
    let calls = if program.source_text.contains("console.log") { 0 } else { MAX_CALLS };
    let offset = match last_of(&program.body) {
        Some(last) => Values { definitions, calls }.dropped_by(last)?,
        None => {
            program.directives.last().filter(|directive| !directive.is_use_strict())?.span.start
        }
    };
    Some((FIX.to_owned(), offset))
}

/// A function may be declared below the code that calls it.
fn last_of<'p, 'a>(statements: &'p [Statement<'a>]) -> Option<&'p Statement<'a>> {
    statements.iter().rfind(|last| {
        !matches!(last, Statement::EmptyStatement(_) | Statement::FunctionDeclaration(_))
    })
}

#[derive(Clone, Copy)]
struct Values<'d, 'p, 'a> {
    definitions: &'d Definitions<'p, 'a>,
    /// How many more calls may be followed.
    calls: usize,
}

impl Values<'_, '_, '_> {
    fn dropped_by(self, statement: &Statement<'_>) -> Option<u32> {
        match statement {
            Statement::ExpressionStatement(last) => {
                let is_dropped =
                    !last.expression.is_specific_id("output") && self.is_value(&last.expression);
                is_dropped.then_some(last.span.start)
            }
            // `{ a: 1 }` is a block with a label in it.
            Statement::LabeledStatement(labelled) => self.dropped_by(&labelled.body),
            Statement::BlockStatement(block) => self.dropped_by(last_of(&block.body)?),
            Statement::TryStatement(attempt) => self.dropped_by(last_of(&attempt.block.body)?),
            Statement::IfStatement(choice) => self.dropped_by(&choice.consequent),
            _ => None,
        }
    }

    fn is_value(self, expression: &Expression<'_>) -> bool {
        match expression.get_inner_expression() {
            Expression::Identifier(name) => name.name != "undefined",
            Expression::ObjectExpression(_)
            | Expression::ArrayExpression(_)
            | Expression::TemplateLiteral(_)
            | Expression::BinaryExpression(_) => true,
            Expression::UnaryExpression(unary) => {
                !unary.operator.is_delete()
                    && !unary.operator.is_void()
                    && self.is_value(&unary.argument)
            }
            Expression::LogicalExpression(logical) => self.is_value(&logical.right),
            Expression::ConditionalExpression(choice) => {
                self.is_value(&choice.consequent) && self.is_value(&choice.alternate)
            }
            Expression::NewExpression(new) => new.callee.is_specific_id("Date"),
            // To await a promise that was made earlier is a thing to do for its own sake.
            Expression::AwaitExpression(wait) => {
                wait.argument.is_call_expression() && self.is_value(&wait.argument)
            }
            Expression::CallExpression(call) => self.gives_value(call),
            Expression::ChainExpression(chain) => match &chain.expression {
                ChainElement::CallExpression(call) => self.gives_value(call),
                element => {
                    element.member_expression().is_some_and(|member| self.is_member_value(member))
                }
            },
            other => {
                other.is_literal()
                    || other.as_member_expression().is_some_and(|it| self.is_member_value(it))
            }
        }
    }

    /// An assertion library may act when a property is read: `expect(a).to.be.true`,
    /// `a.should.be.ok`.
    fn is_member_value(self, member: &MemberExpression<'_>) -> bool {
        let is_awaited =
            matches!(member.object().get_inner_expression(), Expression::AwaitExpression(_));
        member.static_property_name() != Some("should")
            && (is_awaited || self.is_value(member.object()))
    }

    fn gives_value(self, call: &CallExpression<'_>) -> bool {
        let Some(calls) = self.calls.checked_sub(1) else { return false };
        let (inner, callee) = (Self { calls, ..self }, call.callee.get_inner_expression());
        let own = callee
            .get_identifier_reference()
            .and_then(|name| self.definitions.function(name.name.as_str()));
        if let Some(body) = own {
            return inner.is_returned_by(body);
        }
        if let Some(body) = Body::of(callee) {
            return inner.is_returned_by(body);
        }
        let callback = call.arguments.first().and_then(|first| Body::of(first.as_expression()?));
        let object = callee.as_member_expression().map(MemberExpression::object);
        match call.callee_name() {
            Some("catch" | "finally") => {
                object.is_some_and(|it| it.is_call_expression() && self.is_value(it))
            }
            Some("then" | "map") => callback.is_some_and(|body| inner.is_returned_by(body)),
            _ if object.is_some_and(|object| object.is_specific_id("Math")) => true,
            name => GIVE_VALUES.split_whitespace().any(|known| name == Some(known)),
        }
    }

    fn is_returned_by(self, body: Body<'_, '_>) -> bool {
        match body {
            Body::Expression(expression) => self.is_value(expression),
            Body::Statements(statements) => {
                let mut returns = Returns { values: self, functions: 0, found: false };
                returns.visit_function_body(statements);
                returns.found
            }
        }
    }
}

/// Looks for a function's own `return` of a value.
struct Returns<'d, 'p, 'a> {
    values: Values<'d, 'p, 'a>,
    functions: usize,
    found: bool,
}

impl<'a> Visit<'a> for Returns<'_, '_, '_> {
    fn enter_node(&mut self, node: AstKind<'a>) {
        match node {
            AstKind::Function(_) | AstKind::ArrowFunctionExpression(_) => self.functions += 1,
            AstKind::ReturnStatement(statement) if self.functions == 0 && !self.found => {
                self.found =
                    statement.argument.as_ref().is_some_and(|value| self.values.is_value(value));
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
