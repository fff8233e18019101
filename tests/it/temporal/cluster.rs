//! A real Temporal server on loopback, with workers that each hold their own copy of a project.

use std::net::TcpListener;

use serde_json::Value;

use crate::support::{Finished, Project, Running, wait_until};

pub const SECRET: &str = "made-up-0f9a8b7c6d";
const POLICY: &str = "{ backends: [sandbox, node], allow: { write: [out] }, secrets: { KEY: {} }, scripts: { concurrency: 2, nodeConcurrency: 2 } }";

pub struct Worker {
    pub process: Running,
    pub project: Project,
}

impl Worker {
    /// The lines that scripts have appended to `out/ran` here.
    pub fn ran(&self) -> Vec<String> {
        std::fs::read_to_string(self.project.path("out/ran"))
            .unwrap_or_default()
            .lines()
            .map(str::to_owned)
            .collect()
    }
}

pub struct Cluster {
    pub workers: Vec<Worker>,
    /// The caller's copy. It has no secrets.
    pub project: Project,
    address: String,
    files: Vec<(String, String)>,
    _server: Running,
}

impl Cluster {
    pub fn start(workers: usize, files: &[(&str, &str)]) -> Self {
        let project = Project::with(files);
        let port =
            TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port().to_string();
        let start = [
            "server",
            "start-dev",
            "--headless",
            "--ip",
            "127.0.0.1",
            "--port",
            &port,
            "--log-level",
            "never",
        ];
        let server = Running::start(project.program("temporal").args(start));
        let files = files.iter().map(|(name, text)| (name.to_string(), text.to_string())).collect();
        let mut cluster = Self {
            workers: Vec::new(),
            project,
            files,
            address: format!("127.0.0.1:{port}"),
            _server: server,
        };
        wait_until("the server has its namespace", || {
            cluster.temporal(&["workflow", "count"]).code == Some(0)
        });
        (0..workers).for_each(|_| cluster.add_worker(&[]));
        cluster
    }

    pub fn add_worker(&mut self, env: &[(&str, &str)]) {
        let project = Project::new();
        self.files.iter().for_each(|(name, text)| project.write(name, text));
        project.write("../policy.yaml", POLICY);
        let mut command =
            project.command(&["worker", "--temporal", &self.address, "--policy", "../policy.yaml"]);
        let process =
            Running::start(command.env("STEPWELL_SECRET_KEY", SECRET).envs(env.iter().copied()));
        process.wait_for("taking 2 runs at a time");
        self.workers.push(Worker { process, project });
    }

    /// Starts `stepwell` with `--temporal`.
    pub fn send(&self, args: &[&str]) -> Running {
        self.project.start(&[args, &["--temporal", &self.address]].concat())
    }

    /// Runs Temporal's own command line.
    pub fn temporal(&self, args: &[&str]) -> Finished {
        Finished::from_command(
            self.project.program("temporal").args(args).args(["--address", &self.address]),
        )
    }

    /// The history of the one workflow that has run.
    pub fn history(&self) -> Value {
        let list = || self.temporal(&["workflow", "list", "--output", "json"]).json();
        wait_until("the workflow is listed", || list()[0].is_object());
        let id = list()[0]["execution"]["workflowId"].as_str().unwrap().to_owned();
        self.temporal(&["workflow", "show", "--workflow-id", &id, "--output", "json"])
            .exits(0)
            .json()
    }

    /// Waits until a script has begun, and takes its worker out of the list.
    pub fn busy_worker(&mut self) -> Worker {
        let busy = |workers: &[Worker]| workers.iter().position(|worker| !worker.ran().is_empty());
        wait_until("a script has begun", || busy(&self.workers).is_some());
        self.workers.remove(busy(&self.workers).unwrap())
    }
}
