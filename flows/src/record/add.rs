//! Running a step, and appending it if it ran well.

use stepwell_runner::{Backend, Detail, Failure, Ran, Rejection, Status, codes};

use super::recorded::bounded_json;
use super::session::Session;
use super::text::Written;
use super::{NewStep, Recorded, Recorder, learn};
use crate::{Event, Flow, Replay, Replayed, Report, StepKind, StepReport, Warning};

impl Recorder {
    /// Runs a step as a replay would, against the recording so far, and appends it if it passes. A
    /// tool step is also appended if the tool answers with an error. A rejection means that nothing
    /// ran.
    pub async fn add(
        &self,
        step: NewStep,
        events: &(dyn Fn(Event<'_>) + Send + Sync),
    ) -> Result<Recorded, Rejection> {
        self.run_and_append(step, events).await.map_err(|mut rejection| {
            rejection.message.push_str(" (nothing ran, and nothing was recorded)");
            rejection
        })
    }

    async fn run_and_append(
        &self,
        NewStep { written: mut step, learns }: NewStep,
        events: &(dyn Fn(Event<'_>) + Send + Sync),
    ) -> Result<Recorded, Rejection> {
        let mut session = self.resume().await?;
        let (before, input) = (session.document()?, session.secrets.unseal(&session.saved.input)?);
        let has_default_ceiling = learns && learn::set_ceiling(&mut step, &self.runner)?;
        let flow = self.check(&mut session, &mut step)?;
        flow.check_references(&input, Some(&before))
            .map_err(|rejection| self.unplaced(rejection))?;

        let mut replay = Replay::new()
            .input(input)
            .document(before.clone())
            .interrupt(self.interrupt.clone())
            .events(events);
        replay.keeps_existing_files = has_default_ceiling;
        replay.masked = session.secrets.run.masked_values();
        let Replayed { mut report, document, accesses, accesses_truncated, masked } =
            flow.replay(replay).await;
        for failure in report.steps.iter_mut().filter_map(|step| step.failure.as_mut()) {
            self.unplace(&mut failure.detail);
        }
        let ran = ran(&report);
        let failed = report
            .first_failure()
            .and_then(|step| Some((step.reason.as_deref()?, step.failure.as_deref()?)));
        if let Some((reason, failure)) =
            failed.filter(|(_, failure)| failure.code().rejects && ran == Ran::No)
        {
            return Err(failure.clone().into_rejection(reason));
        }

        let is_tool_error = report.steps.len() == 1
            && failed.is_some_and(|(_, failure)| failure.is(codes::TOOL_FAILED));
        let mut learned = None;
        let saved = (failed.is_none() || is_tool_error).then(|| {
            session.keep_masking(&masked)?;
            if has_default_ceiling && accesses_truncated {
                let message = "the script used too many paths to list, so give its grants yourself";
                return Err(Rejection::new(codes::ALLOW_INVALID, message));
            }
            if learns && !accesses_truncated {
                let mut allow = learn::narrowest(self.runner.project(), &accesses, |path| {
                    session.secrets.refuse_in(path).is_ok()
                });
                allow.tools = learn::granted_tools(&step);
                learn::set_allow(&mut step, learned.insert(allow));
                session.secrets.refer(&mut step, false)?;
            }
            let changed = document.iter().filter(|(key, value)| before.get(*key) != Some(value));
            session
                .append(&step, changed.map(|(key, value)| (key.clone(), value.clone())).collect())
        });

        let (count, is_saved) = (session.flow.steps().len(), matches!(saved, Some(Ok(()))));
        let shown = if is_saved { &document } else { &before };
        let mut answer = Recorded::new(&self.file.shown, count, shown, &session.secrets.scrubber());
        describe(&mut answer, &report, ran);
        (answer.ok, answer.recorded) = (is_saved, is_saved);
        let what = report.steps.first().map_or("step", |first| first.kind.as_str());
        let effects = match ran {
            Ran::Yes => "It ran, so clean up whatever it changed.",
            Ran::No => "No script or tool ran, so there is nothing to clean up.",
            Ran::Unknown => "It may have run, so check whether there is anything to clean up.",
        };
        if has_default_ceiling
            && failed.is_some_and(|(_, failure)| failure.is(codes::PERMISSION_DENIED))
        {
            let note = "given no grants, a script that is learned from may make new files and change none that exists; \
                        to do more, give it all that it needs, as with `--allow-write`";
            answer.warnings.push(Warning::new(note));
        }
        match saved {
            None => {
                answer.message =
                    format!("The {what} step did not pass, and was not recorded. {effects}")
            }
            Some(Err(cause)) => {
                let Rejection { message, detail, .. } = self.masked(cause);
                let mut failure = Failure::new(codes::STEP_NOT_SAVED).ran(ran);
                failure.detail = detail;
                answer.message =
                    format!("The {what} step could not be saved, and was not recorded. {effects}");
                (answer.status, answer.reason, answer.failure) =
                    (Status::Error, Some(message), Some(failure.into()));
            }
            Some(Ok(())) => {
                answer.message = format!("Recorded step {count} ({what}).");
                (answer.step, answer.allow) = (Some(step.to_string()), learned);
                let notes = [
                    (
                        is_tool_error,
                        "the tool answered with an error; the step was recorded all the same, so undo it unless you meant that",
                    ),
                    (
                        learns && accesses_truncated,
                        "the script used too many paths to list, so it keeps the grants that it ran under",
                    ),
                    (
                        report.steps[0].status == Status::Skip,
                        "the condition did not hold, so the steps within it have not run",
                    ),
                ];
                answer.warnings.extend(
                    notes
                        .into_iter()
                        .filter(|(applies, _)| *applies)
                        .map(|(_, note)| Warning::new(note)),
                );
            }
        }
        Ok(answer)
    }

    /// Makes every check that could otherwise refuse the step after it has run.
    fn check(&self, session: &mut Session<'_>, step: &mut Written) -> Result<Flow, Rejection> {
        session.secrets.meet(&step.to_string());
        session.secrets.refer(step, false)?;
        let defaults = session
            .flow
            .defaults()
            .map(|defaults| format!("defaults: {defaults}\n"))
            .unwrap_or_default();
        let alone = format!("steps:\n{}\n{defaults}", step.item_lines().join("\n"));
        let mut flow = self
            .checker
            .text(&self.file.path, &alone)
            .map_err(|rejection| self.unplaced(rejection))?;
        let longer = session.flow.with_step(step).and_then(|longer| crate::outline(&longer.text()));
        longer.map_err(|rejection| self.masked(self.file.mark(rejection)))?;
        self.file.check_writable()?;

        // The step's run masks what the recording has met, and the recording learns what a nested
        // flow is given.
        for name in &session.secrets.names {
            flow.plan.secrets.entry(name.clone()).or_insert(Some(Backend::Sandbox));
        }
        for name in flow.plan.secrets.keys() {
            session.secrets.meet(&format!("{{{{secret:{name}}}}}"));
        }
        Ok(flow)
    }

    fn unplaced(&self, mut rejection: Rejection) -> Rejection {
        if rejection.detail.path.as_ref() == Some(&self.file.path) {
            rejection.message =
                rejection.message.replacen("`steps[0]`", "this", 1).replacen("`steps[0].", "`", 1);
        }
        self.unplace(&mut rejection.detail);
        rejection
    }

    /// The step was checked as a flow of its own, whose lines are not the file's.
    fn unplace(&self, detail: &mut Detail) {
        if detail.path.as_ref() == Some(&self.file.path) {
            (detail.file, detail.path, detail.line, detail.column) = (None, None, None, None);
            let within = detail.field.as_deref().and_then(|field| field.strip_prefix("steps[0]"));
            detail.field = within
                .map(|field| field.trim_start_matches('.').to_owned())
                .filter(|field| !field.is_empty());
        }
    }
}

/// Whether anything that can have effects was started.
fn ran(report: &Report) -> Ran {
    let acting = || {
        report.every_step().filter(|step| matches!(step.kind, StepKind::Script | StepKind::Tool))
    };
    let each = |step: &StepReport| match &step.failure {
        Some(failure) => failure.ran,
        None if step.status == Status::Pass => Ran::Yes,
        None => Ran::No,
    };
    [Ran::Yes, Ran::Unknown]
        .into_iter()
        .find(|ran| acting().any(|step| each(step) == *ran))
        .unwrap_or(Ran::No)
}

fn describe(answer: &mut Recorded, report: &Report, ran: Ran) {
    answer.duration_ms = Some(report.duration_ms);
    answer.warnings.clone_from(&report.warnings);
    for step in &report.steps {
        if step.kind == StepKind::Echo && step.status == Status::Pass {
            answer.log.extend([&step.target, "\n"]);
        }
        answer.log.extend(step.script_log.as_deref());
        answer.log_truncated |= step.script_log_truncated == Some(true);
    }
    if let Some(failed) = report.first_failure() {
        // A nested step that never started is no reason to retry once those before it have run.
        let whole = |failure: &Failure| {
            if ran == Ran::No { failure.clone() } else { failure.clone().ran(ran) }
        };
        (answer.status, answer.failure) =
            (failed.status, failed.failure.as_deref().map(whole).map(Box::new));
        answer.reason = failed.reason.as_deref().map(str::to_owned);
    }
    if let [tool @ StepReport { kind: StepKind::Tool, .. }] = &report.steps[..] {
        let (json, is_cut) = tool.output.as_ref().map(bounded_json).unzip();
        (answer.result_json, answer.result_truncated) =
            (json, is_cut.unwrap_or(tool.status == Status::Pass));
    }
}
