//! Keeps a recording's tool servers between commands, so that a browser keeps its page as it would
//! in a replay.
//!
//! The first command that needs a server starts a keeper: a process that holds the servers and
//! listens on a socket in the private state folder. Each request is one connection, with a line of
//! JSON in each direction.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use stepwell_flows::{ToolReply, Tools};
use stepwell_runner::{CancellationToken, Json, Rejection, codes};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{UnixListener, UnixStream};
use tokio::task::JoinSet;

use super::signals::Signals;
use stepwell::tools::McpTools;

/// A keeper ends once its recording has had no command for this long.
pub const IDLE_MINUTES: u64 = 15;
const LOOK_AROUND: Duration = Duration::from_secs(1);
/// A socket's address holds little more than this.
const LONGEST_ADDRESS: usize = 100;

#[derive(Serialize, Deserialize)]
enum Request {
    Connect { server: String },
    Call { server: String, tool: String, args: Json },
    Close,
}

/// A tool's value, and whether it is an error.
type Answer = Result<(Json, bool), Rejection>;

/// The servers of one recording, as a command reaches them.
pub struct KeptTools {
    project: PathBuf,
    socket: PathBuf,
    has_restarted: AtomicBool,
}

impl KeptTools {
    /// It tells a keeper that is running that the recording is in use, and starts nothing.
    pub async fn new(project: &Path, socket: PathBuf) -> Arc<Self> {
        let tools =
            Self { project: project.to_owned(), socket, has_restarted: AtomicBool::new(false) };
        _ = tools.dial().await;
        Arc::new(tools)
    }

    /// Whether earlier steps' servers had ended, so that this command's began from nothing.
    pub fn has_restarted(&self) -> bool {
        self.has_restarted.load(Ordering::Relaxed)
    }

    /// Ends the servers, and returns when they have gone.
    pub async fn close(&self) {
        _ = self.ask(&Request::Close).await;
        _ = std::fs::remove_file(&self.socket);
    }

    async fn ask(&self, request: &Request) -> io::Result<Answer> {
        let mut stream = BufReader::new(self.dial().await?);
        stream.write_all(format!("{}\n", Json::of(request)).as_bytes()).await?;
        let mut line = String::new();
        stream.read_line(&mut line).await?;
        serde_json::from_str(&line).map_err(|_| io::Error::other("it ended without an answer"))
    }

    async fn dial(&self) -> io::Result<UnixStream> {
        let (address, _folder) = self.address()?;
        UnixStream::connect(address).await
    }

    /// A long path is reached through a descriptor of its folder, which must stay open meanwhile.
    fn address(&self) -> io::Result<(PathBuf, Option<File>)> {
        match self.socket.parent().zip(self.socket.file_name()) {
            Some((folder, name)) if self.socket.as_os_str().len() > LONGEST_ADDRESS => {
                let folder = File::open(folder)?;
                Ok((
                    Path::new(&format!("/proc/self/fd/{}", folder.as_raw_fd())).join(name),
                    Some(folder),
                ))
            }
            _ => Ok((self.socket.clone(), None)),
        }
    }

    /// The keeper is handed a socket that already listens, so there is nothing to wait for.
    fn start_keeper(&self) -> io::Result<()> {
        // A keeper that ends before its recording leaves its socket behind.
        self.has_restarted.fetch_or(std::fs::remove_file(&self.socket).is_ok(), Ordering::Relaxed);
        let (address, _folder) = self.address()?;
        let listener = OwnedFd::from(std::os::unix::net::UnixListener::bind(address)?);
        let mut keeper = Command::new(std::env::current_exe()?);
        keeper.args(["record", "keep-tools"]).args([&self.project, &self.socket]);
        // A group of its own spares it this terminal's Ctrl-C.
        keeper
            .stdin(listener)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()
            .map(drop)
    }
}

#[async_trait]
impl Tools for KeptTools {
    fn servers(&self) -> Result<Vec<String>, Rejection> {
        McpTools::new(&self.project).servers()
    }

    fn check(&self, server: &str) -> Result<(), Rejection> {
        McpTools::new(&self.project).check(server)
    }

    async fn connect(&self, server: &str) -> Result<(), Rejection> {
        let failed = |error| {
            Rejection::new(
                codes::TOOL_SERVER_FAILED,
                format!("cannot keep the tool servers: {error}"),
            )
        };
        if self.dial().await.is_err() {
            self.start_keeper().map_err(failed)?;
        }
        self.ask(&Request::Connect { server: server.to_owned() }).await.map_err(failed)?.map(drop)
    }

    async fn call(&self, server: &str, tool: &str, args: Json) -> Result<ToolReply, Rejection> {
        let lost = |error| {
            Rejection::new(
                codes::TOOL_CONNECTION_LOST,
                format!("lost the tool servers' keeper: {error}"),
            )
        };
        let request = Request::Call { server: server.to_owned(), tool: tool.to_owned(), args };
        self.ask(&request)
            .await
            .map_err(lost)?
            .map(|(value, is_error)| ToolReply { value, is_error })
    }
}

/// The keeper. Its stdin is the listening `socket`. It also ends when that is deleted, as with its
/// project.
pub async fn keep(project: &Path, socket: &Path) -> Result<(), Rejection> {
    let listen = || {
        let listener =
            std::os::unix::net::UnixListener::from(io::stdin().as_fd().try_clone_to_owned()?);
        listener.set_nonblocking(true)?;
        Ok((UnixListener::from_std(listener)?, socket.metadata()?.ino()))
    };
    let (listener, inode) = listen().map_err(|error| Rejection::io("listen on", socket, &error))?;
    let (tools, closed, mut signals) =
        (McpTools::new(project), CancellationToken::new(), Signals::listen()?);
    let (mut requests, mut last_used) = (JoinSet::new(), Instant::now());
    loop {
        tokio::select! {
            accepted = listener.accept() => match accepted {
                Ok((stream, _)) => _ = requests.spawn(serve(stream, tools.clone(), closed.clone())),
                Err(_) => break,
            },
            Some(_) = requests.join_next() => last_used = Instant::now(),
            () = tokio::time::sleep(LOOK_AROUND) => {
                let is_idle = requests.is_empty() && last_used.elapsed() > Duration::from_secs(60 * IDLE_MINUTES);
                if is_idle || !socket.metadata().is_ok_and(|found| found.ino() == inode) {
                    break;
                }
            }
            () = closed.cancelled() => break,
            () = signals.next() => break,
        }
    }
    tools.close().await;
    Ok(())
}

async fn serve(stream: UnixStream, tools: Arc<McpTools>, closed: CancellationToken) {
    let (mut stream, mut line) = (BufReader::new(stream), String::new());
    _ = stream.read_line(&mut line).await;
    let Ok(request) = serde_json::from_str::<Request>(&line) else { return };
    let is_last = matches!(request, Request::Close);
    let work = async {
        let nothing = (Json::null().clone(), false);
        match request {
            Request::Connect { server } => tools.connect(&server).await.map(|()| nothing),
            Request::Call { server, tool, args } => {
                tools.call(&server, &tool, args).await.map(|reply| (reply.value, reply.is_error))
            }
            Request::Close => {
                tools.close().await;
                Ok(nothing)
            }
        }
    };
    let answer: Answer = tokio::select! {
        answer = work => answer,
        // The command has given up, and dropping the call tells the server so.
        _ = stream.read_u8() => return,
    };
    _ = stream.write_all(format!("{}\n", Json::of(&answer)).as_bytes()).await;
    if is_last {
        closed.cancel();
    }
}
