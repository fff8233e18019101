//! The reaper, lent to other programs that must not outlive the host.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::process::Command;

use tokio::net::unix::pipe::{Receiver, Sender};

use super::channel::{self, Lines, Outbox};
use super::child::{Exit, Reaper, nothing};

/// A program that is killed, with all that it started, when this is dropped or the host dies.
pub struct Supervised {
    reaper: Reaper,
    /// With the write half, whose drop would stop the reaper.
    report: (Lines, Outbox),
    exit: Option<Exit>,
}

impl Supervised {
    /// Starts the command's program with its arguments, in its folder, with exactly the variables
    /// that were set on it. Gives the program's stdin, stdout and stderr. A missing program shows
    /// as [`Self::ended`], not as an error here.
    ///
    /// # Panics
    /// Outside a tokio runtime.
    pub fn start(command: &Command) -> io::Result<(Self, Sender, Receiver, Receiver)> {
        let folder = command.get_current_dir().map_or(".".as_ref(), |folder| folder.as_os_str());
        let arguments = [folder, command.get_program()].into_iter().chain(command.get_args());
        let arguments: Vec<OsString> = arguments.map(OsString::from).collect();
        let environment: BTreeMap<_, _> =
            command.get_envs().filter_map(|(name, value)| Some((name, value?))).collect();

        let ((its_stdin, stdin), (stdout, its_stdout), (stderr, its_stderr)) =
            (io::pipe()?, io::pipe()?, io::pipe()?);
        let its_ends =
            [its_stdin.into(), its_stdout.into(), its_stderr.into(), nothing()?, nothing()?];
        let reaper = Reaper::start(&arguments, environment.into_iter(), its_ends)?;
        let report = channel::open(reaper.lifeline.try_clone()?)?;
        Ok((
            Self { reaper, report, exit: None },
            Sender::from_owned_fd(stdin.into())?,
            Receiver::from_owned_fd(stdout.into())?,
            Receiver::from_owned_fd(stderr.into())?,
        ))
    }

    /// Kills the program and all that it started. [`Self::ended`] then waits for that.
    pub fn kill(&self) {
        self.reaper.stop();
    }

    /// Waits until nothing is left, and says how the program ended, such as `exited with code 1`.
    pub async fn ended(&mut self) -> String {
        if self.exit.is_none() {
            self.exit = self.report.0.next().await.ok().flatten();
        }
        self.exit.unwrap_or(Exit::Signal(libc::SIGKILL)).to_string()
    }
}
