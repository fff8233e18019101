//! What each kind of step does.
//!
//! An `Err` is a step that could not be made ready, so that nothing ran. Any other end is written
//! into its report.

use std::sync::{Arc, PoisonError};
use std::time::{Duration, Instant};

use stepwell_runner::tape::{Deck, Track};
use stepwell_runner::{
    Admitted, Call, Code, Failure, Json, MAX_OUTPUT_BYTES, Outcome, Ran, Rejection, Status, Stream,
    codes, split_tool_name,
};

use super::condition::Judge;
use super::order::Effect;
use super::replayer::shorten;
use super::{Decided, Frame, Replayer};
use crate::check::{Limits, set_limits, under};
use crate::model::{DecideStep, ScriptStep, ToolStep};
use crate::plan::{Node, ReadyScript, Task};
use crate::reference::{Amount, Scope, Template, Text};
use crate::report::milliseconds;
use crate::{Event, StepReport, ToolReply};

const MAX_ECHO: usize = 64 << 10;
const MAX_TOOL_REASON: usize = 2 << 10;

impl Replayer<'_> {
    pub(super) async fn perform(
        &self,
        node: &Node,
        report: &mut StepReport,
        frame: &Frame,
    ) -> Result<Effect, Rejection> {
        let began = Instant::now();
        let mut effect = Effect::default();
        match &node.task {
            Task::Script(script, ready) => {
                return self.script(node, script, ready, report, frame).await;
            }
            // Boxed, so that its large future does not weigh on every other step.
            Task::Tool(tool, name) => {
                effect = Box::pin(self.tool(node, tool, name, report, frame)).await?
            }
            Task::Echo(text) => report.target = shorten(self.masked_text(text, frame)?, MAX_ECHO),
            Task::Wait(amount) => {
                let pause =
                    self.amount(Some(amount), codes::INVALID_VALUE, frame)?.unwrap_or_default();
                if !self.pause(node, Duration::from_millis(pause)).await {
                    report.fail("the wait was cancelled", Failure::new(codes::CANCELLED));
                }
            }
            Task::Assert(condition) | Task::When(condition, _) => {
                let item_is_text = frame.item.as_ref().is_some_and(|item| item.is_text);
                match (Judge { scope: self.scope(frame), scrubber: self.scrubber(), item_is_text })
                    .judge(condition)?
                {
                    None => {}
                    Some(mismatch)
                        if matches!(node.task, Task::When(..)) && !mismatch.is_incomparable =>
                    {
                        (report.status, report.reason) =
                            (Status::Skip, Some(mismatch.reason.into()));
                    }
                    Some(mismatch) => {
                        report.fail(mismatch.reason, self.placed(node, mismatch.failure))
                    }
                }
            }
            Task::Decide(decide) => effect.decisions.push(self.decision(decide, frame)?),
            Task::Run(..) => return Ok(effect),
            Task::Unadmitted | Task::Retry(..) | Task::Each(..) => {
                return Err(Rejection::new(
                    codes::INTERNAL_ERROR,
                    "a step was run without being checked",
                ));
            }
        }
        report.duration_ms = Some(milliseconds(began.elapsed()));
        Ok(effect)
    }

    async fn script(
        &self,
        node: &Node,
        script: &ScriptStep,
        ready: &ReadyScript,
        report: &mut StepReport,
        frame: &Frame,
    ) -> Result<Effect, Rejection> {
        let mut call = self.call(script, frame)?;
        call.keeps_existing_files = self.keeps_existing_files;
        call.track = self.track(node, report);
        let readmitted = self.readmit(node, script, ready, frame)?;
        let admitted = readmitted.as_ref().unwrap_or(&ready.admitted);
        // Items that run at once wait for a slot here, where no limit on the runner's queue can
        // fail them.
        let _slot = self.slots[admitted.backend() as usize].acquire().await;
        self.note_undoing(node, frame);
        let outcome = match self.live_log {
            true => Box::pin(self.script_with_live_log(node, admitted, call, &report.id)).await,
            false => self.run_of(node).script(admitted, call).await,
        };
        report.duration_ms = Some(milliseconds(outcome.duration));
        (report.script_log, report.script_log_truncated) =
            (Some(outcome.log), Some(outcome.log_truncated));
        report.peak_memory_bytes = outcome.peak_memory.map(|peak| peak.bytes());
        report.usage = Some(Box::new(outcome.usage));
        let mut used = self.used.lock().unwrap_or_else(PoisonError::into_inner);
        used.files.extend(outcome.files);
        used.accesses.extend(outcome.accesses);
        used.is_truncated |= outcome.accesses_truncated;
        if let Some(failure) = outcome.failure {
            report.fail(outcome.reason.unwrap_or_default(), failure);
        }
        let mut effect = Effect::default();
        if let Some(output) = outcome.output {
            report.output = Some(output.shown_json().clone());
            effect.keys.extend(output.real_json().entries());
        }
        if let Some(partial) = outcome.partial_output {
            effect.leftovers.extend(partial.real_json().entries());
        }
        Ok(effect)
    }

    async fn script_with_live_log(
        &self,
        node: &Node,
        admitted: &Admitted,
        mut call: Call,
        id: &str,
    ) -> Outcome {
        // The runner hands over no more than the step's log budget, which bounds the channel.
        let (sender, mut pieces) = tokio::sync::mpsc::unbounded_channel();
        call.on_log =
            Some(Arc::new(move |stream, text: &str| _ = sender.send((stream, text.to_owned()))));
        let mut running = std::pin::pin!(self.run_of(node).script(admitted, call));
        let emit = |(stream, text): (Stream, String)| {
            self.emit(Event::Log {
                index: node.index,
                id,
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

    fn call(&self, script: &ScriptStep, frame: &Frame) -> Result<Call, Rejection> {
        let scope = self.scope(frame);
        let input = script.input.as_ref().map(|input| scope.value(input)).transpose();
        let env = script
            .env
            .iter()
            .map(|(name, value)| Ok((name.clone(), scope.text(value)?.into_owned())));
        let call = input.and_then(|input| Ok(Call::new(input, env.collect::<Result<_, _>>()?)));
        call.map_err(|unresolved| unresolved.explain(&self.scrubber()))
    }

    /// A limit that is a reference meets the policy only now.
    fn readmit(
        &self,
        node: &Node,
        script: &ScriptStep,
        ready: &ReadyScript,
        frame: &Frame,
    ) -> Result<Option<Admitted>, Rejection> {
        if !script.limits().iter().any(|(amount, _)| matches!(amount, Some(Amount::Text(_)))) {
            return Ok(None);
        }
        let (mut ask, mut limits) = (ready.ask.clone(), Limits::default());
        for (limit, (amount, code)) in limits.iter_mut().zip(script.limits()) {
            *limit = self.amount(amount, code, frame)?;
        }
        set_limits(&mut ask, limits);
        self.flow
            .runner
            .admit(ask)
            .map(Some)
            .map_err(|rejection| under(&node.step, "script", rejection))
    }

    /// Every pause of a flow is taken here. It says whether the pause ran to its end.
    pub(super) async fn pause(&self, node: &Node, length: Duration) -> bool {
        let cancel = self.run_of(node).cancel_token();
        length.is_zero()
            || self.deck.as_ref().is_some_and(Deck::is_replay)
            || cancel.run_until_cancelled(tokio::time::sleep(length)).await.is_some()
    }

    fn track(&self, node: &Node, report: &StepReport) -> Option<Track> {
        self.deck.as_ref().map(|deck| self.run_of(node).track(deck, &report.id))
    }

    async fn tool(
        &self,
        node: &Node,
        tool: &ToolStep,
        name: &str,
        report: &mut StepReport,
        frame: &Frame,
    ) -> Result<Effect, Rejection> {
        let (server, tool_name) = split_tool_name(name)?;
        let args = self
            .arguments(&tool.args, frame)
            .map_err(|rejection| under(&node.step, "args", rejection))?;
        let timeout = self.amount(tool.timeout.as_ref(), codes::TIMEOUT_INVALID, frame)?;
        let timeout = self
            .flow
            .runner
            .check_timeout(timeout)
            .map_err(|rejection| under(&node.step, "", rejection))?;
        let (tools, cancel) = (self.flow.runner.tools()?, self.run_of(node).cancel_token());

        let track = self.track(node, report);
        let connect = async {
            if matches!(track, Some(Track::Replay(_))) {
                Ok(())
            } else {
                tools.connect(server).await
            }
        };
        let Some(connected) = cancel.run_until_cancelled(connect).await else {
            report.fail(
                "the run was interrupted before the call",
                Failure::new(codes::CANCELLED_BEFORE_START),
            );
            return Ok(Effect::default());
        };
        if let (Err(fault), Some(track)) = (&connected, &track) {
            track.tool(name, &args, async { Err(fault.clone()) }).await?;
        }
        connected?;
        self.note_undoing(node, frame);
        let live = self.flow.runner.call_tool(server, tool_name, args.clone());
        let call = tokio::time::timeout(timeout, async {
            match &track {
                Some(track) => track.tool(name, &args, live).await,
                None => live.await,
            }
        });
        match cancel.run_until_cancelled(call).await {
            None => report
                .fail("the call was cancelled", Failure::new(codes::CANCELLED).ran(Ran::Unknown)),
            Some(Err(_)) => {
                let failure = Failure::new(codes::TOOL_TIMED_OUT).max(timeout.as_millis() as u64);
                report.fail(
                    format!("the tool did not answer within {} ms", timeout.as_millis()),
                    self.placed(node, failure),
                );
            }
            Some(Ok(Err(fault))) => self.refuse(node, report, fault),
            Some(Ok(Ok(reply))) => return Ok(self.take_reply(node, tool, reply, report)),
        }
        Ok(Effect::default())
    }

    fn arguments(&self, args: &Template, frame: &Frame) -> Result<Json, Rejection> {
        match self.value(args, frame)? {
            args if args.is_map() => Ok(args),
            _ => Err(Rejection::new(codes::INVALID_VALUE, "`args` does not resolve to a map")
                .constraint("a map")),
        }
    }

    fn take_reply(
        &self,
        node: &Node,
        tool: &ToolStep,
        reply: ToolReply,
        report: &mut StepReport,
    ) -> Effect {
        let shown = self.scrubber().json(&reply.value);
        if reply.is_error {
            let reason = shorten(shown.to_text().into_owned(), MAX_TOOL_REASON);
            report.fail(
                format!("the tool answered with an error: {reason}"),
                self.placed(node, Failure::new(codes::TOOL_FAILED)),
            );
        }
        // A screenshot would swamp the report. `as` still receives it.
        report.output = (shown.as_json().len() <= MAX_OUTPUT_BYTES).then_some(shown);
        let mut effect = Effect::default();
        if let Some(key) = tool.store_as.as_ref()
            && !reply.is_error
        {
            effect.keys.insert(key.clone(), reply.value);
        }
        effect
    }

    /// It is masked before it is saved, since whoever reads the history later may not have the
    /// secrets to mask.
    fn decision(&self, decide: &DecideStep, frame: &Frame) -> Result<Decided, Rejection> {
        let masked = |text: &Option<Text>| {
            text.as_ref().map(|text| self.masked_text(text, frame)).transpose()
        };
        Ok(Decided {
            kind: decide.kind.clone(),
            subject: masked(&decide.subject)?,
            note: masked(&decide.note)?,
        })
    }

    pub(super) fn scope<'s>(&'s self, frame: &'s Frame) -> Scope<'s> {
        Scope::new(&frame.document, &frame.input, &self.flow.plan.env)
            .with_secrets(&self.secrets)
            .with_run_id(self.run_id)
            .with_item(frame.item.as_ref().map(|item| &item.value))
    }

    pub(super) fn value(&self, template: &Template, frame: &Frame) -> Result<Json, Rejection> {
        self.scope(frame).value(template).map_err(|unresolved| unresolved.explain(&self.scrubber()))
    }

    pub(super) fn masked_text(&self, text: &Text, frame: &Frame) -> Result<String, Rejection> {
        let scrubber = self.scrubber();
        let resolved =
            self.scope(frame).text(text).map_err(|unresolved| unresolved.explain(&scrubber))?;
        Ok(scrubber.text(&resolved).into_owned())
    }

    pub(super) fn amount(
        &self,
        amount: Option<&Amount>,
        code: &'static Code,
        frame: &Frame,
    ) -> Result<Option<u64>, Rejection> {
        amount.map(|amount| self.scope(frame).amount(amount, code, &self.scrubber())).transpose()
    }

    /// An amount that must be at least 1, as it is by default. `key` is where it stands in its
    /// step.
    pub(super) fn count(
        &self,
        amount: Option<&Amount>,
        key: &str,
        node: &Node,
        frame: &Frame,
    ) -> Result<u64, Rejection> {
        match self.amount(amount, codes::INVALID_VALUE, frame)? {
            Some(0) => {
                let rejection =
                    Rejection::new(codes::INVALID_VALUE, format!("`{key}` resolves to 0"));
                Err(under(&node.step, key, rejection.constraint("a whole number, from 1")))
            }
            count => Ok(count.unwrap_or(1)),
        }
    }

    /// Points a failure at its step.
    fn placed(&self, node: &Node, mut failure: Failure) -> Failure {
        let mut carrier = Rejection::new(failure.code(), "");
        carrier.detail = failure.detail;
        failure.detail =
            node.origin.mark(node.step.place.mark(carrier), self.flow.runner.project()).detail;
        failure
    }
}
