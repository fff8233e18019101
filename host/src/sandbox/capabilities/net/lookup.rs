//! Looking names up: for a connection, and for a script's `dns.lookup`, under `allow.connect`.

use std::collections::{BTreeSet, HashMap};
use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, Mutex, PoisonError};

use stepwell_runner::Access;
use tokio::sync::Semaphore;

use super::route::{Name, Route, literal_address, parse_host};
use super::{faults, witness};
use crate::sandbox::calls::{Fault, Held, OpResult, Step};

/// What remembering one answer counts for.
const ANSWER_BYTES: usize = 512;

/// A lookup keeps a thread busy and cannot be stopped, so a step has few at once.
struct Turns(Semaphore);

impl Default for Turns {
    fn default() -> Self {
        Self(Semaphore::new(4))
    }
}

type NamesByAddress = HashMap<IpAddr, BTreeSet<String>>;

/// The names that the script has looked up, by the addresses that it was given.
#[derive(Default)]
struct Answers(Mutex<(NamesByAddress, Vec<Held>)>);

pub(super) async fn resolve(step: &Step, route: &Route) -> OpResult<Vec<SocketAddr>> {
    if let Some(address) = literal_address(&route.host) {
        return Ok(vec![SocketAddr::new(address, route.port)]);
    }
    let turns = step.state::<Turns>();
    let turn = turns.0.acquire().await.map_err(|_| Fault::Stopped)?;
    // Given back only once the thread is free, so that aborting requests does not get round the
    // bound.
    turn.forget();
    let (host, port, turns) = (route.host.to_string(), route.port, turns.clone());
    let look_up = move || {
        let found = std::net::ToSocketAddrs::to_socket_addrs(&(host.as_str(), port));
        turns.0.add_permits(1);
        found.map_err(|error| faults::not_resolved(&host, Some(&error)))
    };
    let found = step.off_thread(look_up).await??;
    let wanted =
        |address: &SocketAddr| route.family.is_none_or(|family| (family == 6) == address.is_ipv6());
    let addresses: Vec<_> = found.filter(wanted).collect();
    if addresses.is_empty() {
        Err(faults::not_resolved(&route.host.to_string(), None))
    } else {
        Ok(addresses)
    }
}

/// The addresses of a name that the step may connect to. A lookup leaves the machine, so it needs
/// the grant too.
pub(super) async fn lookup(
    step: Arc<Step>,
    (given, family): (String, Option<u8>),
) -> OpResult<Vec<String>> {
    let route = Route {
        host: parse_host(&given).ok_or_else(|| faults::not_resolved(&given, None))?,
        port: 0,
        tls: None,
        family,
    };
    if let Some(address) = literal_address(&route.host) {
        return Ok(vec![address.to_string()]);
    }
    let (host, grants) = (route.host.to_string(), &step.job.confinement.connect);
    let access = Access::Connect { host: host.clone(), port: None };
    let denial = |why: &str| {
        Fault::denied(Some(access.clone()), format!("Looking up {host} is denied{why}"))
    };
    if !grants.grants_any_port(&host) {
        return Err(denial(""));
    }
    if host != "localhost" {
        witness::admit_untaped(&step, || format!("a lookup of {host}"))?;
    }
    step.link.used(access.clone());
    let mut addresses: Vec<_> = resolve(&step, &route).await?.iter().map(SocketAddr::ip).collect();
    addresses.retain(|&address| grants.may_resolve_to(&host, address));
    if addresses.is_empty() {
        return Err(denial(super::route::NOT_PUBLIC));
    }
    let answers = step.state::<Answers>();
    let (names, held) = &mut *answers.0.lock().unwrap_or_else(PoisonError::into_inner);
    for &address in &addresses {
        if names.entry(address).or_default().insert(host.clone()) {
            held.push(step.hold(ANSWER_BYTES)?);
        }
    }
    Ok(addresses.iter().map(IpAddr::to_string).collect())
}

/// The name under which a raw socket is granted. Some clients look a name up and connect to its
/// address, which then goes by that name.
pub(super) fn name_for(step: &Step, route: &Route) -> Name {
    let own = Name { is_raw: true, ..route.name() };
    let Some(address) = literal_address(&route.host) else { return own };
    let answers = step.state::<Answers>();
    let (names, _) = &*answers.0.lock().unwrap_or_else(PoisonError::into_inner);
    let is_granted =
        |host: &&String| step.job.confinement.connect.may_connect(host, route.port, address);
    match names.get(&address).into_iter().flatten().find(is_granted) {
        Some(host) => Name { host: host.clone(), ..own },
        None => own,
    }
}
