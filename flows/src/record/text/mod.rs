//! Editing the text of a flow while leaving every other byte as its author saved it.

mod edit;
mod layout;
#[cfg(test)]
mod tests;
mod written;

pub(super) use edit::FlowText;
pub(super) use written::Written;
