//! What can be known of a step's references before the flow runs.

use stepwell_runner::{Backend, Code, Rejection, Scrubber, codes, echo};

use super::planner::{Planner, Within};
use crate::model::{Action, Step};
use crate::reference::{Amount, Reference, Scope, Source, Template, Text};

impl Planner<'_> {
    /// Refuses a reference to a source that the step does not have, or to a key that its `run` does
    /// not pass.
    pub fn check_sources(&self, step: &Step, within: Within) -> Result<(), Rejection> {
        // An `each` names its items with its own name.
        let name_has_item = within.has_item || matches!(step.action, Action::Each(..));
        let in_name =
            step.name.iter().flat_map(Text::references).map(|reference| (reference, name_has_item));
        let is_certain = !within.guarded && !within.cleanup && step.probe().is_none();
        for (reference, has_item) in
            step.references().into_iter().map(|found| (found, within.has_item)).chain(in_name)
        {
            let (code, problem) = match reference.source {
                Source::Run if !self.has_phases => {
                    (codes::REFERENCE_NOT_ALLOWED, "belongs in a flow with phases")
                }
                Source::Item if !has_item => {
                    (codes::REFERENCE_NOT_ALLOWED, "belongs within an `each`")
                }
                Source::Input
                    if is_certain
                        && within.input.is_some_and(|input| lacks(input, reference.name())) =>
                {
                    (
                        codes::REFERENCE_NOT_FOUND,
                        "is not in the `input` of the step that runs this flow",
                    )
                }
                _ => continue,
            };
            let message = format!("{} {problem}", echo(&reference.to_string()));
            return Err(reference.place.mark(Rejection::new(code, message)));
        }
        Ok(())
    }

    pub fn variable(&mut self, reference: &Reference, optional: bool) -> Result<(), Rejection> {
        if !self.plan.env.contains_key(reference.name()) {
            self.plan.variables.insert(reference.name().to_owned());
            match self.checker.runner.host_variable(reference.name()) {
                Ok(value) => _ = self.plan.env.insert(reference.name().to_owned(), value.into()),
                Err(rejection)
                    if (optional || reference.default.is_some())
                        && rejection.is(codes::ENV_NOT_FOUND) => {}
                Err(rejection) => return Err(reference.place.mark(rejection)),
            }
        }
        Ok(())
    }

    pub fn secret(
        &mut self,
        reference: &Reference,
        backend: Option<Backend>,
    ) -> Result<(), Rejection> {
        self.checker
            .runner
            .check_secret(reference.name(), backend)
            .map_err(|no| reference.place.mark(no))?;
        self.plan.secrets.insert(reference.name().to_owned(), backend);
        Ok(())
    }

    /// Resolves text that takes only `{{env:...}}`.
    pub fn host_text(&mut self, text: &Text) -> Result<String, Rejection> {
        text.references().try_for_each(|reference| self.variable(reference, false))?;
        let scope = Scope::of_host(&self.plan.env);
        scope
            .text(text)
            .map(Into::into)
            .map_err(|unresolved| unresolved.explain(&Scrubber::default()))
    }

    /// The amount, unless it is absent or can be known only as the step runs.
    pub fn known_amount(
        &self,
        amount: Option<&Amount>,
        code: &'static Code,
    ) -> Result<Option<u64>, Rejection> {
        let is_known = |reference: &Reference| {
            reference.source == Source::Env && self.plan.env.contains_key(reference.name())
        };
        match amount {
            Some(Amount::Fixed(number)) => Ok(Some(*number)),
            Some(amount) if amount.references().all(is_known) => {
                Scope::of_host(&self.plan.env).amount(amount, code, &Scrubber::default()).map(Some)
            }
            _ => Ok(None),
        }
    }
}

/// Whether `input` is written as a map, and has no such key.
fn lacks(input: &Template, key: &str) -> bool {
    match input {
        _ if key.is_empty() => false,
        Template::Map(entries) => !entries.iter().any(|(name, _)| name == key),
        Template::Fixed(value) => value.is_map() && value.get(key).is_none(),
        _ => false,
    }
}
