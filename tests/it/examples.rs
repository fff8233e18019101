//! Every example runs as its comments say.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Finished, Project, Running, repository};

#[test]
fn hello_needs_no_node() {
    let project = Project::copy_of("examples");
    let done =
        Finished::from_command(project.command(&["run", "hello.yaml"]).env("PATH", "")).exits(0);
    assert!(done.stdout.contains("Hello, world! (2 words, 10 letters)"), "{}", done.stdout);
}

#[test]
fn hello_gives_one_answer_on_both_backends() {
    let project = Project::copy_of("examples");
    for backend in ["sandbox", "node"] {
        let report = project
            .stepwell(&["run", "hello.yaml", "--json", "--backend", backend])
            .exits(0)
            .json();
        assert_eq!(
            report["output"],
            json!({ "greeting": "Hello, world!", "words": 2, "letters": 10 })
        );
    }
}

#[test]
fn the_shop_suite_polls_reads_its_table_logs_two_users_in_and_leaves_no_order() {
    let project = Project::copy_of("examples");
    let shop = Running::start(project.program("node").args(["shop/server.mjs", "0"]));
    let greeting = shop.wait_for("\n");
    let (_, host) = greeting.trim().split_once("SHOP_HOST=").unwrap();

    let mut suite = project.command(&["run", "shop", "--json"]);
    suite.env("SHOP_HOST", host).env("STEPWELL_SECRET_SHOP_PASSWORD", "open-sesame");
    let batch = Finished::from_command(&mut suite).exits(0).json();
    let [checkout, prices, privacy] = &batch["flows"].as_array().unwrap()[..] else {
        panic!("{batch}")
    };
    assert!(
        checkout["output"]["receipt"].as_str().unwrap().starts_with("ord_1: 39.50 paid at a "),
        "{checkout}"
    );
    let steps: &[Value] = checkout["steps"].as_array().unwrap();
    assert!(
        steps.iter().any(|step| step["attempt"] == 2)
            && steps.iter().any(|step| step["backend"] == "node")
    );
    assert_eq!(
        (&prices["passed"], &privacy["output"]["bob"]),
        (&json!(6), &json!({ "token": "{{secret:masked}}" }))
    );

    project
        .write("left.mjs", format!("output = await (await fetch('http://{host}/stats')).json();"));
    let left =
        project.stepwell(&["exec", "left.mjs", "--allow-net", host, "--json"]).exits(0).json();
    assert_eq!(left["output"], json!({ "orders": 0 }));
}

#[test]
fn the_tenant_service_runs_a_rule_and_stops_a_careless_one() {
    let project = Project::copy_of("examples/tenants");
    let stepwell = project.start(&["serve", "--policy", "policy.yaml", "--listen", "127.0.0.1:0"]);
    let shop = Running::start(project.program("python3").args([
        "service.py",
        stepwell.wait_for("\n").trim(),
        "0",
    ]));
    let url = shop.wait_for("\n");
    let quote = |tenant: &str, sku: &str| {
        let code =
            "const order = { method: 'POST', body: JSON.stringify({ sku: input.sku, qty: 12 }) };
            output = await (await fetch(input.url, order)).json();";
        project.write("ask.mjs", code);
        let input =
            json!({ "url": format!("{}/quote/{tenant}", url.trim()), "sku": sku }).to_string();
        let asked = project.stepwell(&[
            "exec",
            "ask.mjs",
            "--json",
            "--allow-net",
            "127.0.0.1",
            "--input",
            &input,
        ]);
        asked.exits(0).json()["output"].take()
    };
    assert_eq!(
        quote("acme", "tea"),
        json!({ "total": 43, "signature": "4633d233", "receipt": "12 tea: 43" })
    );
    assert_eq!(
        quote("acme", "gin")["error"],
        "Error: host.price failed: no such item (status 404)"
    );
    assert_eq!(quote("careless", "tea")["code"], "cpu_exceeded");
}

#[test]
fn the_agent_reads_its_notes_through_a_real_server() {
    let project = Project::copy_of("examples/agent");
    project.add_packages();
    let done = Finished::from_command(
        project.program("node").args(["agent.mjs", env!("CARGO_BIN_EXE_stepwell")]),
    );
    let printed = done.exits(0).stdout;
    assert!(
        printed.contains("read_text_file(args: {") && !printed.contains("write_file"),
        "{printed}"
    );
    let result = json!({ "result": ["call the roaster", "fix the till", "price the new blend"] });
    assert!(printed.ends_with(&format!("{result}\n")), "{printed}");
}

/// The tests of phases run `phases/`, and those of the library run the Rust examples.
#[test]
fn no_example_goes_without_a_test() {
    let names = fs::read_dir(repository("examples"))
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut flows: Vec<_> =
        names.filter(|name| !name.ends_with(".rs") && !name.starts_with('.')).collect();
    flows.sort();
    assert_eq!(flows, ["agent", "hello.yaml", "phases", "scripts", "shop", "tenants"]);
}
