//! What each kind of step does.
//!
//! An `Err` is a step that could not be made ready, so that nothing ran. Any other end is written into its report.

use std::sync::Arc;
use std::time::{Duration, Instant};

use stepwell_runner::{
    Admitted, Call, Failure, Json, MAX_OUTPUT_BYTES, Outcome, Ran, Rejection, Status, Stream, codes, split_tool_name,
};

use super::condition::judge;
use super::replayer::{Replayer, shorten};
use crate::check::{Limits, set_limits, under};
use crate::flow::{Planned, Ready, ReadyScript};
use crate::model::{Action, Amount, DecideStep, ScriptStep, ToolStep};
use crate::phases::NewDecision;
use crate::reference::{Scope, Template, Text};
use crate::report::milliseconds;
use crate::{Event, StepReport, ToolReply};

const MAX_ECHO: usize = 64 << 10;
const MAX_TOOL_REASON: usize = 2 << 10;

/// What a passing step changed, for a run that saves its progress.
pub(super) enum Effect {
    None,
    Document,
    Decision(Box<NewDecision>),
}

impl<'a> Replayer<'a> {
    pub(super) async fn perform(&mut self, planned: &'a Planned, report: &mut StepReport) -> Result<Effect, Rejection> {
        if let (Action::Script(script), Ready::Script(ready)) = (&planned.step.action, &planned.ready) {
            return self.script(planned, script, ready, report).await;
        }
        let began = Instant::now();
        let mut effect = Effect::None;
        match (&planned.step.action, &planned.ready) {
            (Action::Echo(text), _) => report.target = shorten(self.masked_text(text)?, MAX_ECHO),
            (Action::Wait(amount), _) => self.wait(planned, amount, report).await?,
            (Action::Assert(condition), _) => {
                if let Some(mismatch) = judge(condition, &self.scope(), &self.scrubber)? {
                    report.fail(mismatch.reason(), self.placed(planned, mismatch.failure()));
                }
            }
            (Action::When(condition, _), _) => {
                if let Some(mismatch) = judge(condition, &self.scope(), &self.scrubber)? {
                    (report.status, report.reason) = (Status::Skip, Some(mismatch.reason().into()));
                }
            }
            // Boxed, so that its large future does not weigh on every other step.
            (Action::Tool(tool), Ready::Tool(name)) => {
                effect = Box::pin(self.tool(planned, tool, name, report)).await?
            }
            (Action::Decide(decide), _) => effect = Effect::Decision(Box::new(self.decision(decide)?)),
            (Action::Run(_), _) => return Ok(effect),
            (Action::Script(_) | Action::Tool(_), _) => {
                return Err(Rejection::new(codes::INTERNAL_ERROR, "a step was run without being checked"));
            }
        }
        report.duration_ms = Some(milliseconds(began.elapsed()));
        Ok(effect)
    }

    async fn script(
        &mut self,
        planned: &Planned,
        script: &ScriptStep,
        ready: &ReadyScript,
        report: &mut StepReport,
    ) -> Result<Effect, Rejection> {
        let call = self.call(script)?;
        let readmitted = self.readmit(planned, script, ready)?;
        let admitted = readmitted.as_ref().unwrap_or(&ready.admitted);
        let outcome = match self.live_log {
            true => Box::pin(self.script_with_live_log(planned, admitted, call, report.index)).await,
            false => self.run_of(planned).script(admitted, call).await,
        };
        report.duration_ms = Some(milliseconds(outcome.duration));
        (report.script_log, report.script_log_truncated) = (Some(outcome.log), Some(outcome.log_truncated));
        report.peak_memory_bytes = outcome.peak_memory.map(|peak| peak.bytes());
        report.usage = Some(Box::new(outcome.usage));
        self.scrubber = self.run_of(planned).scrubber();
        self.files.extend(outcome.files);
        self.accesses.extend(outcome.accesses);
        self.accesses_truncated |= outcome.accesses_truncated;
        if let Some(failure) = outcome.failure {
            report.fail(outcome.reason.unwrap_or_default(), failure);
        }
        let Some(output) = outcome.output else { return Ok(Effect::None) };
        report.output = Some(output.shown_json().clone());
        Ok(self.lay_over(output.real_json().entries()))
    }

    async fn script_with_live_log(
        &self,
        planned: &Planned,
        admitted: &Admitted,
        mut call: Call,
        index: usize,
    ) -> Outcome {
        // The runner hands over no more than the step's log budget, which bounds the channel.
        let (sender, mut pieces) = tokio::sync::mpsc::unbounded_channel();
        call.on_log = Some(Arc::new(move |stream, text: &str| _ = sender.send((stream, text.to_owned()))));
        let mut running = std::pin::pin!(self.run_of(planned).script(admitted, call));
        let emit = |(stream, text): (Stream, String)| {
            self.emit(Event::Log {
                index,
                stream: if stream == Stream::Stdout { "stdout" } else { "stderr" },
                text: &text,
            });
        };
        let outcome = loop {
            tokio::select! {
                outcome = &mut running => break outcome,
                Some(piece) = pieces.recv() => emit(piece),
            }
        };
        while let Ok(piece) = pieces.try_recv() {
            emit(piece);
        }
        outcome
    }

    fn call(&self, script: &ScriptStep) -> Result<Call, Rejection> {
        let scope = self.scope();
        let input = script.input.as_ref().map(|input| scope.value(input)).transpose();
        let env = script.env.iter().map(|(name, value)| Ok((name.clone(), scope.text(value)?.into_owned())));
        let call = input.and_then(|input| Ok(Call::new(input, env.collect::<Result<_, _>>()?)));
        call.map_err(|unresolved| unresolved.explain(&self.scrubber))
    }

    /// A limit that is a reference meets the policy only now.
    fn readmit(
        &self,
        planned: &Planned,
        script: &ScriptStep,
        ready: &ReadyScript,
    ) -> Result<Option<Admitted>, Rejection> {
        if !script.limits().iter().any(|(amount, _)| matches!(amount, Some(Amount::Text(_)))) {
            return Ok(None);
        }
        let (mut ask, mut limits) = (ready.ask.clone(), Limits::default());
        for (limit, (amount, code)) in limits.iter_mut().zip(script.limits()) {
            *limit = self.amount(amount, code)?;
        }
        set_limits(&mut ask, limits);
        self.flow.runner.admit(ask).map(Some).map_err(|rejection| under(&planned.step, "script", rejection))
    }

    async fn wait(&self, planned: &Planned, amount: &Amount, report: &mut StepReport) -> Result<(), Rejection> {
        let pause = Duration::from_millis(self.amount(Some(amount), codes::INVALID_VALUE)?.unwrap_or_default());
        let cancel = self.run_of(planned).cancel_token();
        if !pause.is_zero() && cancel.run_until_cancelled(tokio::time::sleep(pause)).await.is_none() {
            report.fail("the wait was cancelled", Failure::new(codes::CANCELLED));
        }
        Ok(())
    }

    async fn tool(
        &mut self,
        planned: &Planned,
        tool: &ToolStep,
        name: &str,
        report: &mut StepReport,
    ) -> Result<Effect, Rejection> {
        let (server, tool_name) = split_tool_name(name)?;
        let args = self.arguments(&tool.args).map_err(|rejection| under(&planned.step, "args", rejection))?;
        let timeout = self.amount(tool.timeout.as_ref(), codes::TIMEOUT_INVALID)?;
        let timeout =
            self.flow.runner.check_timeout(timeout).map_err(|rejection| under(&planned.step, "", rejection))?;
        let (tools, cancel) = (self.flow.runner.tools()?, self.run_of(planned).cancel_token());

        let Some(connected) = cancel.run_until_cancelled(tools.connect(server)).await else {
            report.fail("the run was interrupted before the call", Failure::new(codes::CANCELLED_BEFORE_START));
            return Ok(Effect::None);
        };
        connected?;
        let call = tokio::time::timeout(timeout, tools.call(server, tool_name, args));
        match cancel.run_until_cancelled(call).await {
            None => report.fail("the call was cancelled", Failure::new(codes::CANCELLED).ran(Ran::Unknown)),
            Some(Err(_)) => {
                let failure = Failure::new(codes::TOOL_TIMED_OUT).max(timeout.as_millis() as u64);
                report.fail(
                    format!("the tool did not answer within {} ms", timeout.as_millis()),
                    self.placed(planned, failure),
                );
            }
            Some(Ok(Err(fault))) => self.refuse(planned, report, fault),
            Some(Ok(Ok(reply))) => return Ok(self.take_reply(planned, tool, reply, report)),
        }
        Ok(Effect::None)
    }

    fn arguments(&self, args: &Template) -> Result<Json, Rejection> {
        match self.scope().value(args).map_err(|unresolved| unresolved.explain(&self.scrubber))? {
            args if args.is_map() => Ok(args),
            _ => Err(Rejection::new(codes::INVALID_VALUE, "`args` does not resolve to a map").constraint("a map")),
        }
    }

    fn take_reply(&mut self, planned: &Planned, tool: &ToolStep, reply: ToolReply, report: &mut StepReport) -> Effect {
        let shown = self.scrubber.json(&reply.value);
        if reply.is_error {
            let reason = shorten(shown.to_text().into_owned(), MAX_TOOL_REASON);
            report.fail(
                format!("the tool answered with an error: {reason}"),
                self.placed(planned, Failure::new(codes::TOOL_FAILED)),
            );
        }
        // A screenshot would swamp the report. `as` still receives it.
        report.output = (shown.as_json().len() <= MAX_OUTPUT_BYTES).then_some(shown);
        match &tool.store_as {
            Some(key) if !reply.is_error => self.lay_over([(key.clone(), reply.value)]),
            _ => Effect::None,
        }
    }

    /// It is masked before it is saved, since whoever reads the history later may not have the secrets to mask.
    fn decision(&self, decide: &DecideStep) -> Result<NewDecision, Rejection> {
        let mut decision = NewDecision::new(decide.kind.clone());
        decision.subject = decide.subject.as_ref().map(|text| self.masked_text(text)).transpose()?;
        decision.note = decide.note.as_ref().map(|text| self.masked_text(text)).transpose()?;
        Ok(decision)
    }

    fn lay_over(&mut self, keys: impl IntoIterator<Item = (String, Json)>) -> Effect {
        let mut effect = Effect::None;
        for (key, value) in keys {
            self.document.insert(key, value);
            effect = Effect::Document;
        }
        effect
    }

    fn scope(&self) -> Scope<'_> {
        Scope::new(&self.document, &self.input, &self.flow.plan.env).with_secrets(&self.secrets)
    }

    fn masked_text(&self, text: &Text) -> Result<String, Rejection> {
        let resolved = self.scope().text(text).map_err(|unresolved| unresolved.explain(&self.scrubber))?;
        Ok(self.scrubber.text(&resolved).into_owned())
    }

    fn amount(&self, amount: Option<&Amount>, code: &'static stepwell_runner::Code) -> Result<Option<u64>, Rejection> {
        amount.map(|amount| self.scope().amount(amount, code, &self.scrubber)).transpose()
    }

    /// Points a failure at its step.
    fn placed(&self, planned: &Planned, mut failure: Failure) -> Failure {
        let mut carrier = Rejection::new(failure.code(), "");
        carrier.detail = failure.detail;
        failure.detail = planned.origin.mark(planned.step.place.mark(carrier), self.flow.runner.project()).detail;
        failure
    }
}
