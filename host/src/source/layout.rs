//! Prints a program with each token back on the line, and where there is room the column, that it
//! came from.
//!
//! oxc prints every semicolon, so its own line breaks mean nothing outside templates and can all be
//! dropped. New ones go in before the tokens that its source map names.

use std::collections::HashMap;
use std::ops::Range;

use oxc::allocator::Allocator;
use oxc::ast::AstKind;
use oxc::ast::ast::Program;
use oxc::ast_visit::Visit;
use oxc::codegen::{Codegen, CodegenOptions, CommentOptions};
use oxc::span::GetSpan;
use stepwell_runner::Language;

use super::error::Place;
use super::outline;

/// A token's place in the printed code, and in the source.
#[derive(Clone, Copy)]
struct Anchor {
    printed: Place,
    source: Place,
}

pub fn print_in_place(program: &Program<'_>) -> String {
    let options = CodegenOptions { source_map_path: Some("source".into()), ..options() };
    let printed = Codegen::new().with_options(options).build(program);
    let anchors: Vec<Anchor> = (printed.map.iter().flat_map(|map| map.get_tokens()))
        .map(|token| Anchor {
            printed: Place { line: token.get_dst_line(), column: token.get_dst_col() },
            source: Place { line: token.get_src_line(), column: token.get_src_col() },
        })
        .collect();

    let allocator = Allocator::default();
    let Some(before) = parse(&allocator, &printed.code) else { return printed.code };
    let mut shape = Shape::default();
    shape.visit_program(&before);
    let placed = lay_out(&printed.code, &in_source_order(&anchors), &shape);

    // Wrong line numbers are better than a changed meaning.
    let print =
        |program: &Program<'_>| Codegen::new().with_options(self::options()).build(program).code;
    if parse(&allocator, &placed).is_some_and(|after| print(&after) == print(&before)) {
        placed
    } else {
        printed.code
    }
}

fn options() -> CodegenOptions {
    CodegenOptions {
        comments: CommentOptions::disabled(),
        indent_width: 0,
        ..CodegenOptions::default()
    }
}

fn parse<'a>(allocator: &'a Allocator, code: &'a str) -> Option<Program<'a>> {
    let parsed = outline::parse(allocator, code, Language::JavaScript);
    parsed.diagnostics.is_empty().then_some(parsed.program)
}

/// The longest run of anchors that never goes back in the source. The others are code that the
/// transform moved, such as the field of a parameter property, and following them would push
/// everything after them down.
fn in_source_order(anchors: &[Anchor]) -> Vec<Anchor> {
    let mut run_ends: Vec<usize> = Vec::new();
    let mut previous = Vec::with_capacity(anchors.len());
    for (index, anchor) in anchors.iter().enumerate() {
        let length = run_ends.partition_point(|&end| anchors[end].source <= anchor.source);
        previous.push(length.checked_sub(1).map(|shorter| run_ends[shorter]));
        match run_ends.get_mut(length) {
            Some(end) => *end = index,
            None => run_ends.push(index),
        }
    }
    let backwards = std::iter::successors(run_ends.last().copied(), |&index| previous[index]);
    let mut run: Vec<Anchor> = backwards.map(|index| anchors[index]).collect();
    run.reverse();
    run
}

/// Where white space has meaning in the printed code, by byte offset.
#[derive(Default)]
struct Shape {
    /// A template's text with the character after it, and the `#!` line.
    verbatim: Vec<Range<usize>>,
    /// The start and end of what follows `return`, `throw` or `yield`. It needs parentheses to
    /// start on a new line.
    operands: HashMap<usize, usize>,
}

impl<'a> Visit<'a> for Shape {
    fn enter_node(&mut self, node: AstKind<'a>) {
        let operand = match node {
            AstKind::TemplateElement(_) | AstKind::Hashbang(_) => {
                self.verbatim.push(node.span().start as usize..node.span().end as usize + 1);
                None
            }
            AstKind::ReturnStatement(statement) => statement.argument.as_ref(),
            AstKind::ThrowStatement(statement) => Some(&statement.argument),
            AstKind::YieldExpression(expression) => expression.argument.as_ref(),
            _ => None,
        };
        self.operands.extend(
            operand.map(|operand| (operand.span().start as usize, operand.span().end as usize)),
        );
    }
}

fn lay_out(code: &str, anchors: &[Anchor], shape: &Shape) -> String {
    let mut verbatim = vec![false; code.len() + 1];
    for range in &shape.verbatim {
        verbatim[range.clone()].fill(true);
    }
    let mut anchors = anchors.iter().peekable();
    let mut open_operands = Vec::new();
    let mut page = Page::default();
    let mut printed = Place::default();

    for (offset, character) in code.char_indices() {
        while open_operands.pop_if(|end| *end == offset).is_some() {
            page.push(')');
        }
        let mut target = None;
        while let Some(anchor) = anchors.next_if(|anchor| anchor.printed <= printed) {
            target = (anchor.printed == printed).then_some(anchor.source);
        }
        printed.pass(character);

        if verbatim[offset] {
            page.push(character);
        } else if character == '\n' {
            // Where a statement or block has just opened or closed, no space is needed in its
            // place.
            if !page.text.ends_with([';', '{', '}', ',']) {
                page.push(' ');
            }
        } else {
            if let Some(target) = target
                && may_start_a_line(code, offset)
            {
                if target.line > page.place.line
                    && let Some(&end) = shape.operands.get(&offset)
                {
                    page.push('(');
                    open_operands.push(end);
                }
                page.move_to(target);
            }
            page.push(character);
        }
    }
    page.text
}

/// JavaScript forbids a line break before `=>` and a postfix operator, and after `async`.
fn may_start_a_line(code: &str, offset: usize) -> bool {
    let (before, after) = code.split_at(offset);
    let (before, after) = (before.trim_end_matches(' '), after.trim_start_matches(' '));
    let postfix =
        (after.starts_with("++") || after.starts_with("--")) && before.ends_with([')', ']']);
    let after_async = before.strip_suffix("async").is_some_and(|rest| !rest.ends_with(['.', '_']));
    !(postfix || after_async || after.starts_with("=>"))
}

#[derive(Default)]
struct Page {
    text: String,
    place: Place,
}

impl Page {
    fn push(&mut self, character: char) {
        self.text.push(character);
        self.place.pass(character);
    }

    fn move_to(&mut self, target: Place) {
        while self.place < target {
            self.push(if self.place.line < target.line { '\n' } else { ' ' });
        }
    }
}
