//! A script's clock and randomness, on their way to and from its step's tape.

use stepwell_runner::tape::{Note, Track};

use crate::sandbox::calls::Effect::Acts;
use crate::sandbox::calls::{NoArgs, OpResult, Ops, Step};

pub(super) fn register(ops: &mut Ops) {
    ops.linear("tape.chance", Acts, chance);
    ops.quick("tape.clock", Acts, |step, (time, reads): (f64, u32)| {
        note(step, Note::Clock(time as i64, reads))
    });
    ops.linear("tape.drew", Acts, |step, (kind, value): (String, String)| {
        note(step, Note::Drew(kind, value))
    });
}

/// What is to be replayed, as JSON text.
fn chance(step: &Step, _: NoArgs) -> OpResult<Option<String>> {
    Ok(match step.link.traffic().track() {
        Some(Track::Replay(player)) => serde_json::to_string(&player.chance()).ok(),
        _ => None,
    })
}

fn note(step: &Step, note: Note) -> OpResult<()> {
    if let Some(track) = step.link.traffic().track() {
        track.note(note);
    }
    Ok(())
}
