//! The names of the backends.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::codes::row::words;
use crate::{Rejection, codes};

/// Where a script runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Backend {
    /// A fresh WebAssembly instance, confined to what the step is granted.
    #[default]
    Sandbox,
    /// A fresh Node child: bounded, not confined.
    Node,
}
words!(Backend { Sandbox => "sandbox", Node => "node" });

impl Backend {
    /// Every backend, the default first.
    pub const ALL: [Self; 2] = [Self::Sandbox, Self::Node];
}

impl std::str::FromStr for Backend {
    type Err = Rejection;

    fn from_str(name: &str) -> Result<Self, Rejection> {
        Self::ALL.into_iter().find(|backend| backend.as_str() == name).ok_or_else(|| {
            Rejection::not_among(
                codes::BACKEND_INVALID,
                "backend",
                name,
                &Self::ALL.map(Self::as_str),
            )
        })
    }
}
