//! One job on one child, from its first message to its reaper's report.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use futures::StreamExt;
use futures::future::BoxFuture;
use futures::stream::FuturesUnordered;
use rustix::process::{Pid, Signal};
use stepwell_runner::{Ending, Job, Script, Verdict};
use tokio::time::{Instant, MissedTickBehavior};

use super::channel::{self, Assignment, Lines, Message, Outbox};
use super::child::{Child, Exit, Reaper, signal_name};
use super::logs::Logs;
use super::memory::{self, Gauge};
use super::runtime;
use super::traffic::{self, Requests};
use crate::account::Account;
use crate::cpu::Counting;
use crate::platform::CpuClock;
use crate::source::entry::{self, Code, Format};
use crate::source::specifiers::respell;
use crate::source::{SourceError, typescript};

const START_TIMEOUT: Duration = Duration::from_secs(30);
/// Longer than the reaper's own patience.
const REAP_TIMEOUT: Duration = Duration::from_secs(3);
/// How long Node has to go once no JavaScript is left. It can deadlock on its way out, if V8 is
/// compiling on another thread.
const EXIT_TIMEOUT: Duration = Duration::from_millis(100);
/// Host functions in flight. The child holds further calls back.
const MAX_CALLS: usize = 256;

/// A job, with what is needed to hand it to a child.
pub struct Task<'a> {
    pub job: &'a Job,
    pub account: &'a Account,
    pub program: &'a Path,
    /// The variables that the child was not started with.
    pub env: &'a [&'a (String, String)],
}

pub struct Session<'a> {
    task: Task<'a>,
    reaper: Reaper,
    /// With the write half, whose drop would stop the reaper.
    report: (Lines, Outbox),
    logs: Logs<'a>,
    messages: Lines,
    answers: Outbox,
    replies: Outbox,
    calls: FuturesUnordered<BoxFuture<'a, (u64, Result<String, String>)>>,
    stripping: FuturesUnordered<BoxFuture<'a, Result<Result<Code, SourceError>, String>>>,
    requests: Requests,
    started: bool,
    group: Option<Pid>,
    gauge: Option<Gauge>,
    /// Node's CPU time, from when it was idle. It cannot be read once Node has gone.
    counting: Option<Counting<'a>>,
    verdict: Option<Verdict>,
    /// When the script had nothing left to run. The time that Node takes to go is not its own.
    leaving_since: Option<Instant>,
}

/// Why the conversation ended.
enum Outcome {
    /// The reaper's report, or `None` if it was killed.
    Exited(Option<Exit>),
    /// The host ends it, for this reason.
    Cut(Ending),
}

impl<'a> Session<'a> {
    pub fn new(child: Child, task: Task<'a>) -> io::Result<Self> {
        let (messages, answers) = channel::open(child.channel)?;
        let messages = messages.with_room_for_output(task.job.max_output_bytes);
        Ok(Self {
            report: channel::open(child.reaper.lifeline.try_clone()?)?,
            logs: Logs::new(child.stdout, child.stderr, &*task.account.link)?,
            replies: channel::open(child.replies)?.1,
            reaper: child.reaper,
            task,
            messages,
            answers,
            calls: FuturesUnordered::new(),
            stripping: FuturesUnordered::new(),
            requests: Requests::default(),
            started: false,
            group: None,
            gauge: None,
            counting: None,
            verdict: None,
            leaving_since: None,
        })
    }

    pub async fn run(mut self) -> Ending {
        let (exit, cut) = match self.converse().await {
            Outcome::Exited(exit) => (exit, None),
            Outcome::Cut(ending) => {
                self.counting = None;
                self.calls.clear();
                self.stripping.clear();
                self.reaper.stop();
                let report = tokio::time::timeout(REAP_TIMEOUT, self.report.0.next()).await;
                (report.ok().and_then(Result::ok).flatten(), Some(ending))
            }
        };
        if let (None, Some(group)) = (exit, self.group) {
            let _ = rustix::process::kill_process_group(group, Signal::KILL);
        }
        self.logs.drain();
        self.task.account.link.cpu_used(self.task.account.cpu.used());
        if let Some(gauge) = &self.gauge {
            self.task.account.link.peak_memory(gauge.peak());
        }
        cut.unwrap_or_else(|| self.ending_of(exit))
    }

    async fn converse(&mut self) -> Outcome {
        let account = self.task.account;
        let mut stopped = account.link.stopped();
        let mut start_timeout = std::pin::pin!(tokio::time::sleep(START_TIMEOUT));
        let mut poll =
            tokio::time::interval_at(Instant::now() + memory::POLL_INTERVAL, memory::POLL_INTERVAL);
        poll.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let mut listening = true;

        loop {
            let step = tokio::select! {
                () = &mut stopped => Err(Ending::Stopped),
                exit = self.report.0.next() => return Outcome::Exited(exit.ok().flatten()),
                // A child waits for its answer, so only one that sends junk is kept waiting here.
                message = self.messages.next(), if listening && self.answers.is_empty() && self.stripping.is_empty() => {
                    listening = matches!(message, Ok(Some(_)));
                    message.map_err(broken).and_then(|message| message.map_or(Ok(()), |message| self.handle(message)))
                }
                () = self.logs.forward() => Ok(()),
                () = self.answers.flush(), if !self.answers.is_empty() => Ok(()),
                () = self.replies.flush(), if !self.replies.is_empty() => Ok(()),
                Some(reply) = self.calls.next() => {
                    self.replies.post(&reply);
                    Ok(())
                }
                Some(stripped) = self.stripping.next() => {
                    stripped.map(|stripped| self.answers.post(&stripped)).map_err(Ending::Exhausted)
                }
                _ = poll.tick(), if self.started => match self.leaving_since {
                    Some(since) => self.check_exit(since),
                    None => self.check_limits(),
                },
                () = &mut start_timeout, if !self.started => {
                    Err(Ending::SpawnFailed(format!("Node was not ready after {} s", START_TIMEOUT.as_secs())))
                }
            };
            if let Err(ending) = step {
                return Outcome::Cut(ending);
            }
        }
    }

    fn handle(&mut self, message: Message) -> Result<(), Ending> {
        match message {
            Message::Ready { pid, version } if !self.started => self.assign(pid, &version)?,
            Message::Drain(()) => {
                self.logs.drain();
                self.answers.post(&());
            }
            Message::Strip(path) => {
                self.stripping.push(Box::pin(strip_file(path, self.task.account)))
            }
            Message::Inline(()) if let Script::Inline(source, language) = &self.task.job.script => {
                self.stripping.push(Box::pin(entry::reshape(source, *language, self.task.account)));
            }
            Message::Respell { specifier, importer } => {
                self.answers.post(&respell(&specifier, &importer, |_| true))
            }
            Message::Mask(text) => {
                // The child waits, so what is in the pipes now was written before the call, and all
                // else after it.
                self.logs.drain();
                self.task.account.link.mask(&text);
                self.answers.post(&());
            }
            Message::Traffic(event) => event.report(self.task.account.link.traffic()),
            Message::Note(note) => self.requests.note(self.task.account.link.traffic(), note),
            Message::Chance(()) => {
                self.answers.post(&traffic::chance(self.task.account.link.traffic()))
            }
            Message::Interceptor(()) => self.answers.post(&stepwell_guest_shims::INTERCEPTOR_JS),
            Message::Call { id, name, argument }
                if self.calls.len() < MAX_CALLS && name == traffic::ANSWER =>
            {
                let answer = self.requests.answer(self.task.account.link.traffic(), &argument);
                self.calls.push(Box::pin(async move { (id, answer.await) }));
            }
            Message::Call { id, name, argument }
                if self.calls.len() < MAX_CALLS
                    && (name.contains('/') || self.task.job.host_functions.contains(&name)) =>
            {
                let link = &*self.task.account.link;
                self.calls
                    .push(Box::pin(async move { (id, link.call_host(&name, &argument).await) }));
            }
            Message::OutOfMemory(()) => {
                self.check_limits()?;
                return Err(Ending::OutOfMemory);
            }
            Message::Verdict { verdict, partial_output }
                if self.started && self.verdict.is_none() =>
            {
                self.check_limits()?;
                if let Some(json) = partial_output {
                    self.task.account.link.partial_output(&json);
                }
                self.verdict = Some(verdict);
                self.answers.post(&());
            }
            Message::Leaving(()) if self.verdict.is_some() && self.leaving_since.is_none() => {
                self.counting = None;
                self.leaving_since = Some(Instant::now());
                self.answers.post(&());
            }
            _ => return Err(broken("carried a message out of turn")),
        }
        Ok(())
    }

    fn assign(&mut self, pid: i32, version: &str) -> Result<(), Ending> {
        let Task { job, account, program, env } = self.task;
        if let Some(complaint) = runtime::too_old(program, version) {
            return Err(Ending::Absent(complaint));
        }
        // A version manager may stand between the reaper and Node, and a wrapper may put Node in
        // another namespace.
        let in_session = |pid: &Pid| rustix::process::getsid(Some(*pid)) == Ok(self.reaper.pid);
        if let Some(node) = Pid::from_raw(pid.max(0)).filter(in_session) {
            self.group = rustix::process::getpgid(Some(node)).ok();
            self.gauge = Gauge::new(pid, job.memory);
            self.counting = Some(account.cpu.count(CpuClock::of_process(pid)));
        }
        let (entry, code) = match &job.script {
            Script::File(path) => {
                (path.clone(), Some(Code { format: entry::format_of_file(path), text: None }))
            }
            Script::Inline(source, language) => {
                // Node does not load a module a second time, so all that may have a top-level
                // `return` is parsed first.
                let is_plain = entry::looks_plain(source, *language) && !source.contains("return");
                (
                    job.project.join(Script::INLINE_NAME),
                    is_plain.then(|| Code::of_text(Format::Module, &**source)),
                )
            }
        };
        self.answers.post(&Assignment {
            entry: &entry.to_string_lossy(),
            code,
            project: &job.project.to_string_lossy(),
            input: &job.input_json,
            env,
            host_functions: &job.host_functions,
            tape: traffic::tape_mode(account.link.traffic()),
            tool_servers: &job.tool_servers,
            max_output_bytes: job.max_output_bytes,
        });
        self.started = true;
        account.link.started();
        Ok(())
    }

    fn check_limits(&mut self) -> Result<(), Ending> {
        let Task { job, account, .. } = self.task;
        let cpu_time = account.cpu.used();
        account.link.cpu_used(cpu_time);
        if self.gauge.as_mut().is_some_and(Gauge::is_over) {
            return Err(Ending::OutOfMemory);
        }
        if job.cpu_time.is_some_and(|limit| cpu_time > limit) {
            return Err(Ending::CpuExceeded);
        }
        Ok(())
    }

    fn check_exit(&mut self, since: Instant) -> Result<(), Ending> {
        match self.verdict.take_if(|_| since.elapsed() > EXIT_TIMEOUT) {
            Some(verdict) => Err(Ending::Verdict(verdict)),
            None => Ok(()),
        }
    }

    /// For a child that ended by itself.
    fn ending_of(&mut self, exit: Option<Exit>) -> Ending {
        let program = self.task.program.display();
        let aborted =
            |signal| [libc::SIGABRT, libc::SIGTRAP, libc::SIGILL, libc::SIGSEGV].contains(&signal);
        match (exit, self.verdict.take()) {
            (Some(exit @ Exit::Errno(_)), _) => Ending::SpawnFailed(format!(
                "{program}, in {}, {exit}",
                self.task.job.project.display()
            )),
            (Some(Exit::Signal(signal)), _)
                if aborted(signal) && self.logs.reports_out_of_memory() =>
            {
                Ending::OutOfMemory
            }
            _ if !self.started => {
                let how = exit.unwrap_or(Exit::Signal(libc::SIGKILL));
                Ending::SpawnFailed(format!("{program} {how} before it could run the script"))
            }
            (_, Some(verdict)) => Ending::Verdict(verdict),
            (Some(Exit::Signal(signal)), None) => Ending::Signal(signal_name(signal)),
            (Some(Exit::Code(_)), None) => broken("closed with no verdict"),
            (None, None) => Ending::Signal(signal_name(libc::SIGKILL)),
        }
    }
}

fn broken(how: &str) -> Ending {
    Ending::Protocol(format!("the Node child's channel (descriptor 3) {how}"))
}

/// The outer error says what the host lacks.
async fn strip_file(path: PathBuf, account: &Account) -> Result<Result<Code, SourceError>, String> {
    let dialect = match typescript::dialect_of(&path) {
        Ok(dialect) => dialect,
        Err(fault) => return Ok(Err(fault)),
    };
    let read = move || {
        if !path.metadata()?.is_file() {
            return Err(io::Error::other("it is not a file"));
        }
        let mut bytes = Vec::new();
        std::fs::File::open(&path)?
            .take(typescript::MAX_SOURCE as u64 + 1)
            .read_to_end(&mut bytes)?;
        Ok(bytes)
    };
    match tokio::task::spawn_blocking(read).await.map_err(io::Error::other).flatten() {
        Ok(bytes) => {
            let stripped =
                typescript::strip(&String::from_utf8_lossy(&bytes), dialect, account).await?;
            Ok(stripped.map(|text| Code::of_text(Format::Module, text)))
        }
        Err(error) => match crate::exhaustion::explain(&error) {
            Some(lack) => Err(lack),
            None => Ok(Err(SourceError::of_file(format!("the file could not be read: {error}")))),
        },
    }
}
