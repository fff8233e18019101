//! Keeps secrets' values out of the flow file and, wherever it can, out of the saved state.

use std::collections::BTreeSet;

use regex::Captures;
use stepwell_runner::{
    Backend, CancellationToken, Json, Rejection, Run, Runner, Scrubber, Secret, codes,
};

use super::text::Written;
use crate::state::{MASK, seal, unseal};

/// A shorter value turns up in ordinary text, such as a path, where it gives nothing away.
const SHORTEST_GUARDED: usize = 6;

/// The name in the mask of a value that a script passed to `mask`, which no policy withholds.
const BY_A_SCRIPT: &str = "masked";

/// JSON as it is saved between invocations.
#[derive(Clone)]
pub(super) struct Sealed {
    pub masked: String,
    /// With seals, which say more than masks. Only if putting values back for masks would not
    /// restore it, as when it holds a secret in base64.
    pub real: Option<String>,
}

/// The secrets that a recording has met. Each step is a run of its own, and must mask what earlier
/// ones were given.
pub(super) struct Secrets {
    pub run: Run,
    pub names: BTreeSet<String>,
}

impl Secrets {
    pub(super) fn new(runner: &Runner) -> Self {
        Self { run: runner.begin(CancellationToken::new()), names: BTreeSet::new() }
    }

    pub(super) fn scrubber(&self) -> Scrubber {
        self.run.scrubber()
    }

    /// Takes up each secret that `text` names, and says whether the policy gave them all.
    pub(super) fn meet(&mut self, text: &str) -> bool {
        let missing = MASK
            .captures_iter(text)
            .filter(|mask| self.value(&mask[1]).is_none() && &mask[1] != BY_A_SCRIPT)
            .count();
        missing == 0
    }

    fn value(&mut self, name: &str) -> Option<Secret> {
        let secret = self.run.secret(name, Some(Backend::Sandbox)).ok()?;
        self.names.insert(name.to_owned());
        Some(secret)
    }

    fn unmask(&mut self, text: &str, spell: impl Fn(&str) -> String) -> String {
        let value = |mask: &Captures| {
            self.value(&mask[1]).map_or_else(|| mask[0].to_owned(), |it| spell(it.expose()))
        };
        MASK.replace_all(text, value).into_owned()
    }

    fn unmask_json(&mut self, json: &str) -> String {
        self.unmask(json, |value| {
            let quoted = Json::from(value).to_string();
            quoted[1..quoted.len() - 1].to_owned()
        })
    }

    pub(super) fn seal(&mut self, value: &Json) -> Sealed {
        let (masked, real) = (self.run.redact_json(value).to_string(), value.to_string());
        Sealed { real: (self.unmask_json(&masked) != real).then(|| seal(&real, &self.run)), masked }
    }

    /// A secret that this policy does not give stays masked, whatever policy the step was recorded
    /// under.
    pub(super) fn unseal(&mut self, Sealed { masked, real }: &Sealed) -> Result<Json, Rejection> {
        let json = match real {
            Some(real) if self.meet(masked) => return unseal(real, &self.run),
            Some(_) => masked.clone(),
            None => self.unmask_json(masked),
        };
        serde_json::from_str(&json).map_err(|_| {
            Rejection::new(codes::STATE_UNUSABLE, "the recording's saved document is damaged")
        })
    }

    /// Refuses text that holds a secret's value.
    pub(super) fn refuse_in(&mut self, text: &str) -> Result<(), Rejection> {
        self.found_in(text).map_or(Ok(()), |(name, _)| Err(in_step(&name)))
    }

    /// The name of a secret whose value is in `text`, and the text masked.
    fn found_in(&mut self, text: &str) -> Option<(String, String)> {
        let masked = self.scrubber().whole_only().text(text).into_owned();
        let is_new =
            |mask: &Captures| masked.matches(&mask[0]).count() > text.matches(&mask[0]).count();
        let mut names = MASK.captures_iter(&masked).filter(is_new).map(|mask| mask[1].to_owned());
        let name = names.find(|name| {
            self.value(name).is_none_or(|it| it.expose().trim().len() >= SHORTEST_GUARDED)
        })?;
        Some((name, masked.clone()))
    }

    /// Writes a reference for each secret's value in a step, or refuses the step if a reference
    /// cannot stand there.
    pub(super) fn refer(
        &mut self,
        value: &mut Written,
        takes_secrets: bool,
    ) -> Result<(), Rejection> {
        match value {
            Written::Bare(spelling) => self.refuse_in(spelling),
            Written::Text(text) => match self.found_in(text) {
                None => Ok(()),
                Some((_, masked))
                    if takes_secrets
                        && self.unmask(&masked, str::to_owned)
                            == self.unmask(text, str::to_owned) =>
                {
                    *text = masked;
                    Ok(())
                }
                Some((name, _)) => Err(in_step(&name)),
            },
            Written::List(items) => {
                items.iter_mut().try_for_each(|item| self.refer(item, takes_secrets))
            }
            Written::Map(entries) => entries.iter_mut().try_for_each(|(key, value)| {
                self.refuse_in(key)?;
                self.refer(
                    value,
                    takes_secrets || ["input", "env", "args", "each"].contains(&key.as_str()),
                )
            }),
        }
    }
}

fn in_step(name: &str) -> Rejection {
    Rejection::new(
        codes::SECRET_IN_STEP,
        format!("this would write the value of the secret {name} into the flow"),
    )
}
