//! Why a script that left `output` empty gave nothing, where its text shows a slip.
//!
//! A script may have run only for its effects, so each finding errs towards silence.

mod dropped;
mod local_output;
mod uncalled;

use oxc::allocator::Allocator;
use oxc::semantic::SemanticBuilder;
use stepwell_runner::Language;

use self::uncalled::Definitions;
use super::SourceError;
use super::outline::{Outline, bare_function, parse};

/// The slip and its fix, in one line.
pub(super) fn diagnose(source: &str, language: Language, is_inline: bool) -> Option<SourceError> {
    let source = source.strip_prefix('\u{feff}').unwrap_or(source);
    let allocator = Allocator::default();
    let program = parse(&allocator, source, language).program;
    let scoping = SemanticBuilder::new().build(&program).semantic.into_scoping();
    let outline = Outline::of(&program, &scoping);
    let definitions = Definitions::of(&program, &scoping);
    let gives_result = definitions.has_handler
        || is_inline && (outline.returns || bare_function(&program).is_some());

    let mut found = None;
    if !gives_result {
        found = definitions.uncalled(&outline);
    }
    if is_inline {
        found = found.or_else(|| local_output::find(&program, &scoping, gives_result));
    }
    if is_inline && !gives_result {
        found = found
            .or_else(|| definitions.exported_value())
            .or_else(|| dropped::find(&program, &definitions));
    }
    found.map(|(message, offset)| SourceError::at(message, source, offset))
}

/// A message, and the offset of what it is about.
type Finding = (String, u32);

#[cfg(test)]
mod tests {
    use super::*;

    fn said(source: &str) -> String {
        diagnose(source, Language::TypeScript, true).map(|found| found.message).unwrap_or_default()
    }

    #[test]
    fn an_entry_point_that_nothing_calls_is_named_in_its_fix() {
        for (source, fix) in [
            ("export function main() {}", "`export default main;`"),
            (
                "const help = () => 1; export const handler = async () => help();",
                "`export default handler;`",
            ),
            (
                "const db = await connect(); console.log('up'); export async function run() {}",
                "`export default run;`",
            ),
            (
                "const client = make(); export async function syncOrders() {}",
                "`export default syncOrders;`",
            ),
            ("function a() {} async function go() { a(); await go(); }", "`export default go;`"),
            ("function main() {} export { main };", "`export default main;`"),
            ("export const handler = wrap(async () => {});", "`export default handler;`"),
            (
                "require('dotenv').config(); exports.handler = async () => {};",
                "`module.exports = exports.handler;`",
            ),
            ("module.exports.run = function () {};", "`module.exports = module.exports.run;`"),
            (
                "function main() {} module.exports = { main };",
                "`module.exports = module.exports.main;`",
            ),
            ("export default { async fetch() {} };", "`fetch`"),
            ("const worker = { run: () => 1 }; export default worker;", "`run`"),
        ] {
            assert!(said(source).contains(fix), "{source}: {}", said(source));
        }
    }

    #[test]
    fn a_value_that_goes_nowhere_is_found() {
        for (source, fix) in [
            ("const output = {}; output.a = 1;", "global `output`"),
            ("const output = { a: 1 }; console.log(output);", "global `output`"),
            ("let output = await load();", "global `output`"),
            ("(async () => { const output = {}; output.a = 1; })();", "global `output`"),
            ("input.a + input.b", "`return`"),
            ("const sum = 1; sum", "`return`"),
            ("({ a: 1 })", "`return`"),
            ("{ a: 1 }", "`return`"),
            ("'hello'", "`return`"),
            ("input.list.map((item) => item.id)", "`return`"),
            ("(await (await fetch(url)).json()).id", "`return`"),
            ("fetch(url).then((reply) => reply.json())", "`return`"),
            ("function main() { return { a: 1 }; } await main();", "`return`"),
            ("(async () => { const a = 1; return a; })()", "`return`"),
            ("try { JSON.stringify(input) } catch {}", "`return`"),
            ("export default { total: 3 };", "`return`"),
        ] {
            assert!(said(source).contains(fix), "{source}: {}", said(source));
        }
    }

    #[test]
    fn a_script_that_ran_for_its_effects_is_left_alone() {
        for source in [
            "",
            "'use strict'",
            "export const answer = 42;",
            "await fetch(url, { method: 'POST' })",
            "const reply = await fetch(url); function unused() {}",
            "export function main() {} await main();",
            "export function main() {} if (import.meta.main) main();",
            "export function main() {} const timer = setTimeout(() => main());",
            "exports.main = () => {}; const done = exports.main();",
            "console.log('hello'); export function helper() {}",
            "import './seed.js'; export function helper() {}",
            "function seed() {} const id = seed(); export function helper() {}",
            "export default async () => {};",
            "function main() {} module.exports = main;",
            "function main() {} export { main as default };",
            "async function main() { await send(); }",
            "if (!input.a) return; function unused() {}",
            "const output = run('ls'); console.log(output);",
            "const output = {}; return output;",
            "const done = send(); await done",
            "expect(a).to.be.true",
            "a.should.be.ok",
            "ready && send()",
            "list.map((item) => check(item))",
            "function main() { return send(); } main();",
            "function main() { console.log(1); return true; } main();",
        ] {
            assert_eq!(said(source), "", "{source}");
        }
    }
}
