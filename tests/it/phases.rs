//! Flows with phases, through the real binary.

#[cfg(feature = "mcp")]
mod agents;
mod approvals;
mod blocks;
mod crashes;
mod edits;
mod gates;
mod resuming;
mod rollback;
mod state;

use serde_json::Value;

use crate::support::Project;

/// Appends `input.name` to `ran.log` and puts it in the document. It makes `input.make`, and waits
/// for or fails on a file.
const STEP: &str = r#"
import fs from "node:fs";
fs.appendFileSync("ran.log", `${input.name}\n`);
if (input.make) fs.writeFileSync(input.make, input.name);
while (input.until && !fs.existsSync(input.until)) await new Promise((done) => setTimeout(done, 5));
if (input.unless && fs.existsSync(input.unless)) throw new Error("broken");
output.last = input.name;
output[input.name] = input.value ?? true;
"#;

/// A project whose `flow.yaml` may write a script step as `STEP(name: a, ...)`.
struct Phased(Project);

impl std::ops::Deref for Phased {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.0
    }
}

impl Phased {
    fn new(flow: &str) -> Self {
        let phased = Self(Project::with(&[("step.mjs", STEP), ("ran.log", "")]));
        phased.edit(flow);
        phased
    }

    fn edit(&self, flow: &str) {
        let script = "{ script: { path: step.mjs, timeout: 600000, allow: { read: [.], write: [.] }, input: { ";
        self.write("flow.yaml", flow.replace("STEP(", script).replace(')', " } } }"));
    }

    /// Runs a command line with `--json`. Its words are split at spaces.
    #[track_caller]
    fn ask(&self, line: &str, exit: i32) -> Value {
        self.stepwell(&[line.split(' ').collect(), vec!["--json"]].concat()).exits(exit).json()
    }

    #[track_caller]
    fn run(&self, exit: i32) -> Value {
        self.ask("run flow.yaml", exit)
    }

    #[track_caller]
    fn show(&self) -> Value {
        self.ask("phase show flow.yaml", 0)
    }

    #[track_caller]
    fn decide(&self, words: &str) -> Value {
        self.ask(&format!("phase decide flow.yaml {words}"), 0)
    }

    /// The `error_code` of a command that must be rejected.
    #[track_caller]
    fn refusal(&self, line: &str) -> Value {
        self.ask(line, 2)["error_code"].take()
    }

    /// The names of the steps that have begun, in order.
    fn ran(&self) -> String {
        self.read("ran.log").split_whitespace().collect::<Vec<_>>().join(" ")
    }
}

/// One field of each item of a list.
fn each(list: &Value, field: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item[field].clone()).collect()
}
