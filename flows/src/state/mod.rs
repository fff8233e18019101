//! The project's saved state: one SQLite file, private to the user and ignored by git.

mod database;
mod masks;
mod migrate;
mod seal;

pub(crate) use database::{FOLDER, State, private_folder};
pub(crate) use masks::{forget_masks, restore_masks, save_masks};
pub(crate) use seal::{MASK, reseal, seal, unseal};
