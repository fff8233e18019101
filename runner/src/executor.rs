//! The contract between the runner and a backend.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::codes::row::words;
use crate::{Backend, ByteSize, Confinement, Stream, Traffic};

/// Runs a prepared script and stops when told. All that must not differ by backend lives in the
/// runner.
#[async_trait]
pub trait Executor: Send + Sync + 'static {
    /// Which backend this is.
    fn backend(&self) -> Backend;

    /// Runs the job. Once [`Link::stopped`] resolves, it must promptly return [`Ending::Stopped`].
    /// Nothing that the script started goes on after the returned future, even one that is dropped,
    /// but for work that cannot be stopped at once. That must hold the link, since the step keeps
    /// its slot for as long as the link lives.
    async fn execute(&self, job: Arc<Job>, link: Arc<dyn Link>) -> Ending;

    /// Whether the backend can run a script now. Also does any slow first-use work.
    async fn readiness(&self) -> Readiness;

    /// What can be told about a script's own code without running it.
    fn warnings(&self, _script: &Path, _project: &Path) -> Vec<StaticWarning> {
        Vec::new()
    }

    /// A hint that more steps will follow, so work done ahead of need will pay.
    fn expect_more(&self) {}
}

/// A backend's line to the runner while one job runs.
#[async_trait]
pub trait Link: Send + Sync + 'static {
    /// The script is about to load. The deadline counts from here.
    fn started(&self);

    /// The step waits for work that is not its own, such as filling a cache. Until the matching
    /// [`Link::resume_clock`], time counts towards neither its deadline nor its duration. Pauses
    /// may overlap.
    fn pause_clock(&self) {}

    /// Ends one [`Link::pause_clock`].
    fn resume_clock(&self) {}

    /// Raw bytes that the script wrote.
    fn log(&self, stream: Stream, bytes: &[u8]);

    /// The script passed this to `mask()`. It must come before any log bytes that the script wrote
    /// after it.
    fn mask(&self, value: &str);

    /// What the script had put in `output`, as JSON text, when it failed.
    fn partial_output(&self, json: &str);

    /// The CPU time that the script, and the work done for it, have taken in all.
    fn cpu_used(&self, total: Duration);

    /// Calls one of [`Job::host_functions`], or `SERVER/TOOL`, with JSON text. The error is a
    /// message for the script.
    async fn call_host(&self, name: &str, argument_json: &str) -> Result<String, String>;

    /// The script used a granted access.
    fn used(&self, access: Access);

    /// Where the script's requests and connections are counted and reported.
    fn traffic(&self) -> &Traffic;

    /// The most that the script held above the idle runtime.
    fn peak_memory(&self, peak: ByteSize);

    /// Resolves when the deadline has passed or the caller has given up.
    async fn stopped(&self);
}

/// The code that a step runs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Script {
    /// An absolute path with its links resolved.
    File(PathBuf),
    /// Source that runs as if it were [`Script::INLINE_NAME`] in the project.
    Inline(Arc<str>, Language),
}

/// What inline code is written in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[allow(
    missing_docs,
    reason = "the names say it, and with no comments its schema is a plain `enum`"
)]
pub enum Language {
    #[default]
    #[serde(rename = "js")]
    JavaScript,
    #[serde(rename = "ts")]
    TypeScript,
}
words!(Language { JavaScript => "js", TypeScript => "ts" });

impl Language {
    /// Every language, the default first.
    pub const ALL: [Self; 2] = [Self::JavaScript, Self::TypeScript];
}

impl Script {
    /// The file name that inline code has in stack traces and `import.meta.url`.
    pub const INLINE_NAME: &str = "inline.mjs";
}

/// A script that has been admitted, with every reference resolved. It holds secrets, so it has no
/// `Debug`.
pub struct Job {
    /// The file, or the inline code.
    pub script: Script,
    /// The working folder: absolute, with its links resolved.
    pub project: Arc<Path>,
    /// The global `input`.
    pub input_json: String,
    /// The step's own variables.
    pub env: Vec<(String, String)>,
    /// The runner holds the deadline; this is for a backend's own backstops.
    pub timeout: Duration,
    /// The backend ends the script with [`Ending::CpuExceeded`] once it has used this much.
    pub cpu_time: Option<Duration>,
    /// The most that it may hold above the idle runtime.
    pub memory: ByteSize,
    /// How many network requests the sandbox may make.
    pub max_requests: Option<u64>,
    /// The most bytes in `output`, as JSON.
    pub max_output_bytes: usize,
    /// What the sandbox may reach. It has no force on Node.
    pub confinement: Confinement,
    /// The names that the script finds on the global `host`.
    pub host_functions: Arc<[String]>,
    /// The names that the script finds on the global `tools`.
    pub tool_servers: Arc<[String]>,
}

/// Something that a sandboxed script reached, or tried to.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Access {
    /// An absolute path.
    Read(PathBuf),
    /// An absolute path.
    Write(PathBuf),
    /// An HTTP request or a WebSocket.
    Net {
        /// A name or an address.
        host: String,
        /// With the scheme's default filled in.
        port: u16,
    },
    /// A raw socket, or with no port a lookup of the name.
    Connect {
        /// A name or an address.
        host: String,
        /// `None` for a lookup.
        port: Option<u16>,
    },
}

/// How a script ended, in its own words. `verdict.js` makes it on both backends, and none of it is
/// trusted.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Verdict {
    /// It finished. This is `output` as JSON text.
    Output(String),
    /// It finished with an `output` that is over [`Job::max_output_bytes`].
    OutputTooLarge,
    /// It finished with an unusable `output`, such as `output.user.id` that `is undefined`.
    BadOutput {
        /// Where in `output`.
        path: String,
        /// What is wrong there.
        problem: String,
    },
    /// Its static imports did not parse, resolve or link.
    Load(Thrown),
    /// It threw, or left a rejection unhandled.
    Threw(Thrown),
    /// Its event loop emptied while a top-level await was pending.
    NeverSettled,
    /// It exited with this code, which is not zero.
    Exit(i32),
}

/// An error that a script did not catch.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Thrown {
    /// `Name: message`, then its causes.
    pub message: String,
    /// The script's own frames, one a line, as `at f (/absolute/file.mjs:3:9)`.
    pub stack: String,
    /// Whether `message` was cut to fit the channel, so that it may end in part of a secret.
    #[serde(default)]
    pub cut: bool,
}

/// How a job ended, as its backend saw it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    /// The script ended by itself.
    Verdict(Verdict),
    /// It did not catch a denial. `grant` is the access that would admit it, if any can.
    Denied {
        /// The denial, as the script met it.
        thrown: Thrown,
        /// What the step would have to be granted.
        grant: Option<Access>,
    },
    /// It did not catch the error of an API that the backend lacks.
    Unsupported(Thrown),
    /// It only defined an entry point, or dropped its result. The message has the fix.
    Idle(Thrown),
    /// It went over [`Job::memory`].
    OutOfMemory,
    /// It went over [`Job::cpu_time`].
    CpuExceeded,
    /// A signal or a trap ended it; the text names which.
    Signal(String),
    /// Its channel broke or carried junk.
    Protocol(String),
    /// This attempt could not start.
    SpawnFailed(String),
    /// The backend is not installed, or is too old.
    Absent(String),
    /// The host lacks address space or descriptors. The text names which, and the next move.
    Exhausted(String),
    /// It was stopped as [`Link::stopped`] asked.
    Stopped,
}

/// Whether a backend can run scripts.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Readiness {
    /// The one that was asked.
    pub backend: Backend,
    /// Whether a step could start now.
    pub ready: bool,
    /// The runtime and its version, or what is wrong and the next move.
    pub detail: String,
}

/// A likely fault, found without running the script.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StaticWarning {
    /// The file in which it was found.
    pub file: PathBuf,
    /// Counted from 1.
    pub line: u32,
    /// What is likely to be wrong.
    pub message: String,
}
