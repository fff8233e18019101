//! Imports that the sandbox has evaluated once and kept. `tests/cases/repeats.toml` has what both
//! backends share.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde_json::{Value, json};

use super::client::Service;
use crate::support::{Project, wait_until};

fn cache() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache/stepwell/sandbox")
}

fn image_named_in(facts: &str) -> PathBuf {
    cache().join(&facts[facts.rfind("image-").unwrap()..][.."image-".len() + 64])
}

fn as_text(path: PathBuf) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned()
}

/// What the cache holds about images of this project.
fn facts_of(project: &Project) -> Vec<String> {
    let entries = fs::read_dir(cache()).unwrap().flatten().map(|entry| entry.path());
    entries
        .filter(|path| path.extension().is_some_and(|extension| extension == "facts"))
        .map(as_text)
        .filter(|facts| facts.contains(project.root().to_str().unwrap()))
        .collect()
}

/// The same, each with the image's bytes.
fn kept(project: &Project) -> Vec<(String, String)> {
    let with_image = |facts: String| {
        let image = as_text(image_named_in(&facts));
        (facts, image)
    };
    facts_of(project).into_iter().map(with_image).collect()
}

fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap().as_millis() as u64
}

fn value_of(service: &Service, request: Value) -> Value {
    let report = service.run(request).report();
    assert_eq!(report["steps"][0]["status"], "pass", "{report}");
    report["output"]["value"].clone()
}

/// Sends new code each time, until an image holds this text. Gives the package's export, as seen
/// from that image.
fn once_kept(service: &Service, text: &str) -> Value {
    let mut serial = 0;
    let mut import = || {
        serial += 1;
        value_of(
            service,
            json!({ "code": format!("import value from 'p'; output.value = value; // {serial}") }),
        )
    };
    let first = import();
    wait_until("the imports are kept", || {
        assert_eq!(import(), first);
        kept(&service.project).iter().any(|(_, image)| image.contains(text))
    });
    assert_eq!(import(), first);
    first
}

#[test]
fn an_image_is_dropped_when_a_package_a_manifest_or_a_link_changes() {
    let service = Service::strict();
    let project = &service.project;
    let export =
        |file: &str, mark: &str| project.write(file, format!("module.exports = '{mark}';"));
    for version in ["one", "two"] {
        project
            .write(&format!("node_modules/store/{version}/package.json"), r#"{ "main": "a.js" }"#);
        export(&format!("node_modules/store/{version}/a.js"), &format!("mark-{version}-a"));
        export(&format!("node_modules/store/{version}/b.js"), &format!("mark-{version}-b"));
    }
    project.link("node_modules/p", "store/one");
    let expect = |mark| assert_eq!(once_kept(&service, mark), mark);
    expect("mark-one-a");

    // The size and the time of modification stay as they were.
    let file = project.path("node_modules/store/one/a.js");
    let modified = file.metadata().unwrap().modified().unwrap();
    export("node_modules/store/one/a.js", "mark-new-a");
    fs::File::options().write(true).open(file).unwrap().set_modified(modified).unwrap();
    expect("mark-new-a");

    project.write("node_modules/store/one/package.json", r#"{ "main": "b.js" }"#);
    expect("mark-one-b");

    fs::remove_file(project.path("node_modules/p")).unwrap();
    project.link("node_modules/p", "store/two");
    expect("mark-two-a");
}

#[test]
fn an_image_carries_nothing_between_tenants_or_to_the_disk() {
    let service = Service::strict();
    let package = "delete process.env.GONE; process.env.MADE = 'here';
        module.exports = { mark: 'mark-of-p', key: process.env.KEY ?? null, calls: 0 };";
    service.project.write("node_modules/p/index.js", package);
    once_kept(&service, "mark-of-p");
    let code = "import p from 'p'; output.value = [p.key, ++p.calls, p.left ?? null, { ...process.env }]; p.left = input.a;";
    for tenant in
        ["first", "first", "first", "first", "second", "first", "second", "second", "second"]
    {
        let [key, given] = ["key", "input"].map(|kind| format!("{kind}-of-the-{tenant}-tenant"));
        let env = json!({ "KEY": key, "GONE": "", "OTHER": given });
        let seen = value_of(&service, json!({ "code": code, "env": env, "input": { "a": given } }));
        assert_eq!(seen, json!([key, 1, null, { "KEY": key, "OTHER": given, "MADE": "here" }]));
    }
    assert_eq!(
        value_of(&service, json!({ "code": code })),
        json!([null, 1, null, { "MADE": "here" }])
    );
    for (facts, image) in kept(&service.project) {
        assert!(!facts.contains("-tenant") && !image.contains("-tenant"));
    }
}

#[test]
fn an_import_that_only_keeps_the_time_is_evaluated_once_and_sees_each_steps_own() {
    let service = Service::strict();
    let package = "const at = Date.now(), until = at + 1000;
        exports.isEarly = Date.now() < until;
        exports.mark = ['evaluated', 'once'].join('-');
        Object.defineProperty(exports, 'times', { value: () => [at, until] });";
    service.project.write("node_modules/p/index.js", package);
    once_kept(&service, "evaluated-once");
    let code = "import p from 'p'; output.value = p.times();";
    for _ in 0..3 {
        let before = now();
        let times = value_of(&service, json!({ "code": code }));
        let at = times[0].as_u64().unwrap();
        assert!((before..=now()).contains(&at), "{times}");
        assert_eq!(times[1], at + 1000);
    }
}

#[test]
fn what_new_code_requires_first_is_evaluated_once() {
    let service = Service::strict();
    let package = "module.exports = { mark: ['required', 'once'].join('-'), calls: 0 };";
    service.project.write("node_modules/p/index.js", package);
    let mut serial = 0;
    let mut require = || {
        serial += 1;
        let code = format!("const p = require('p'); output.value = ++p.calls; // {serial}");
        assert_eq!(value_of(&service, json!({ "code": code })), 1);
    };
    wait_until("the package is kept", || {
        require();
        kept(&service.project).iter().any(|(_, image)| image.contains("required-once"))
    });
    require();
}

/// Each use gives a value that an image could not keep right.
#[test]
fn an_import_that_uses_the_time_in_any_other_way_is_evaluated_for_each_step() {
    let uses = [
        "at % 7",
        "-at",
        "at + 0.5",
        "at + at",
        "at + 2 ** 40",
        "`${at}`",
        "at | 0",
        "at === at",
        "BigInt(at) + ''",
        "JSON.stringify({ at })",
        "new Date(at).toISOString()",
        "new Float64Array([at])[0]",
        "new Set([at]).has(at)",
        "Math.floor(at / 1000)",
        "structuredClone(at)",
        "require('util').format('%d', at)",
        "(() => { while (Date.now() - at < 20); return Date.now() - at >= 20; })()",
        "(() => { while (Date.now() - at < 20) for (let i = 0; i < 1e5; i++); return 1; })()",
    ];
    let service = Service::strict();
    let project = &service.project;
    for (index, expression) in uses.iter().enumerate() {
        let package = format!(
            "const at = Date.now(), use = () => {expression};
            module.exports = {{ at, use, made: use(), mark: 'loaded-{index}' }};"
        );
        project.write(&format!("node_modules/p{index}/index.js"), package);
    }
    for (index, expression) in uses.iter().enumerate() {
        let code = format!("import p from 'p{index}'; output.value = [p.at, p.made, p.use()];");
        let check = || {
            let before = now();
            let seen = value_of(&service, json!({ "code": code }));
            assert!(seen[0].as_u64().unwrap() >= before, "{expression}: {seen}");
            assert_eq!(seen[1], seen[2], "{expression}");
        };
        wait_until("the import is kept, loaded", || {
            check();
            facts_of(project).iter().any(|facts| facts.contains(&format!("/p{index}/")))
        });
        check();
    }
}

/// Enough steps for the pool to be set up, and for each of its slots to change hands.
#[test]
fn a_pooled_slot_holds_nothing_of_its_last_step_or_its_last_image() {
    const PACKAGES: usize = 3;
    let service = Service::strict();
    for index in 0..PACKAGES {
        let package = format!("module.exports = Buffer.alloc({} << 20, {index});", 1 + 3 * index);
        service.project.write(&format!("node_modules/p{index}/index.js"), package);
    }
    let round = || {
        for index in 0..PACKAGES {
            // It writes more than a slot keeps, and grows its memory.
            let code = format!(
                "import held from 'p{index}';
                const grown = Buffer.allocUnsafeSlow(8 << 20);
                output.value = [held.equals(Buffer.alloc(held.length, {index})), grown.includes(255)];
                held.fill(255);
                grown.fill(255);"
            );
            assert_eq!(value_of(&service, json!({ "code": code })), json!([true, false]));
        }
    };
    wait_until("the imports are kept", || {
        round();
        facts_of(&service.project).len() == PACKAGES
    });
    (0..8).for_each(|_| round());
}

#[test]
fn commands_share_an_image_and_get_over_a_damaged_one() {
    let project = Project::with(&[
        ("s.mjs", "import { mark } from './lib.mjs'; output.mark = mark;"),
        ("lib.mjs", "export const mark = `mark-of-${process.cwd()}`;"),
    ]);
    let mark = format!("mark-of-{}", project.root().display());
    let exec = || {
        assert_eq!(
            project.stepwell(&["exec", "s.mjs", "--json"]).exits(0).json()["output"]["mark"],
            mark
        )
    };
    wait_until("the imports are kept", || {
        exec();
        !kept(&project).is_empty()
    });
    exec();
    let (facts, _) = kept(&project).remove(0);
    let image = image_named_in(&facts);
    let damaged = vec![0xcc; image.metadata().unwrap().len() as usize];
    fs::write(image, damaged).unwrap();
    exec();
}
