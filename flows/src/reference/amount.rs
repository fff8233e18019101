//! A number that may be written as a reference.

use super::syntax::Reference;
use super::template::Text;

/// A whole number, or text that resolves to one.
#[derive(Clone)]
pub(crate) enum Amount {
    Fixed(u64),
    Text(Text),
}

impl Amount {
    pub fn references(&self) -> impl Iterator<Item = &Reference> {
        let text = if let Self::Text(text) = self { Some(text) } else { None };
        text.into_iter().flat_map(Text::references)
    }
}

impl std::fmt::Display for Amount {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Fixed(number) => number.fmt(formatter),
            Self::Text(text) => text.fmt(formatter),
        }
    }
}
