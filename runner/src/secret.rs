//! A value that must not be shown.

use std::sync::Arc;

use crate::{Rejection, codes, echo};

pub(crate) const MAX_NAME: usize = 128;

/// A value that must not be shown. Its `Debug` hides it, and it has no `Display` or `Serialize`.
#[derive(Clone)]
pub struct Secret(Arc<str>);

impl Secret {
    /// Wraps a value. Masking it is the job of a [`Scrubber`](crate::Scrubber).
    pub fn new(value: impl Into<Arc<str>>) -> Self {
        Self(value.into())
    }

    /// The value itself.
    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl std::fmt::Debug for Secret {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("Secret(..)")
    }
}

pub(crate) fn is_name(name: &str) -> bool {
    (1..=MAX_NAME).contains(&name.len())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte))
}

pub(crate) fn check_name(name: &str) -> Result<(), Rejection> {
    if is_name(name) {
        return Ok(());
    }
    Err(Rejection::new(
        codes::INVALID_VALUE,
        format!("`{}` cannot be the name of a secret", echo(name)),
    )
    .constraint(format!("1 to {MAX_NAME} ASCII letters, digits, `_`, `-` and `.`")))
}
