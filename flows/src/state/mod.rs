//! The project's saved state: one SQLite file, private to the user and ignored by git.

mod database;

pub(crate) use database::{State, private_folder};
