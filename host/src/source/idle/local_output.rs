//! Finds a variable named `output` that is filled in place of the global.

use std::collections::BTreeMap;

use oxc::ast::AstKind;
use oxc::ast::ast::{Expression, Program};
use oxc::ast_visit::Visit;
use oxc::semantic::{Scoping, SymbolId};

use super::Finding;

const FIX: &str = "this variable hides the global `output`, so the step gave nothing; \
                   remove the `const`, `let` or `var` before it, or end with `return output;`";

/// With `gives_result`, a variable that is read may have been returned.
pub(super) fn find(
    program: &Program<'_>,
    scoping: &Scoping,
    gives_result: bool,
) -> Option<Finding> {
    let mut walk = Walk { scoping, variables: BTreeMap::new() };
    walk.visit_program(program);
    for (symbol, variable) in walk.variables {
        let reads =
            scoping.get_resolved_references(symbol).filter(|reference| reference.is_read()).count();
        let is_at_top = scoping.symbol_scope_id(symbol) == scoping.root_scope_id();
        let is_filled = variable.starts_as_object || variable.keys_set > 0;
        let is_unread = reads == variable.keys_set;
        if variable.is_declared
            && (is_unread && (is_at_top || is_filled) || is_at_top && is_filled && !gives_result)
        {
            return Some((FIX.to_owned(), scoping.symbol_span(symbol).start));
        }
    }
    None
}

#[derive(Default)]
struct Variable {
    /// As opposed to a parameter or an import.
    is_declared: bool,
    starts_as_object: bool,
    keys_set: usize,
}

struct Walk<'s> {
    scoping: &'s Scoping,
    variables: BTreeMap<SymbolId, Variable>,
}

impl<'a> Visit<'a> for Walk<'_> {
    fn enter_node(&mut self, node: AstKind<'a>) {
        match node {
            AstKind::VariableDeclaration(declaration) if !declaration.declare => {
                for declarator in &declaration.declarations {
                    let name =
                        declarator.id.get_binding_identifier().filter(|id| id.name == "output");
                    let Some(symbol) = name.and_then(|id| id.symbol_id.get()) else { continue };
                    let value = declarator.init.as_ref().map(Expression::get_inner_expression);
                    let variable = self.variables.entry(symbol).or_default();
                    variable.is_declared = true;
                    variable.starts_as_object =
                        matches!(value, Some(Expression::ObjectExpression(_)));
                }
            }
            AstKind::AssignmentExpression(assignment) => {
                if let Some(member) = assignment.left.as_member_expression()
                    && let Some(object) = member.object().get_identifier_reference()
                    && object.name == "output"
                    && let Some(reference) = object.reference_id.get()
                    && let Some(symbol) = self.scoping.get_reference(reference).symbol_id()
                {
                    self.variables.entry(symbol).or_default().keys_set += 1;
                }
            }
            _ => {}
        }
    }
}
