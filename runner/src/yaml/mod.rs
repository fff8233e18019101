//! A spanned, bounded YAML tree.
