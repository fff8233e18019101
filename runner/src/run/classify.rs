//! Turns the way that a job ended into an output, or into one of the twelve kinds of failure.

use std::path::{Path, PathBuf};

use super::calls::Calls;
use super::supervise::{End, START_UP};
use crate::detail::echo_long;
use crate::json::{OutputFault, parse_output};
use crate::log::head_of;
use crate::paths::relative_to;
use crate::policy::Hosts;
use crate::runner::Terms;
use crate::secrets::masks;
use crate::slots::cancelled_before_start;
use crate::{
    Access, Code, Ending, Failure, HostPattern, Json, MAX_OUTPUT_DEPTH, NetGrants, Ran, Runner,
    Script, Scrubber, Thrown, Verdict, codes,
};

/// The most bytes in a reason, and in a stack.
const MAX_TEXT: usize = 8 << 10;

type Failed = (String, Failure);

pub(super) struct Classifier<'a> {
    pub(super) runner: &'a Runner,
    pub(super) terms: &'a Terms,
    pub(super) scrubber: &'a Scrubber,
    pub(super) calls: &'a Calls,
    /// The script's working folder.
    pub(super) folder: &'a Path,
    pub(super) started: bool,
}

impl Classifier<'_> {
    pub(super) fn classify(&self, end: End) -> Result<Json, Failed> {
        Err(match end {
            End::ByItself(ending) => return self.ending(ending),
            End::TimedOut => {
                let allowed = self.terms.timeout.as_millis() as u64;
                let failure = Failure::new(codes::TIMED_OUT).field("timeout").max(allowed);
                (format!("the script did not finish within {allowed} ms"), failure)
            }
            End::Cancelled if self.started => {
                self.plain(codes::CANCELLED, "cancelled while the script was running")
            }
            End::Cancelled => cancelled_before_start(),
            End::NeverStarted => self.start_fault(
                codes::SPAWN_FAILED,
                &format!("it took over {} s", START_UP.as_secs()),
            ),
            End::Unmasked => {
                let (values, each, all) =
                    (masks::MAX_VALUES, masks::MAX_VALUE_BYTES >> 10, masks::MAX_BYTES >> 20);
                let reason = format!(
                    "a run may mask {values} values, of {each} KiB each and {all} MiB in all"
                );
                self.plain(codes::MASK_LIMIT, &reason)
            }
            End::Panicked => self.plain(
                codes::INTERNAL_ERROR,
                &format!("the {} backend panicked", self.terms.backend),
            ),
        })
    }

    fn ending(&self, ending: Ending) -> Result<Json, Failed> {
        Err(match ending {
            Ending::Verdict(verdict) => return self.verdict(verdict),
            Ending::Denied { thrown, grant } => self.denied(&thrown, grant),
            Ending::Unsupported(thrown) => self.thrown(codes::UNSUPPORTED_API, &thrown),
            Ending::Idle(thrown) => self.thrown(codes::NO_RESULT, &thrown),
            Ending::CpuExceeded => {
                let allowed = self.terms.cpu_time.unwrap_or_default().as_millis() as u64;
                let failure = Failure::new(codes::CPU_EXCEEDED).field("cpuTime").max(allowed);
                (format!("the script used more than {allowed} ms of CPU time"), failure)
            }
            Ending::OutOfMemory => {
                let allowed = self.terms.memory.mib();
                let failure = Failure::new(codes::OUT_OF_MEMORY).field("memory").max(allowed);
                (format!("the script went over its memory limit of {allowed} MiB"), failure)
            }
            Ending::Signal(cause) => {
                self.plain(codes::KILLED, &format!("the script was ended by {cause}"))
            }
            Ending::Protocol(fault) => self.plain(codes::PROTOCOL_ERROR, &fault),
            Ending::SpawnFailed(cause) => self.start_fault(codes::SPAWN_FAILED, &cause),
            Ending::Absent(cause) => self.start_fault(codes::BACKEND_UNAVAILABLE, &cause),
            Ending::Exhausted(cause) => {
                let (reason, failure) = self.plain(codes::HOST_EXHAUSTED, &cause);
                (reason, if self.started { failure.ran(Ran::Yes) } else { failure })
            }
            Ending::Stopped => {
                self.plain(codes::INTERNAL_ERROR, "the backend stopped the script unasked")
            }
        })
    }

    fn verdict(&self, verdict: Verdict) -> Result<Json, Failed> {
        Err(match verdict {
            Verdict::Output(text) => {
                return parse_output(&text, self.max_output_bytes())
                    .map_err(|fault| self.bad_output(fault));
            }
            Verdict::OutputTooLarge => self.bad_output(OutputFault::TooLarge),
            Verdict::BadOutput { path, problem } => {
                let (path, problem) = (self.shown(&path, false), self.shown(&problem, false));
                (format!("{path} {problem}"), Failure::new(codes::OUTPUT_INVALID).field(path))
            }
            Verdict::Load(thrown) => self.thrown(codes::LOAD_FAILED, &thrown),
            Verdict::Threw(thrown) => match self.calls.denied_in(&thrown.message) {
                Some(tool) => {
                    self.needs_grant(&thrown, "tools", tool, self.runner.check_tool(tool).is_ok())
                }
                None => self.thrown(codes::UNCAUGHT_EXCEPTION, &thrown),
            },
            Verdict::NeverSettled => self.plain(
                codes::NEVER_SETTLED,
                "a handler or a top-level await can never settle: nothing is left to run",
            ),
            Verdict::Exit(code) => {
                self.plain(codes::NONZERO_EXIT, &format!("the script exited with code {code}"))
            }
        })
    }

    fn bad_output(&self, fault: OutputFault) -> Failed {
        let invalid = Failure::new(codes::OUTPUT_INVALID).field("output");
        match fault {
            OutputFault::TooLarge => {
                let max = self.max_output_bytes();
                let size = if max.is_multiple_of(1 << 20) {
                    format!("{} MiB", max >> 20)
                } else {
                    format!("{max} bytes")
                };
                (
                    format!("output is over {size} as JSON"),
                    Failure::new(codes::OUTPUT_TOO_LARGE).field("output").max(max as u64),
                )
            }
            OutputFault::TooDeep => (
                format!("output is nested more than {MAX_OUTPUT_DEPTH} deep"),
                invalid.max(MAX_OUTPUT_DEPTH as u64),
            ),
            OutputFault::NotAnObject => ("output is not a plain object".to_owned(), invalid),
            OutputFault::ProtoKey => ("output has an own `__proto__` key".to_owned(), invalid),
            OutputFault::NotJson => self
                .plain(codes::PROTOCOL_ERROR, "the script's runtime sent output that is not JSON"),
        }
    }

    fn max_output_bytes(&self) -> usize {
        self.runner.policy().limits().max_output_bytes()
    }

    fn plain(&self, code: &'static Code, reason: &str) -> Failed {
        (self.shown(reason, false), Failure::new(code))
    }

    /// Once a script has started, running it again is not safe, whatever the backend says.
    fn start_fault(&self, code: &'static Code, cause: &str) -> Failed {
        let code = if self.started { codes::PROTOCOL_ERROR } else { code };
        self.plain(code, &format!("the {} backend did not start: {cause}", self.terms.backend))
    }

    fn thrown(&self, code: &'static Code, thrown: &Thrown) -> Failed {
        let mut failure = Failure::new(code);
        failure.stack = Some(self.shown(&thrown.stack, false)).filter(|stack| !stack.is_empty());
        if let Some((file, line, column)) = failure.stack.as_deref().and_then(first_place) {
            // The guest chose the path, and a reporter will show a line of that file, so it must be
            // one that the script could have imported.
            let own_code =
                |path: &PathBuf| self.terms.import_roots.iter().any(|root| path.starts_with(root));
            let path = self
                .runner
                .check_script(&self.folder.join(&file))
                .ok()
                .filter(|path| own_code(path) && !self.is_hidden(path));
            failure = failure.file(file).line(line).column(column);
            failure.detail.path = path;
        }
        (self.shown(&thrown.message, thrown.cut), failure)
    }

    fn is_hidden(&self, path: &Path) -> bool {
        !matches!(&self.terms.script, Script::File(own) if own == path)
            && self.runner.protected().covers(path)
    }

    fn denied(&self, thrown: &Thrown, grant: Option<Access>) -> Failed {
        let Some(grant) = grant else {
            let (reason, failure) = self.thrown(codes::PERMISSION_DENIED, thrown);
            return (
                reason,
                failure
                    .recovery("No `allow` line grants this; keep the script from reaching for it."),
            );
        };
        let ceiling = &self.runner.shared.ceiling;
        let shown = |path| relative_to(self.runner.project(), path).to_string_lossy().into_owned();
        let (key, entry, admitted) = match &grant {
            Access::Read(path) => ("read", shown(path), ceiling.read(path, path).is_ok()),
            Access::Write(path) => ("write", shown(path), ceiling.write(path, path).is_ok()),
            Access::Net { host, port } => {
                let (entry, admitted) =
                    host_entry(host, Some(*port), &self.terms.net, &ceiling.net());
                ("net", entry, admitted)
            }
            Access::Connect { host, port } => {
                let (entry, admitted) =
                    host_entry(host, *port, &self.terms.connect, &ceiling.connect());
                ("connect", entry, admitted)
            }
        };
        self.needs_grant(thrown, key, &entry, admitted)
    }

    fn needs_grant(&self, thrown: &Thrown, key: &str, entry: &str, admitted: bool) -> Failed {
        let (reason, failure) = self.thrown(codes::PERMISSION_DENIED, thrown);
        let line =
            format!("allow: {{ {key}: [{}] }}", quoted(head_of(&self.scrubber.text(entry), 300)));
        let caveat =
            if admitted { "" } else { "; the operator must first admit that in the policy" };
        let mut failure = failure.recovery(format!("Add `{line}` to the step{caveat}."));
        failure.detail.allow = Some(echo_long(&line));
        (reason, failure)
    }

    /// A guest's or a backend's text as it may be shown: masked, then with paths made relative,
    /// then cut.
    fn shown(&self, text: &str, cut: bool) -> String {
        let mut text =
            if cut { self.scrubber.cut_text(text) } else { self.scrubber.text(text).into_owned() };
        let own = Some(self.folder).filter(|folder| *folder != self.runner.project());
        for project in own.into_iter().chain([self.runner.project()]) {
            if project.parent().is_none() || !text.contains('/') {
                continue;
            }
            let url = url::Url::from_directory_path(project).map(String::from);
            let folder = format!("{}/", project.display());
            for prefix in url.into_iter().chain([format!("file://{folder}"), folder]) {
                text = without_prefix(&text, &prefix);
            }
        }
        let kept = head_of(&text, MAX_TEXT);
        if cut || kept.len() < text.len() { format!("{kept}...") } else { text }
    }
}

/// The entry that would grant a host, and whether the policy would admit it.
fn host_entry(
    host: &str,
    port: Option<u16>,
    grants: &NetGrants,
    ceiling: &Hosts<'_>,
) -> (String, bool) {
    let entry = HostPattern::entry(host, port);
    // A host that was granted and still denied is not public, so the policy too must name it
    // exactly.
    let granted =
        port.map_or_else(|| grants.grants_any_port(host), |port| grants.grants(host, port));
    let admitted =
        ceiling.admit(&entry).is_ok_and(|asked| !granted || ceiling.names_exactly(&asked));
    (entry, admitted)
}

/// The file, line and column of the first frame that is not in a package, or else of the first of
/// all.
fn first_place(stack: &str) -> Option<(PathBuf, u32, u32)> {
    let mut places = stack.lines().filter_map(|frame| {
        let frame = frame.trim().strip_prefix("at ")?;
        let place = frame
            .strip_suffix(')')
            .and_then(|frame| frame.split_once(" ("))
            .map_or(frame, |(_, place)| place);
        let (place, column) = place.strip_prefix("async ").unwrap_or(place).rsplit_once(':')?;
        let (file, line) = place.rsplit_once(':')?;
        Some((PathBuf::from(file), line.parse().ok()?, column.parse().ok()?))
    });
    let first = places.clone().next();
    places.find(|(file, ..)| !file.iter().any(|part| part == "node_modules")).or(first)
}

/// Removes `prefix` wherever a path begins with it, but not from the middle of another path or of a
/// URL.
fn without_prefix(text: &str, prefix: &str) -> String {
    let (mut kept, mut from) = (String::with_capacity(text.len()), 0);
    for (at, _) in text.match_indices(prefix) {
        if !text[..at]
            .ends_with(|before: char| before.is_alphanumeric() || "/._-]".contains(before))
        {
            kept.push_str(&text[from..at]);
            from = at + prefix.len();
        }
    }
    kept + &text[from..]
}

/// A YAML string of printable ASCII that reads back as `text`.
fn quoted(text: &str) -> String {
    let escaped = text.chars().map(|character| match character {
        '"' | '\\' => format!("\\{character}"),
        ' '..='~' => character.to_string(),
        '\0'..='\u{ffff}' => format!("\\u{:04x}", u32::from(character)),
        _ => format!("\\U{:08x}", u32::from(character)),
    });
    format!("\"{}\"", escaped.collect::<String>())
}
