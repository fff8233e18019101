//! What a person sees.

use insta::assert_snapshot;

use crate::support::{Finished, Project, Running};

/// All that was printed, with the times taken out.
fn shown(done: Finished) -> String {
    without_times(&(done.stdout + &done.stderr))
}

pub fn without_times(text: &str) -> String {
    let blank = |line: &str| {
        let timed = line
            .strip_suffix(" ms")
            .or_else(|| line.strip_suffix(" s"))
            .and_then(|rest| rest.rsplit_once(' '));
        match timed {
            Some((start, _)) if start.ends_with(',') || start.ends_with(" in") => {
                format!("{start} [time]\n")
            }
            _ => format!("{line}\n"),
        }
    };
    text.lines().map(blank).collect()
}

#[test]
fn a_passing_flow_has_a_line_for_each_step() {
    let project = Project::with(&[
        ("seed.mjs", "console.log('one\\ntwo'); output.id = 7;"),
        ("inner.yaml", "steps: [{ wait: 1 }, { script: { path: seed.mjs, backend: node } }]"),
        (
            "flow.yaml",
            "executionPrerequisite: the shop is open
steps:
  - script: { path: seed.mjs }
  - assert: { value: '{{output:id}}', equals: 7 }
  - echo: 'order {{output:id}}'
  - run: inner
  - when: { value: '{{output:id}}', equals: 8 }
    steps: [{ echo: never }]
cleanup:
  - echo: bye",
        ),
    ]);
    assert_snapshot!(shown(project.stepwell(&["run", "flow.yaml"]).exits(0)));
}

#[test]
fn a_thrown_error_shows_its_line_on_both_backends() {
    let project = Project::with(&[
        (
            "seed.mjs",
            "console.log('seeding');\nfunction seed() {\n  throw new Error('boom');\n}\nseed();\n",
        ),
        ("flow.yaml", "steps: [{ script: { path: seed.mjs } }, { wait: 1 }]"),
    ]);
    assert_snapshot!(shown(project.stepwell(&["run", "flow.yaml", "--backend", "node"]).exits(1)));
    let sandbox = project.stepwell(&["run", "flow.yaml"]).exits(1).stdout;
    assert!(
        sandbox.contains("--> seed.mjs:3:") && sandbox.contains("3 |   throw new Error('boom');"),
        "{sandbox}"
    );
}

#[test]
fn a_bad_flow_shows_its_line() {
    let project = Project::with(&[
        ("s.mjs", ""),
        ("flow.yaml", "\u{feff}steps:\r\n  - script: { path: s.mjs, timout: 5 }\r\n"),
    ]);
    let done = project.stepwell(&["run", "flow.yaml"]).exits(2);
    assert_eq!(done.stdout, "");
    assert_snapshot!(shown(done));
}

#[test]
fn exec_shows_the_output() {
    let project = Project::with(&[("s.mjs", "output.twice = [input.n, input.n];")]);
    assert_snapshot!(shown(
        project.stepwell(&["exec", "s.mjs", "--input", r#"{"n": 2}"#]).exits(0)
    ));
}

#[test]
fn a_script_cannot_steer_the_terminal() {
    let trick = "\x1b]0;title\x07\x1b[2J\r\u{9b}\u{202e}";
    let script = format!(
        "const trick = `{trick}`; console.log(trick); output.trick = trick; if (input.fail) throw new Error(trick);"
    );
    let project = Project::with(&[
        ("s\x1b.mjs", &script),
        (
            "flow.yaml",
            r#"steps: [{ script: { path: "s\e.mjs" } }, { echo: "{{output:trick}}" }, { script: { path: "s\e.mjs", input: { fail: true } } }]"#,
        ),
    ]);
    for args in [&["run", "flow.yaml"][..], &["run", "flow.yaml", "--json"], &["exec", "s\x1b.mjs"]]
    {
        let done = Finished::from_command(project.command(args).env("CLICOLOR_FORCE", "1"));
        assert!(done.stdout.contains("[2J"), "{done:?}");
        for raw in ["\x1b]", "\x07", "\x1b[2J", "\x1b.", "\r", "\u{9b}", "\u{202e}"] {
            assert!(!done.stdout.contains(raw), "{raw:?} reached the terminal: {done:?}");
        }
    }
}

#[test]
fn a_quoted_line_shows_no_secret() {
    let project = Project::with(&[
        ("s.mjs", "throw new Error('no'); // hunter2hunter2"),
        ("policy.yaml", "secrets: { KEY: {} }"),
        (".stepwell/secrets.env", "KEY=hunter2hunter2"),
    ]);
    let exec = |policy| {
        shown(
            project
                .stepwell(&["exec", "s.mjs", "--env", "K={{secret:KEY}}", "--policy", policy])
                .exits(1),
        )
    };
    assert!(exec("local").contains("// {{secret:KEY}}"), "{}", exec("local"));
    let strict = shown(project.stepwell(&["exec", "s.mjs", "--policy", "strict"]).exits(1));
    assert!(
        strict.contains("// hunter2hunter2"),
        "masking what the run was never given confirms a guess: {strict}"
    );
    assert!(!exec("policy.yaml").contains("hunter2"));

    project.write("hunter2hunter2.mjs", "throw new Error('no');");
    let named = shown(project.stepwell(&["exec", "hunter2hunter2.mjs"]).exits(1));
    assert!(named.starts_with("{{secret:KEY}}.mjs") && !named.contains("hunter2"), "{named}");

    project.write(".stepwell/secrets.env", "KEY=\"hunter2hunter2");
    let refused = shown(project.stepwell(&["exec", "s.mjs", "--env", "K={{secret:KEY}}"]).exits(2));
    assert!(refused.contains("secrets.env:1") && !refused.contains("hunter2"), "{refused}");
}

#[test]
fn a_forged_stack_quotes_no_other_file() {
    let project =
        Project::with(&[("private.yaml", "key: CANARY"), ("../outside.mjs", "// CANARY")]);
    for file in [project.path("private.yaml"), project.root().with_file_name("outside.mjs")] {
        project.write(
            "s.mjs",
            format!(
                "const e = new Error('x'); e.stack = 'Error: x\\n    at f ({}:1:1)'; throw e;",
                file.display()
            ),
        );
        let said = shown(project.stepwell(&["exec", "s.mjs"]).exits(1));
        assert!(said.contains("Error: x") && !said.contains("CANARY"), "{said}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn only_a_terminal_gets_colour_and_a_spinner() {
    let project = Project::with(&[(
        "s.mjs",
        "while (!(await import('node:fs')).existsSync('go')) await new Promise((r) => setTimeout(r, 20));",
    )]);
    let mut terminal = project.program("script");
    terminal.args([
        "-qec",
        "stty cols 80 rows 24; \"$STEPWELL\" exec s.mjs --allow-read .",
        "/dev/null",
    ]);
    let running = Running::start(
        terminal.env("STEPWELL", env!("CARGO_BIN_EXE_stepwell")).env("TERM", "xterm"),
    );
    assert!(!running.wait_for("script s.mjs").contains('✓'));
    project.write("go", "");
    assert!(running.finish().exits(0).stdout.contains("\x1b[32m✓"));

    let piped = project.stepwell(&["exec", "s.mjs", "--allow-read", "."]).exits(0);
    assert!(!piped.stdout.contains('\x1b') && piped.stderr.is_empty(), "{piped:?}");
}
