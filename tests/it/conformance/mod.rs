//! The conformance table: every case of `tests/cases/*.toml`, on both backends. `tests/cases/README.md` gives the format.

mod case;
mod faults;
mod table;
