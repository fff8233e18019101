//! What a script may know of its process: its own variables, its folder, its user, its machine and
//! its time zone.

use jiff::Timestamp;
use jiff::tz::{AmbiguousOffset, Offset};
use serde::Serialize;

use super::intl::zone_long_name;
use super::zone::{set_time_zone, time_zone};
use crate::sandbox::calls::Effect::{Acts, Reads};
use crate::sandbox::calls::{Fault, NoArgs, OpResult, Ops, Step, wire_object};

#[derive(Serialize)]
struct Facts {
    script: String,
    cwd: String,
    uid: u32,
    gid: u32,
}
wire_object!(Facts { script, cwd, uid, gid });

/// By the names of `node:os`.
#[derive(Serialize)]
struct Machine {
    homedir: Option<String>,
    hostname: String,
    machine: String,
    release: String,
    version: String,
}
wire_object!(Machine { homedir, hostname, machine, release, version });

pub(super) fn register(ops: &mut Ops) {
    ops.quick("process.facts", Reads, facts);
    ops.quick("process.machine", Reads, |step, _: NoArgs| {
        Ok(step.job.confinement.sees_machine.then(machine))
    });
    ops.quick("process.env", Reads, |step, _: NoArgs| Ok(step.variables().to_vec()));
    ops.quick("process.variable", Reads, |step, (name,): (String,)| {
        Ok(step.variable(&name).map(str::to_owned))
    });
    ops.quick("process.umask", Reads, |_, _: NoArgs| {
        umask().ok_or_else(|| Fault::unsupported("process.umask"))
    });
    ops.quick("process.memoryLimit", Reads, |step, _: NoArgs| Ok(step.meter.limit as f64));
    // It differs each time, so nothing that has read it may be kept for a warm start.
    ops.quick("process.cpuTime", Acts, |step, _: NoArgs| Ok(step.cpu.used().as_micros() as f64));
    ops.quick("process.utcOffset", Reads, utc_offset);
    ops.quick("process.zoneName", Reads, |step, (time,): (f64,)| {
        Ok(zone_long_name(&time_zone(step), instant(time).as_millisecond()))
    });
    ops.quick("process.setZone", Acts, |step, (name,): (Option<String>,)| {
        set_time_zone(step, name.as_deref());
        Ok(())
    });
}

fn facts(step: &Step, _: NoArgs) -> OpResult<Facts> {
    Ok(Facts {
        script: step.script_path().to_string_lossy().into_owned(),
        cwd: step.job.project.to_string_lossy().into_owned(),
        uid: rustix::process::geteuid().as_raw(),
        gid: rustix::process::getegid().as_raw(),
    })
}

fn machine() -> Machine {
    let system = rustix::system::uname();
    let [hostname, machine, release, version] =
        [system.nodename(), system.machine(), system.release(), system.version()]
            .map(|text| text.to_string_lossy().into_owned());
    let homedir = std::env::home_dir().map(|home| home.to_string_lossy().into_owned());
    Machine { homedir, hostname, machine, release, version }
}

/// The system call can read the mask only by changing it for every thread.
fn umask() -> Option<u32> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    u32::from_str_radix(status.lines().find_map(|line| line.strip_prefix("Umask:"))?.trim(), 8).ok()
}

/// JavaScript's dates reach further than jiff's. The calendar repeats every 400 years, so a far
/// date has a twin.
fn instant(ms: f64) -> Timestamp {
    const CYCLE: f64 = 146_097.0 * 86_400_000.0;
    let near = if ms.abs() < 10.0 * CYCLE { ms } else { ms % CYCLE + (10.0 * CYCLE).copysign(ms) };
    Timestamp::from_millisecond(near as i64).unwrap_or_default()
}

/// The zone's offset in milliseconds, at an instant or at a local time. A local time that was
/// skipped or repeated takes the offset from before the change.
fn utc_offset(step: &Step, (time, is_local): (f64, bool)) -> OpResult<i32> {
    let (zone, time) = (time_zone(step), instant(time));
    let offset = match is_local
        .then(|| zone.to_ambiguous_timestamp(Offset::UTC.to_datetime(time)).offset())
    {
        None => zone.to_offset(time),
        Some(AmbiguousOffset::Unambiguous { offset }) => offset,
        Some(AmbiguousOffset::Gap { before, .. } | AmbiguousOffset::Fold { before, .. }) => before,
    };
    Ok(offset.seconds() * 1000)
}
