//! `stepwell doctor`.

use std::fmt::Write;

use serde::Serialize;
use serde_json::json;
use stepwell_runner::{
    Admitted, Ask, Backend, Call, CancellationToken, Readiness, Rejection, Runner, Script, Status,
};

use super::args::ProjectArgs;
use super::exit::Exit;
use super::print;
use super::report::Spinner;
use super::text::{self, BAD, FAINT, GOOD, NOTICE};

#[derive(clap::Args)]
pub struct Args {
    /// Print one JSON document
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    project: ProjectArgs,
}

#[derive(Serialize)]
struct Finding {
    #[serde(flatten)]
    readiness: Readiness,
    /// Whether the policy lets steps use it.
    admitted: bool,
    concurrency: usize,
}

/// Node is optional, so the exit code follows the sandbox, or Node under a policy that admits
/// nothing else.
pub async fn run(args: Args) -> Result<Exit, Rejection> {
    let runner = args.project.runner()?;
    let spinner = Spinner::new();
    let mut findings = Vec::new();
    for backend in Backend::ALL {
        spinner.wait_for(|| format!("trying the {backend} backend"));
        findings.push(examine(&runner, backend).await);
    }
    spinner.clear();
    let ok = findings
        .iter()
        .find(|finding| finding.admitted)
        .is_some_and(|finding| finding.readiness.ready);

    let limits = runner.policy().limits();
    let (timeout, memory, queue) =
        (limits.max_timeout().as_millis(), limits.max_memory().mib(), limits.queue_length());
    let policy = args.project.policy.as_deref().unwrap_or("local");
    let folders = [
        Some(runner.project().to_owned()),
        stepwell_runner::config_dir(),
        stepwell_runner::cache_dir(),
    ];
    let [project, config, cache] =
        folders.map(|folder| folder.map(|folder| folder.display().to_string()));
    let version = env!("CARGO_PKG_VERSION");
    if args.json {
        print::json(&json!({
            "ok": ok, "version": version, "backends": findings, "policy": policy,
            "limits": { "maxTimeoutMs": timeout, "heapLimitMb": memory, "queue": queue },
            "folders": { "project": project, "config": config, "cache": cache },
        }));
        return Ok(Exit::passed_if(ok));
    }

    let mut page = format!("stepwell {version}\n\n");
    for Finding { readiness: Readiness { backend, ready, detail }, admitted, .. } in &findings {
        let (style, mark) = if *ready { (GOOD, '✓') } else { (BAD, '✗') };
        let note = if *admitted {
            String::new()
        } else {
            format!(" {NOTICE}(the policy does not admit it){NOTICE:#}")
        };
        let _ = writeln!(
            page,
            "{style}{mark}{style:#} {:8} {}{note}",
            backend.as_str(),
            text::safe_line(detail)
        );
    }
    let slots: Vec<_> = findings
        .iter()
        .map(|found| format!("{} {}", found.concurrency, found.readiness.backend))
        .collect();
    page.push('\n');
    for (name, value) in [
        ("policy", Some(policy.to_owned())),
        ("limits", Some(format!("at most {timeout} ms and {memory} MiB a step"))),
        ("slots", Some(format!("{}, with a queue of {queue}", slots.join(" and ")))),
        ("project", project),
        ("config", config),
        ("cache", cache),
    ] {
        let _ = writeln!(
            page,
            "  {FAINT}{name:8}{FAINT:#} {}",
            text::safe_line(value.as_deref().unwrap_or("none"))
        );
    }
    print::out(&page);
    Ok(Exit::passed_if(ok))
}

async fn examine(runner: &Runner, backend: Backend) -> Finding {
    let mut readiness = runner.readiness(backend).await;
    let mut ask = Ask::new(Script::Inline("".into(), Default::default()));
    ask.backend = backend;
    let trial = runner.admit(ask).ok();
    if let Some(trial) = trial.as_ref()
        && readiness.ready
        && let Some(reason) = failure_of(runner, trial).await
    {
        readiness = Readiness {
            backend,
            ready: false,
            detail: format!("an empty script did not pass: {reason}"),
        };
    }
    Finding {
        readiness,
        admitted: trial.is_some(),
        concurrency: runner.policy().limits().slots(backend),
    }
}

async fn failure_of(runner: &Runner, trial: &Admitted) -> Option<String> {
    let outcome =
        runner.begin(CancellationToken::new()).script(trial, Call::new(None, Vec::new())).await;
    (outcome.status != Status::Pass).then(|| outcome.reason.unwrap_or_default())
}
