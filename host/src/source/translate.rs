//! TypeScript to JavaScript, with each token on its source line. It runs in the parser's own
//! process.

use std::path::Path;

use oxc::allocator::Allocator;
use oxc::ast::AstKind;
use oxc::ast_visit::Visit;
use oxc::diagnostics::Diagnostics;
use oxc::semantic::SemanticBuilder;
use oxc::transformer::{HelperLoaderMode, TransformOptions, Transformer};
use stepwell_runner::Language;

use super::inline::with_runtime;
use super::outline::{Outline, mentions_commonjs, parse};
use super::tsconfig::Dialect;
use super::{SourceError, layout};

/// A file as an ES module, which has CommonJS's variables if it uses them.
pub(super) fn module(source: &str, dialect: Dialect) -> Result<String, SourceError> {
    let code = strip_types(source, dialect)?;
    let has_decorators = dialect.experimental_decorators && source.contains('@');
    if !has_decorators && !mentions_commonjs(&code) {
        return Ok(code);
    }
    let allocator = Allocator::default();
    let program = parse(&allocator, &code, Language::JavaScript).program;
    let outline = Outline::of(&program, SemanticBuilder::new().build(&program).semantic.scoping());
    Ok(with_runtime(code.clone(), &outline, has_decorators))
}

pub(super) fn strip_types(source: &str, dialect: Dialect) -> Result<String, SourceError> {
    let source = source.strip_prefix('\u{feff}').unwrap_or(source);
    let check = |diagnostics: &Diagnostics| match diagnostics.first() {
        Some(diagnostic) => Err(SourceError::from_diagnostic(diagnostic, source)),
        None => Ok(()),
    };

    let allocator = Allocator::default();
    let mut parsed = parse(&allocator, source, Language::TypeScript);
    check(&parsed.diagnostics)?;
    let analysed = SemanticBuilder::new_compiler().with_enum_eval(true).build(&parsed.program);
    check(&analysed.diagnostics)?;
    let scoping = analysed.semantic.into_scoping();
    let transformer = Transformer::new(&allocator, Path::new("source.ts"), &options(dialect));
    // Its warnings are errors too: each is about code that it would get wrong.
    check(&transformer.build_with_scoping(scoping, &mut parsed.program).diagnostics)?;

    let mut left = Untranslated(None);
    left.visit_program(&parsed.program);
    match left.0 {
        Some((message, offset)) => Err(SourceError::at(message, source, offset)),
        None => Ok(layout::print_in_place(&parsed.program)),
    }
}

fn options(dialect: Dialect) -> TransformOptions {
    let mut options = TransformOptions::default();
    options.assumptions.set_public_class_fields = dialect.assigns_fields;
    options.typescript.remove_class_fields_without_initializer = dialect.assigns_fields;
    options.typescript.only_remove_type_imports = dialect.keeps_unused_imports;
    options.decorator.legacy = dialect.experimental_decorators;
    options.decorator.emit_decorator_metadata = dialect.decorator_metadata;
    options.helper_loader.mode = HelperLoaderMode::External;
    options
}

/// The first syntax that is left and that neither engine runs, with its offset.
struct Untranslated(Option<(&'static str, u32)>);

impl<'a> Visit<'a> for Untranslated {
    fn enter_node(&mut self, node: AstKind<'a>) {
        let found = match node {
            AstKind::Decorator(decorator) => (
                "standard decorators cannot be translated; \
                 set `experimentalDecorators` in tsconfig.json, or compile the file to JavaScript first",
                decorator.span.start,
            ),
            AstKind::AccessorProperty(field) => (
                "an `accessor` field cannot be translated; write a getter and a setter",
                field.span.start,
            ),
            _ => return,
        };
        self.0.get_or_insert(found);
    }
}
