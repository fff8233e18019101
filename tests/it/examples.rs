//! Every example runs as its comments say.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Finished, Project, Running, repository};

#[test]
fn hello_needs_no_node() {
    let project = Project::copy_of("examples");
    let done = Finished::from_command(project.command(&["run", "hello.yaml"]).env("PATH", "")).exits(0);
    assert!(done.stdout.contains("Hello, world! (2 words, 10 letters)"), "{}", done.stdout);
}

#[test]
fn hello_gives_one_answer_on_both_backends() {
    let project = Project::copy_of("examples");
    for backend in ["sandbox", "node"] {
        let report = project.stepwell(&["run", "hello.yaml", "--json", "--backend", backend]).exits(0).json();
        assert_eq!(report["output"], json!({ "greeting": "Hello, world!", "words": 2, "letters": 10 }));
    }
}

#[test]
fn the_shop_order_passes_between_backends_and_is_cleaned_up() {
    let project = Project::copy_of("examples");
    let shop = Running::start(project.program("node").args(["shop/server.mjs", "0"]));
    let greeting = shop.wait_for("\n");
    let (_, host) = greeting.trim().split_once("SHOP_HOST=").unwrap();

    let mut checkout = project.command(&["run", "shop/checkout.yaml", "--json"]);
    let report = Finished::from_command(checkout.env("SHOP_HOST", host)).exits(0).json();
    assert!(report["output"]["receipt"].as_str().unwrap().starts_with("ord_1: 39.50 paid at a "), "{report}");
    let backends: Vec<&Value> =
        report["steps"].as_array().unwrap().iter().filter_map(|step| step.get("backend")).collect();
    assert_eq!(backends, ["sandbox", "sandbox", "node", "sandbox"]);

    project.write("left.mjs", format!("output.orders = await (await fetch('http://{host}/orders')).json();"));
    let left = project.stepwell(&["exec", "left.mjs", "--allow-net", host, "--json"]).exits(0).json();
    assert_eq!(left["output"], json!({ "orders": [] }));
}

/// The tests of phases run `phases/`, and those of the library run the Rust examples.
#[test]
fn no_example_goes_without_a_test() {
    let names =
        fs::read_dir(repository("examples")).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut flows: Vec<_> = names.filter(|name| !name.ends_with(".rs") && !name.starts_with('.')).collect();
    flows.sort();
    assert_eq!(flows, ["hello.yaml", "phases", "scripts", "shop"]);
}
