//! A process that a test started, and what it printed.

use std::io::Read;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde::Deserialize;
use serde_json::Value;

/// Only a guard against hangs: far above what anything takes on a loaded machine.
const PATIENCE: Duration = Duration::from_secs(180);

/// Returns once `condition` holds. Panics, naming `what`, if it never does.
#[track_caller]
pub fn wait_until(what: &str, condition: impl FnMut() -> bool) {
    assert!(comes_true(condition), "gave up waiting until {what}");
}

fn comes_true(mut condition: impl FnMut() -> bool) -> bool {
    let began = Instant::now();
    while !condition() {
        if began.elapsed() > PATIENCE {
            return false;
        }
        thread::sleep(
            (began.elapsed() / 10).clamp(Duration::from_millis(1), Duration::from_millis(50)),
        );
    }
    true
}

/// A process that has ended.
#[derive(Debug)]
pub struct Finished {
    /// The exit code; `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    /// Runs the command to its end. One that hangs is killed.
    pub fn from_command(command: &mut Command) -> Self {
        Running::start(command).finish()
    }

    /// Asserts the exit code, showing all that was printed if it differs.
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    /// Stdout, which must be one JSON document.
    #[track_caller]
    pub fn json(&self) -> Value {
        match self.try_json() {
            Ok(document) => document,
            Err(error) => panic!("stdout is not one JSON document ({error}): {self:#?}"),
        }
    }

    pub fn try_json(&self) -> serde_json::Result<Value> {
        let mut parser = serde_json::Deserializer::from_str(&self.stdout);
        parser.disable_recursion_limit();
        let document = Value::deserialize(&mut parser)?;
        parser.end().map(|()| document)
    }
}

/// A process that is still running. It is killed when this is dropped.
pub struct Running {
    child: Child,
    stdout: Capture,
    stderr: Capture,
}

impl Running {
    /// Starts the command, capturing stdout and stderr.
    pub fn start(command: &mut Command) -> Self {
        let mut child = command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .expect("the program starts");
        let stdout = Capture::of(child.stdout.take().unwrap());
        let stderr = Capture::of(child.stderr.take().unwrap());
        Self { child, stdout, stderr }
    }

    /// Waits until stdout holds `text`, and returns all of it so far.
    #[track_caller]
    pub fn wait_for(&self, text: &str) -> String {
        comes_true(|| self.stdout.reader.is_finished() || self.stdout.text().contains(text));
        let shown = self.stdout.text();
        assert!(
            shown.contains(text),
            "stdout never showed {text:?}:\n{shown}\nstderr:\n{}",
            self.stderr.text()
        );
        shown
    }

    /// What it has written to stderr so far.
    #[cfg(feature = "temporal")]
    pub fn stderr(&self) -> String {
        self.stderr.text()
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    /// Waits for the process to end. One that hangs is killed, and its stderr says so.
    pub fn finish(mut self) -> Finished {
        let ended = comes_true(|| {
            self.stdout.reader.is_finished()
                && self.stderr.reader.is_finished()
                && self.child.try_wait().unwrap().is_some()
        });
        let code = self.child.try_wait().unwrap().and_then(|status| status.code());
        let hang = if ended {
            ""
        } else {
            "\n(the test gave up: the process hung, or left its pipes open)"
        };
        Finished {
            code: code.filter(|_| ended),
            stdout: self.stdout.text(),
            stderr: self.stderr.text() + hang,
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

struct Capture {
    bytes: Arc<Mutex<Vec<u8>>>,
    reader: JoinHandle<()>,
}

impl Capture {
    fn of(mut pipe: impl Read + Send + 'static) -> Self {
        let bytes = Arc::new(Mutex::new(Vec::new()));
        let sink = Arc::clone(&bytes);
        let reader = thread::spawn(move || {
            let mut chunk = vec![0; 1 << 16];
            while let Ok(length @ 1..) = pipe.read(&mut chunk) {
                sink.lock().unwrap().extend_from_slice(&chunk[..length]);
            }
        });
        Self { bytes, reader }
    }

    fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes.lock().unwrap()).into_owned()
    }
}
