//! A step's input, its calls to the embedder, and its verdict.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use stepwell_runner::{Access, Ending, Verdict};

use crate::sandbox::calls::Effect::{Acts, Reads};
use crate::sandbox::calls::{Blame, Fault, NoArgs, OpResult, Ops, Step, Way, Wire};

/// The guest's number for an unsupported API. A denial's number is its place in `Record::denials`.
const UNSUPPORTED: i64 = -1;
/// A script that catches more denials than this is told of the rest without their `allow` lines.
const MAX_DENIALS: usize = 256;

#[derive(Default)]
struct Record {
    ending: Option<Ending>,
    denials: Vec<Access>,
    was_denied: bool,
}

pub(super) fn register(ops: &mut Ops) {
    ops.quick("step.begin", Reads, |step, _: NoArgs| {
        let is_taped = step.link.traffic().track().is_some();
        Ok((
            step.script_path().to_string_lossy().into_owned(),
            step.job.host_functions.clone(),
            step.job.tool_servers.clone(),
            step.job.max_output_bytes,
            is_taped,
        ))
    });
    ops.quick("step.input", Acts, |step, _: NoArgs| Ok(step.job.input_json.clone()));
    ops.future("step.callHost", Acts, call_host);
    ops.future("step.sleep", Acts, sleep);
    ops.linear("step.mask", Acts, |step, (text,): (String,)| {
        step.link.mask(&text);
        Ok(())
    });
    ops.quick("step.verdict", Acts, verdict);
    ops.quick("step.end", Acts, |_, _: NoArgs| Err::<(), _>(Fault::Stopped));
}

/// `verdict.js` makes it, and the runner checks it.
impl Wire for Verdict {
    fn typescript(_: Way) -> String {
        "unknown".to_owned()
    }
}

async fn call_host(step: Arc<Step>, (name, argument): (String, String)) -> OpResult<String> {
    step.link.call_host(&name, &argument).await.map_err(|message| Fault::error("", message))
}

/// Blocks the whole guest, as `Atomics.wait` does.
async fn sleep(_: Arc<Step>, (milliseconds,): (f64,)) -> OpResult<()> {
    tokio::time::sleep(Duration::try_from_secs_f64(milliseconds / 1000.0).unwrap_or(Duration::MAX))
        .await;
    Ok(())
}

fn lock(record: &Mutex<Record>) -> MutexGuard<'_, Record> {
    record.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Gives the number by which the guest names the cause of an error, should the script leave it
/// uncaught.
pub(in crate::sandbox) fn remember_blame(step: &Step, blame: Blame) -> i64 {
    let Blame::Denied(grant) = blame else { return UNSUPPORTED };
    let record = step.state();
    let mut record = lock(&record);
    record.was_denied = true;
    let index = match grant {
        Some(grant) if record.denials.len() < MAX_DENIALS => {
            record.denials.push(grant);
            record.denials.len() - 1
        }
        _ => MAX_DENIALS,
    };
    index as i64
}

fn verdict(
    step: &Step,
    (verdict, blame, partial_output): (Verdict, Option<i64>, Option<String>),
) -> OpResult<()> {
    if let Some(json) = partial_output {
        step.link.partial_output(&json);
    }
    let record = step.state();
    let mut record = lock(&record);
    let ending = match (verdict, blame) {
        (Verdict::Threw(thrown) | Verdict::Load(thrown), Some(UNSUPPORTED)) => {
            Ending::Unsupported(thrown)
        }
        (Verdict::Threw(thrown) | Verdict::Load(thrown), Some(index)) if record.was_denied => {
            let grant =
                usize::try_from(index).ok().and_then(|index| record.denials.get(index)).cloned();
            Ending::Denied { thrown, grant }
        }
        (verdict, _) => Ending::Verdict(verdict),
    };
    record.ending.get_or_insert(ending);
    Ok(())
}

/// The first verdict that the guest sent.
pub(in crate::sandbox) fn take_ending(step: &Step) -> Option<Ending> {
    lock(&step.state()).ending.take()
}
