//! `stepwell mcp`, with the official TypeScript SDK as its client. Each test's assertions run in
//! that client.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};
use stepwell::Json;

use crate::record::{FLOW, shop};
use crate::support::{Finished, Project};

const PRELUDE: &str = r#"
import assert from "node:assert/strict";
import { call, client, exists, read, until } from "./mcp-client.mjs";
"#;

/// Appends to `runs`, then waits until `go` exists.
const GATED: &str = r#"
import fs from "node:fs";
fs.appendFileSync("runs", "x");
while (!fs.existsSync("go")) await new Promise((wake) => setTimeout(wake, 10));
output.runs = fs.readFileSync("runs", "utf8").length;
"#;

/// Runs a client against a server with these flags, and gives what it printed.
#[track_caller]
fn converse(project: &Project, flags: &[&str], script: &str) -> Finished {
    project.write("mcp-client.mjs", include_str!("fixtures/mcp-client.mjs"));
    project.write(
        "client.mjs",
        format!("{PRELUDE}try {{ {script} }} finally {{ await client.close(); }}"),
    );
    let mut client = project.program("node");
    Finished::from_command(
        client.args(["client.mjs", env!("CARGO_BIN_EXE_stepwell"), "mcp"]).args(flags),
    )
    .exits(0)
}

#[test]
fn a_flow_recorded_over_mcp_replays_unedited_to_the_same_result() {
    let project = shop();
    project.write("../policy.yaml", "backends: [sandbox, node]\ntools: [kit/*]");
    let script = r#"
        await call("flow-start-recording", { executionPrerequisite: "the shop is up" });
        const seeded = await call("flow-add-script", { path: "../../seed.mjs", input: { qty: 4 } });
        assert.deepEqual([seeded.isError, seeded.status, seeded.recorded, seeded.log], [false, "pass", true, "seeding\n"]);
        await call("flow-add-script", { path: `${process.cwd()}/price.mjs`, backend: "node", input: { qty: "{{output:order.qty}}" } });
        const failed = await call("flow-add-script", { path: "../../boom.mjs" });
        assert.deepEqual([failed.isError, failed.recorded, failed.stepCount, failed.failure.ran], [true, false, 2, "yes"]);
        await call("flow-add-step", { command: "kit/count" });
        await call("flow-add-step", { command: "kit/count", args: {}, as: "seen" });
        await call("flow-add-step", { command: "kit/greet", args: '{"who":"{{output:order.id}}th"}', as: "said" });
        await call("flow-add-step", { command: "assert", args: { value: "{{output:total}}", equals: 10 } });
        await call("flow-add-step", { command: "when", args: { value: 1, equals: 1, steps: [{ wait: 1 }] } });
        await call("flow-add-step", { command: "wait", args: 9 });
        await call("flow-undo-step");
        await call("flow-add-echo", { message: "done" });
        const finished = await call("flow-finish-recording");
        assert.equal(finished.stepCount, 8);

        assert.equal((await call("flow-read-prerequisite")).executionPrerequisite, "the shop is up");
        const replayed = await call("flow-execute");
        assert.deepEqual([replayed.ok, replayed.output], [true, JSON.parse(finished.outputJson)]);
        console.log(finished.outputJson);
    "#;
    let recorded = converse(&project, &["--policy", "../policy.yaml"], script).json();
    assert_eq!(
        (&recorded["seen"], &recorded["said"]),
        (&json!({ "count": 2 }), &json!({ "greeting": "hello 7th" }))
    );
    assert_eq!(
        project.read("server.log"),
        "started\nstarted\n",
        "one server for the recording, and one for the replay"
    );
    assert!(project.read(FLOW).contains("path: ../../price.mjs"));
    assert_eq!(project.stepwell(&["run", "shop", "--json"]).exits(0).json()["output"], recorded);
}

#[test]
fn the_policy_is_strict_and_refusals_are_rejections() {
    let project = shop();
    project.link("way-out", "..");
    let script = r#"
        await call("flow-start-recording");
        const root = process.cwd();
        for (const [tool, keys, code] of [
            ["flow-add-script", { path: "../../seed.mjs", backend: "node" }, "policy_denied"],
            ["flow-add-script", { path: "../../seed.mjs", allow: { read: ["."] } }, "policy_denied"],
            ["flow-add-script", { path: "../../seed.mjs", timout: 5 }, "unknown_field"],
            ["flow-add-script", { path: "../../seed.mjs", timeout: 900000 }, "timeout_over_cap"],
            ["flow-add-script", {}, "missing_field"],
            ["flow-add-echo", { message: 3 }, "invalid_value"],
            ["flow-add-step", { command: "kit/count" }, "policy_denied"],
            ["flow-add-step", { command: "tap", args: { text: "Save" } }, "unknown_directive"],
            ["flow-start-recording", { project_root: "." }, "project_root_invalid"],
            ["flow-start-recording", { project_root: `${root}/..` }, "policy_denied"],
            ["flow-start-recording", { project_root: `${root}/way-out` }, "policy_denied"],
            ["flow-start-recording", { name: "../outside" }, "policy_denied"],
            ["flow-start-recording", { name: ".git/flow.yaml" }, "policy_denied"],
            ["flow-execute", { name: "absent" }, "flow_not_found"],
            ["flow-execute", { backend: "deno" }, "backend_invalid"],
            ["run-script", { code: "", backend: "node" }, "policy_denied"],
        ]) {
            const { isError, status, error_code, disposition } = await call(tool, keys);
            assert.deepEqual([tool, keys, isError, status, error_code, disposition], [tool, keys, true, "invalid_request", code, "fix_request"]);
        }
        for (const path of ["mine.mjs", "/home/caller/mine.mjs"]) {
            assert.match((await call("flow-add-script", { path })).message, /only on the caller's machine/);
        }
        await assert.rejects(call("flow-exec"), /did you mean `flow-execute`/);
    "#;
    converse(&project, &[], script);
    assert_eq!(project.read(FLOW), "steps: []\n");
    assert!(!project.path("server.log").exists() && !project.path("../outside.yaml").exists());
}

#[test]
fn inline_code_runs_and_a_folder_inside_is_a_project_of_its_own() {
    let project = shop();
    project.write("inner/note.txt", "");
    let script = r#"
        const { tools } = await client.listTools();
        assert.deepEqual(tools.find((tool) => tool.name === "flow-add-echo").inputSchema.required, ["project_root", "name", "message"]);
        const ran = await client.callTool({ name: "run-script", arguments: { code: "output.got = input", input: "{{env:HOME}}" } });
        assert.deepEqual(ran.structuredContent.output, { got: "{{env:HOME}}" });
        const threw = await call("run-script", { code: "throw new Error('boom')" });
        assert.deepEqual([threw.isError, threw.steps[0].failure.kind], [true, "runtime"]);
        await call("flow-start-recording", { project_root: `${process.cwd()}/inner` });
    "#;
    converse(&project, &[], script);
    assert_eq!(project.read(&format!("inner/{FLOW}")), "steps: []\n");
}

#[test]
fn a_long_call_sends_progress_and_its_repeats_run_nothing() {
    let project = shop();
    project.write("gated.mjs", GATED);
    let script = r#"
        const { writeFileSync } = await import("node:fs");
        await call("flow-start-recording");
        const keys = { path: "../../gated.mjs", allow: { write: ["."] }, timeout: 600000, request_id: "one" };
        const [heard, heardAgain] = [[], []];
        const first = call("flow-add-script", keys, { onprogress: (note) => heard.push(note) });
        await until(() => exists("runs") && heard.length >= 3);
        const during = call("flow-add-script", keys, { onprogress: (note) => heardAgain.push(note) });
        await until(() => heardAgain.length > 0);
        writeFileSync("go", "");

        assert.equal((await first).outputJson, '{"runs":1}');
        assert.deepEqual([await during, await call("flow-add-script", keys)], [await first, await first]);
        assert.ok(heard.every((note, at) => note.progress === at + 1) && heard.at(-1).message.includes("gated.mjs"));
        assert.equal((await call("flow-add-script", { ...keys, input: 1 })).error_code, "request_id_reused");

        assert.equal((await call("flow-add-echo", { message: "{{output:none}}", request_id: "two" })).error_code, "reference_not_found");
        assert.equal((await call("flow-add-echo", { message: "corrected", request_id: "two" })).stepCount, 2);
    "#;
    converse(&project, &["--policy", "local"], script);
    assert_eq!(project.read("runs"), "x");
}

#[test]
fn a_cancelled_call_stops_records_nothing_and_cleans_up() {
    let project = shop();
    project.write("gated.mjs", GATED);
    project.write("tidy.mjs", r#"import fs from "node:fs"; fs.appendFileSync("tidied", "x");"#);
    project.write(
        "slow.yaml",
        "steps: [{ script: { path: gated.mjs, timeout: 600000, allow: { write: [.] } } }]\n\
         cleanup: [{ script: { path: tidy.mjs, allow: { write: [.] } } }]",
    );
    let script = r#"
        async function abandon(tool, keys, hasBegun) {
            const giveUp = new AbortController();
            const abandoned = assert.rejects(call(tool, keys, { signal: giveUp.signal }));
            await until(hasBegun);
            giveUp.abort();
            await abandoned;
        }
        const logHas = (line) => () => exists("server.log") && read("server.log", "utf8").includes(line);
        await call("flow-start-recording");
        const keys = { path: "../../gated.mjs", allow: { write: ["."] }, timeout: 600000, request_id: "one" };
        await abandon("flow-add-script", keys, () => exists("runs"));
        const { recorded, failure } = await call("flow-add-script", keys);
        assert.deepEqual([recorded, failure.kind, failure.ran], [false, "cancelled", "yes"]);

        await abandon("flow-add-step", { command: "kit/hang", timeout: 600000 }, logHas("hanging"));
        await until(logHas("cancelled"));

        await abandon("flow-execute", { name: "slow.yaml" }, () => read("runs", "utf8") === "xx");
        await until(() => exists("tidied"));
    "#;
    converse(&project, &["--policy", "local"], script);
    assert_eq!((project.read(FLOW), project.read("runs")), ("steps: []\n".into(), "xx".into()));
    crate::support::wait_until("the tool's server has gone with the client", || {
        !project.is_in_use()
    });
}

#[test]
fn every_request_gets_an_answer_whatever_json_it_holds() {
    let project = Project::new();
    let nested = |depth| format!("{}{}", "[".repeat(depth), "]".repeat(depth));
    let call = |id: u32, input: &str| {
        let params = format!(
            r#"{{"name":"run-script","arguments":{{"code":"output.got = input","input":{input}}}}}"#
        );
        format!(r#"{{"jsonrpc":"2.0","method":"tools/call","params":{params},"id":{id}}}"#)
    };
    let hello = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "t", "version": "1" } });
    let lines = [
        json!({ "jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello }).to_string(),
        json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }).to_string(),
        call(1, r#"{"id":89441000300012345671,"cut":"hi \ud83d"}"#),
        call(2, &nested(400)),
        call(3, &nested(9000)),
        call(4, r#""{\"qty\": 4}""#),
        call(5, r#""{qty: 4}""#),
        call(6, &format!("\"{}\"", "x".repeat(17 << 20))),
        "not json".to_owned(),
        format!("[{}]", call(7, "{}")),
    ];
    let mut server =
        project.command(&["mcp"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut stdin = server.stdin.take().unwrap();
    stdin.write_all((lines.join("\n") + "\n").as_bytes()).unwrap();
    let answers = BufReader::new(server.stdout.take().unwrap()).lines().take(lines.len() - 1);
    let answers: Vec<_> = answers.map(|line| Json::parse(&line.unwrap()).unwrap()).collect();
    drop(stdin);
    assert!(server.wait().unwrap().success());

    let answer = |id: Value| answers.iter().find(|answer| answer["id"] == id).unwrap();
    let result = |id: u32| &answer(id.into())["result"]["structuredContent"];
    assert_eq!(
        result(1)["output"]["got"].as_json(),
        "{\"id\":89441000300012345671,\"cut\":\"hi \u{fffd}\"}"
    );
    assert_eq!(result(2)["output"]["got"].as_json(), nested(400));
    assert_eq!(result(4)["output"]["got"], json!({ "qty": 4 }));
    assert_eq!(result(5)["error_code"], "json_invalid");
    assert!(
        answers.iter().any(|answer| answer["id"].is_null() && answer["error"]["code"] == -32600)
    );
    for (id, cause) in
        [(json!(3), "nested more than"), (json!(6), "over 16 MiB"), (Value::Null, "not valid JSON")]
    {
        // Two answers have no id, and they may come in either order.
        let mut own = answers.iter().filter(|answer| answer["id"] == id);
        assert!(own.any(|answer| answer["error"]["message"].as_str().unwrap().contains(cause)));
    }
}

#[test]
fn code_mode_gives_typescript_all_that_the_policy_admits() {
    let project = shop();
    project.write(".stepwell/secrets.env", "KEY=hunter2hunter2");
    project.write("data/a.txt", "tea");
    project.write(
        "../policy.yaml",
        "tools: [kit/count, kit/greet]\nallow: { read: [data] }\nsecrets: { KEY: {} }",
    );
    let script = r#"
        const { tools } = await client.listTools();
        assert.deepEqual(tools.map((tool) => tool.name), ["run-script", "describe-tools"]);
        assert.match(tools[0].description, /kit\/count, kit\/greet.*Paths to read: data.*KEY/);

        const describe = async (keys) => (await client.callTool({ name: "describe-tools", arguments: keys })).content[0].text;
        assert.deepEqual((await describe({})).match(/\w+(?=\(args)/g), ["greet", "count"]);
        assert.deepEqual((await describe({ query: "GREET" })).match(/\w+(?=\(args)|who: string/g), ["greet", "who: string"]);

        const run = async (code) => (await client.callTool({ name: "run-script", arguments: { code } })).structuredContent;
        assert.deepEqual(await run("const n: number = (await tools.kit.count()).count; return n;"), { result: 1 });
        assert.deepEqual(await run("return await tools.kit.count();"), { result: { count: 2 } });
        const reading = "import fs from 'node:fs'; console.log(process.env.KEY); return fs.readFileSync('data/a.txt', 'utf8');";
        assert.deepEqual(await run(reading), { result: "tea", log: "{{secret:KEY}}\n" });
        assert.match((await run("\nawait tools.kit.crash();")).error, /^permission_denied.*kit\/crash/);
        const flood = await run("console.log('x'.repeat(1e5)); return 'y'.repeat(1e5);");
        assert.ok(JSON.stringify(flood).length < 21000 && flood.result.includes("bytes cut"));
    "#;
    converse(&project, &["--code-mode", "--policy", "../policy.yaml"], script);
}
