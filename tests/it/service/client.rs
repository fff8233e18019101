//! A running server, and the means to call it.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::Command;
use std::time::Duration;

use serde_json::Value;

use crate::support::{Project, Running, wait_until};

/// Admits both backends, and files in the project.
pub const OPEN: &str = "backends: [sandbox, node]\nallow: { read: [.], write: [.] }\n";

/// Notes its start in the file `runs`, then waits until the file `go` exists.
pub const HELD: &str = "import fs from 'node:fs';
    fs.appendFileSync('runs', 'x');
    console.log('waiting');
    while (!fs.existsSync('go')) await new Promise((resolve) => setTimeout(resolve, 10));
    output.done = true;";

pub struct Service {
    pub process: Running,
    pub project: Project,
    pub host: String,
}

impl Service {
    pub fn strict() -> Self {
        Self::start(Project::new(), |_| {})
    }

    pub fn with_policy(policy: &str, files: &[(&str, &str)], args: &[&str]) -> Self {
        let project = Project::with(files);
        project.write("../policy.yaml", policy);
        Self::start(project, |command| _ = command.args(["--policy", "../policy.yaml"]).args(args))
    }

    pub fn start(project: Project, adjust: impl FnOnce(&mut Command)) -> Self {
        let mut command = project.command(&["serve", "--listen", "127.0.0.1:0"]);
        adjust(&mut command);
        let process = Running::start(&mut command);
        let host =
            process.wait_for("\n").trim_end().strip_prefix("http://").expect("a URL").to_owned();
        Self { process, project, host }
    }

    /// Opens a connection and writes `text` to it.
    pub fn raw(&self, text: &str) -> Exchange {
        let mut stream = TcpStream::connect(&self.host).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(180))).unwrap();
        stream.write_all(text.as_bytes()).unwrap();
        Exchange { stream, received: Vec::new() }
    }

    /// Sends a request, such as `GET /metrics`. It is HTTP/1.0, so that the body of the reply is
    /// not chunked.
    pub fn send(&self, route: &str, headers: &[&str], body: &str) -> Exchange {
        let defaults =
            [format!("Host: {}", self.host), "Content-Type: application/json".to_owned()];
        let is_given = |line: &str| {
            headers.iter().any(|given| given.split(':').next() == line.split(':').next())
        };
        let lines = defaults
            .iter()
            .map(String::as_str)
            .filter(|line| !is_given(line))
            .chain(headers.iter().copied());
        let head = lines.collect::<Vec<_>>().join("\r\n");
        self.raw(&format!(
            "{route} HTTP/1.0\r\n{head}\r\nContent-Length: {}\r\n\r\n{body}",
            body.len()
        ))
    }

    pub fn get(&self, path: &str) -> Reply {
        self.send(&format!("GET {path}"), &[], "").reply()
    }

    pub fn begin(&self, headers: &[&str], request: &Value) -> Exchange {
        let route =
            if request.get("flow").is_some() { "POST /v1/flows/run" } else { "POST /v1/execute" };
        self.send(route, headers, &request.to_string())
    }

    pub fn run(&self, request: Value) -> Reply {
        self.begin(&[], &request).reply()
    }

    /// How many times [`HELD`] has started.
    pub fn runs(&self) -> usize {
        std::fs::read(self.project.path("runs")).map_or(0, |marks| marks.len())
    }

    #[track_caller]
    pub fn wait_for_metric(&self, line: &str) {
        wait_until(line, || self.get("/metrics").body.lines().any(|shown| shown == line));
    }
}

/// A request that has been sent. Dropping it disconnects.
pub struct Exchange {
    stream: TcpStream,
    received: Vec<u8>,
}

impl Exchange {
    #[track_caller]
    pub fn read_until(&mut self, text: &str) {
        while !String::from_utf8_lossy(&self.received).contains(text) {
            let mut chunk = [0; 4096];
            let length = self.stream.read(&mut chunk).unwrap();
            assert!(
                length > 0,
                "the reply ended without {text:?}: {}",
                String::from_utf8_lossy(&self.received)
            );
            self.received.extend_from_slice(&chunk[..length]);
        }
    }

    /// Reads nothing, and finds out by writing a blank line.
    pub fn was_dropped(&mut self) -> bool {
        self.stream.write_all(b"\r\n").is_err()
    }

    /// All that arrives before the server closes the connection.
    #[track_caller]
    pub fn rest(mut self) -> String {
        if let Err(error) = self.stream.read_to_end(&mut self.received) {
            assert_eq!(error.kind(), std::io::ErrorKind::ConnectionReset);
        }
        String::from_utf8(self.received).unwrap()
    }

    #[track_caller]
    pub fn reply(self) -> Reply {
        let text = self.rest();
        let (head, body) = text.split_once("\r\n\r\n").expect("a reply");
        Reply {
            status: head[9..12].parse().unwrap(),
            head: head.to_lowercase(),
            body: body.to_owned(),
        }
    }
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    /// In lower case.
    pub head: String,
    pub body: String,
}

impl Reply {
    #[track_caller]
    pub fn json(&self) -> Value {
        stepwell::Json::parse(&self.body)
            .map(|json| json.to_value())
            .unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }

    #[track_caller]
    pub fn report(&self) -> Value {
        assert_eq!(self.status, 200, "{self:?}");
        self.json()
    }

    /// The status and the `error_code` of what must be a rejection.
    #[track_caller]
    pub fn refusal(&self) -> String {
        let rejection: stepwell::Rejection =
            serde_json::from_str(&self.body).unwrap_or_else(|_| panic!("{self:?}"));
        format!("{} {}", self.status, rejection.error_code)
    }

    /// The name and the data of each server-sent event.
    pub fn events(&self) -> Vec<(&str, Value)> {
        let events = self
            .body
            .split("\n\n")
            .filter_map(|event| event.strip_prefix("event: ")?.split_once("\ndata: "));
        events.map(|(name, data)| (name, serde_json::from_str(data).unwrap())).collect()
    }
}
