//! A step that is offered to the recorder.

use stepwell_runner::{Json, Rejection, codes, yaml};

use super::text::Written;

/// One step, as a flow file would have it. It is checked when it is added.
#[derive(Clone)]
#[must_use]
pub struct NewStep {
    pub(super) written: Written,
    pub(super) learns: bool,
}

impl NewStep {
    /// A step such as `{"echo": "done"}`.
    pub fn from_json(step: impl Into<Json>) -> Self {
        Self { written: Written::from_json(&step.into()), learns: false }
    }

    /// A step such as `wait: 250`, with or without the dash of a list.
    pub fn from_yaml(text: &str) -> Result<Self, Rejection> {
        let written = match Written::of(&yaml::parse(text)?) {
            Written::List(mut steps) if steps.len() == 1 => steps.remove(0),
            Written::List(steps) => {
                let message = format!("give one step, not a list of {}", steps.len());
                return Err(Rejection::new(codes::INVALID_VALUE, message).constraint("one step"));
            }
            step => step,
        };
        Ok(Self { written, learns: false })
    }

    /// Has a script step saved with the narrowest `allow` that covers what it used. Its own `allow`
    /// is the ceiling for that one run; without one, it is what a policy file admits, or else the
    /// project and loopback, and no file that exists may be changed.
    pub fn learn(self) -> Self {
        Self { learns: true, ..self }
    }
}
