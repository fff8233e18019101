//! What is particular to the sandbox: its cache, its independence of Node, and a guest that cannot
//! be trusted.

use std::fs;
use std::path::PathBuf;

use serde_json::json;
use stepwell::{Policy, Step};
use tokio_util::sync::CancellationToken;

use crate::support::{Finished, Project};

fn project_with_import() -> Project {
    Project::with(&[
        ("s.mjs", "import n from './n.cjs'; output.n = n;"),
        ("n.cjs", "module.exports = 7;"),
    ])
}

#[track_caller]
fn runs_with(project: &Project, variable: &str, value: impl AsRef<std::ffi::OsStr>) {
    let report =
        Finished::from_command(project.command(&["exec", "s.mjs", "--json"]).env(variable, value))
            .exits(0)
            .json();
    assert_eq!(report["output"], json!({ "n": 7 }));
}

#[test]
fn it_needs_no_node() {
    runs_with(&project_with_import(), "PATH", "");
}

#[test]
fn a_cache_folder_that_cannot_be_made_only_costs_time() {
    let project = project_with_import();
    runs_with(&project, "XDG_CACHE_HOME", project.path("n.cjs/not-a-folder"));
}

#[test]
fn a_damaged_cache_is_rebuilt() {
    let project = project_with_import();
    let cache = project.path("../cache");
    runs_with(&project, "XDG_CACHE_HOME", &cache);
    let entries =
        fs::read_dir(cache.join("stepwell/sandbox")).unwrap().map(|entry| entry.unwrap().path());
    let is_code =
        |path: &PathBuf| path.extension().is_none() && path.file_name().unwrap().len() > 32;
    let damaged: Vec<_> = entries
        .filter(is_code)
        .map(|path| {
            let mut bytes = fs::read(&path).unwrap();
            let length = bytes.len();
            bytes[length / 16..length / 2].fill(0xcc);
            fs::write(&path, &bytes).unwrap();
            (path, bytes)
        })
        .collect();
    assert_eq!(damaged.len(), 5, "the code, the snapshot, two modules, and the exports of one");

    runs_with(&project, "XDG_CACHE_HOME", &cache);
    for (path, bytes) in damaged {
        assert!(fs::read(&path).unwrap() != bytes, "{} was not rebuilt", path.display());
    }
}

/// The runtime has one thread, so the timers can fire only if the spinning steps give it up.
#[tokio::test]
async fn spinning_steps_leave_room_for_a_neighbours_timers() {
    let project = Project::new();
    let runner = stepwell::builder(project.root(), Policy::strict()).build().unwrap();
    let stop = CancellationToken::new();
    let spin = |code| {
        Step::code(code)
            .timeout(std::time::Duration::from_secs(600))
            .cancel_on(stop.clone())
            .run(&runner)
    };
    let neighbour = async {
        let waits = "for (output.n = 0; output.n < 20; output.n++) await new Promise((done) => setTimeout(done, 1));";
        let outcome = Step::code(waits).run(&runner).await;
        stop.cancel();
        outcome
    };
    let (looping, matching, neighbour) =
        tokio::join!(spin("for (;;);"), spin("/^(a+)+$/.test('a'.repeat(60) + '!');"), neighbour);
    assert_eq!(
        serde_json::to_value(neighbour.unwrap().output.unwrap().real()).unwrap(),
        json!({ "n": 20 })
    );
    for spinner in [looping, matching] {
        let failure = serde_json::to_value(spinner.unwrap().failure).unwrap();
        assert_eq!([&failure["kind"], &failure["ran"]], ["cancelled", "yes"]);
    }
}

/// Makes every host call that the shims know of, with seeded junk for arguments.
const JUNK_CALLS: &str = r#"
let seed = 1;
const pick = (list) => list[(seed = (seed * 16807) % 2147483647) % list.length];
const scalars = [null, true, 0, 1, 16, 17, 18, -1, 0.5, 2 ** 32, 2 ** 53, NaN, Infinity, "", "a", "/", "..", "\0", "é", "sha256",
  "en", "utf-8", "data/a", "/etc", "%", new Uint8Array(0), new Uint8Array(16), new Uint8Array(32).fill(255)];
const value = (depth) => pick([0, 0, 0, 0, 0, 0, 1, 2].map((n) => (depth > 1 ? 0 : n))) === 0 ? pick(scalars)
  : pick([() => [value(depth + 1), value(depth + 1)], () => ({ [pick(["type", "name", "format"])]: value(depth + 1) })])();
output.refused = output.answered = 0;
for (const name of input.names) {
  for (let round = 0; round < 400; round++) {
    try {
      native.call(name, ...Array.from({ length: round % 7 }, () => value(0)));
      output.answered++;
    } catch (error) {
      if (error.code === "ERR_INTERNAL_ASSERTION" && !/no such/.test(error.message)) throw new Error(`${name}: ${error.message}`);
      output.refused++;
    }
  }
}"#;

#[test]
fn a_guest_that_has_been_taken_over_harms_only_its_own_step() {
    let shims = stepwell_guest_shims::SHIMS_JS;
    let exposed = shims.replace(r#"Reflect.deleteProperty(globalThis, "native");"#, "");
    assert_ne!(exposed.len(), shims.len());
    let is_call = |name: &&str| {
        let areas =
            ["crypto.", "fs.", "intl.", "module.", "net.", "process.", "text.", "url.", "zlib."];
        areas.iter().any(|area| name.starts_with(area))
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'.')
    };
    let names: std::collections::BTreeSet<_> = shims.split('"').filter(is_call).collect();
    let forged =
        |call: &str| format!("native.call('step.verdict', {call}, null); native.call('step.end');");
    let project = Project::with(&[
        ("../shims.js", &exposed),
        ("data/a", "text"),
        ("junk.mjs", JUNK_CALLS),
        ("silent.mjs", "native.call('step.end');"),
        ("not-json.mjs", &forged("{ output: '{' }, null")),
        (
            "too-deep.mjs",
            &forged("{ output: '{\"a\":' + '['.repeat(1e5) + ']'.repeat(1e5) + '}' }, null"),
        ),
        ("no-denial.mjs", &forged("{ threw: { message: 'm', stack: '' } }, 0")),
        ("flood.mjs", "for (let id = 1; ; id++) native.start(id, 'process.env');"),
    ]);
    let run = |script: &str| {
        let input = json!({ "names": names }).to_string();
        let mut command = project.command(&[
            "exec",
            script,
            "--json",
            "--allow-write",
            "data",
            "--timeout",
            "300000",
            "--input",
            &input,
        ]);
        let finished =
            Finished::from_command(command.env("STEPWELL_SHIMS", project.path("../shims.js")));
        assert!(!finished.stderr.contains("panicked"), "{}", finished.stderr);
        finished.json()["steps"][0].clone()
    };

    let junk = run("junk.mjs");
    assert_eq!(junk["status"], "pass", "{junk}");
    assert!(
        ["refused", "answered"].iter().all(|count| junk["output"][count].as_u64().unwrap() > 1000),
        "{junk}"
    );
    let kinds = ["silent", "not-json", "too-deep", "no-denial", "flood"]
        .map(|name| run(&format!("{name}.mjs"))["failure"]["kind"].clone());
    assert_eq!(kinds, ["protocol", "protocol", "output", "runtime", "signal"]);
    assert_eq!(run("no-denial.mjs")["failure"]["error_code"], "uncaught_exception");
}

#[test]
fn a_release_starts_from_the_guest_beside_it_unless_others_could_have_changed_that() {
    use std::os::unix::fs::PermissionsExt;

    let project = project_with_import();
    let guests_in = |cache: &str| -> Vec<PathBuf> {
        let entries = fs::read_dir(project.path(cache).join("stepwell/sandbox")).unwrap().flatten();
        entries
            .filter(|entry| entry.file_name().to_string_lossy().starts_with("guest-"))
            .map(|entry| entry.path())
            .collect()
    };
    runs_with(&project, "XDG_CACHE_HOME", project.path("../builder"));
    let (program, shipped) =
        (project.path("../release/stepwell"), project.path("../release/stepwell-guest"));
    fs::create_dir_all(&shipped).unwrap();
    // A file that this process has open for writing could be inherited by another test's child, and
    // then not run.
    assert!(
        project
            .program("cp")
            .arg(env!("CARGO_BIN_EXE_stepwell"))
            .arg(&program)
            .status()
            .unwrap()
            .success()
    );
    let compiles_with_mode = |mode, cache: &str| {
        for file in guests_in("../builder") {
            let copy = shipped.join(file.file_name().unwrap());
            fs::copy(&file, &copy)
                .and_then(|_| fs::set_permissions(copy, fs::Permissions::from_mode(mode)))
                .unwrap();
        }
        let mut command = project.program(&program);
        Finished::from_command(
            command.args(["exec", "s.mjs"]).env("XDG_CACHE_HOME", project.path(cache)),
        )
        .exits(0);
        guests_in(cache).iter().any(|file| file.extension().is_none())
    };
    assert!(!compiles_with_mode(0o644, "../first"));
    assert!(compiles_with_mode(0o666, "../second"));
}
