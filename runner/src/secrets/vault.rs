//! The secrets that a policy admits, and what each run has been given of them.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, PoisonError};

use crate::{
    BoundSecret, BroughtSecret, Policy, Rejection, Scrubber, Secret, codes, did_you_mean, echo,
};

/// A secret shorter than this turns up in ordinary text.
const SHORT: usize = 6;
const MAX_REMEMBERED_SETS: usize = 64;

pub(crate) struct Vault {
    entries: BTreeMap<String, Entry>,
    /// Whether the caller may know all of them, as under `local`.
    is_callers_own: bool,
    /// What a run starts with: every secret if they are the caller's own, and otherwise none.
    first: Arc<Given>,
    /// Runs of one flow are given the same secrets, so they can share one compiled scrubber.
    sets: Mutex<HashMap<Vec<String>, Arc<Given>>>,
}

struct Entry {
    /// What a step receives: the value, or its stand-in.
    handed: Secret,
    bound: Option<BoundSecret>,
}

/// The secrets that one run has been given.
#[derive(Default)]
pub(crate) struct Given {
    /// Sorted.
    names: Vec<String>,
    pub(crate) scrubber: Scrubber,
    pub(crate) bound: Vec<BoundSecret>,
    pub(crate) reply_scrubber: Scrubber,
}

impl Vault {
    pub(crate) fn new(known: BTreeMap<String, Secret>, policy: &Policy) -> Result<Self, Rejection> {
        let admitted = known.into_iter().filter(|(name, _)| policy.admits_secret(name)).map(
            |(name, value)| {
                let (hosts, places) = policy
                    .binding_of_secret(&name)
                    .map(|it| (it.hosts.clone(), it.places.clone()))
                    .unzip();
                (name, BroughtSecret { value, hosts, places: places.unwrap_or_default() })
            },
        );
        Self::of(admitted, policy.is_local())
    }

    /// The secrets of one request.
    pub(crate) fn brought(secrets: BTreeMap<String, BroughtSecret>) -> Result<Self, Rejection> {
        Self::of(secrets, true)
    }

    fn of(
        secrets: impl IntoIterator<Item = (String, BroughtSecret)>,
        is_callers_own: bool,
    ) -> Result<Self, Rejection> {
        let mut entries = BTreeMap::new();
        for (name, BroughtSecret { value, hosts, places }) in secrets {
            let bound = match hosts {
                Some(hosts) => Some(BoundSecret {
                    name: name.clone(),
                    stand_in: stand_in()?,
                    value: value.clone(),
                    hosts,
                    places,
                }),
                None => None,
            };
            let handed = bound.as_ref().map_or(value, |bound| Secret::new(bound.stand_in.as_str()));
            entries.insert(name, Entry { handed, bound });
        }
        let mut vault =
            Self { entries, is_callers_own, first: Arc::default(), sets: Mutex::default() };
        if is_callers_own {
            vault.first = Arc::new(vault.assemble(vault.entries.keys().cloned().collect()));
        }
        Ok(vault)
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.entries.keys().map(String::as_str)
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.entries.contains_key(name)
    }

    pub(crate) fn is_bound(&self, name: &str) -> bool {
        self.entries.get(name).is_some_and(|entry| entry.bound.is_some())
    }

    pub(crate) fn first(&self) -> Arc<Given> {
        self.first.clone()
    }

    /// What a step receives for a secret that the policy admits.
    pub(crate) fn get(&self, name: &str) -> Result<&Secret, Rejection> {
        self.entries.get(name).map(|entry| &entry.handed).ok_or_else(|| {
            let (shown, near) =
                (echo(name), did_you_mean(name, self.names().filter(|_| self.is_callers_own)));
            let hint = near.map(|near| format!("; did you mean `{near}`?")).unwrap_or_default();
            Rejection::new(
                codes::SECRET_NOT_FOUND,
                format!("the secret `{shown}` is not set{hint}"),
            )
            .recovery(format!(
                "Set STEPWELL_SECRET_{shown}, or add {shown}=value to .stepwell/secrets.env."
            ))
            .given(name)
        })
    }

    /// Adds a secret to what a run has been given.
    pub(crate) fn give(&self, given: &mut Arc<Given>, name: &str) {
        let Err(place) = given.names.binary_search_by(|known| known.as_str().cmp(name)) else {
            return;
        };
        let mut names = given.names.clone();
        names.insert(place, name.to_owned());
        let mut sets = self.sets.lock().unwrap_or_else(PoisonError::into_inner);
        if sets.len() >= MAX_REMEMBERED_SETS && !sets.contains_key(&names) {
            sets.clear();
        }
        *given = sets
            .entry(names)
            .or_insert_with_key(|names| Arc::new(self.assemble(names.clone())))
            .clone();
    }

    pub(crate) fn warnings(&self, given: &Given) -> Vec<String> {
        let warning = |name: &String| match self
            .entries
            .get(name)?
            .handed
            .expose()
            .trim()
            .chars()
            .count()
        {
            0 => Some(format!("the secret {name} is empty")),
            1..SHORT => Some(format!(
                "the secret {name} is too short to mask sensibly: unrelated text will be masked too, which gives it \
                 away; use {SHORT} characters or more"
            )),
            _ => None,
        };
        given.names.iter().filter_map(warning).collect()
    }

    /// The real value of a bound secret is not masked in logs: the run never had it, so a mask
    /// would confirm a guess.
    fn assemble(&self, names: Vec<String>) -> Given {
        let entries = || names.iter().filter_map(|name| self.entries.get_key_value(name));
        let bound: Vec<_> = entries().filter_map(|(_, entry)| entry.bound.clone()).collect();
        Given {
            scrubber: Scrubber::new(
                entries().map(|(name, entry)| (name.clone(), entry.handed.clone())),
            ),
            reply_scrubber: Scrubber::new(
                bound.iter().map(|secret| (secret.name.clone(), secret.value.clone())),
            )
            .whole_only(),
            bound,
            names,
        }
    }
}

fn stand_in() -> Result<String, Rejection> {
    let mut random = [0; 16];
    getrandom::fill(&mut random).map_err(|error| {
        Rejection::new(codes::IO_ERROR, format!("the system gave no random bytes: {error}"))
    })?;
    Ok(format!("standin{}", hex::encode(random)))
}
