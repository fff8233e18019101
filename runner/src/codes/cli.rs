//! The command line.

codes! {}
