//! The command line, through the real binary.

mod batches;
mod flags;
mod for_machines;
mod for_people;
mod interrupts;
mod other_commands;
mod suites;
