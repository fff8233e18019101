//! Watches an instance whose imports are being recorded. It notes the [`Premises`], and ends the
//! instance before it can do anything that would belong to one step.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde_bytes::ByteBuf;

use super::fault::{Fault, OpResult};
use super::premises::{Found, Premises, Question, digest};
use super::table::Effect;

/// The most bytes of premises.
const MAX_SIZE: usize = 4 << 20;

pub(crate) struct Journal {
    /// The step's own script, which no recording may load.
    script: PathBuf,
    pages: Mutex<Pages>,
}

#[derive(Default)]
struct Pages {
    premises: Premises,
    asked: HashSet<Question>,
    /// Whether the call under way must be made again for each step, whatever its effect says.
    must_ask_again: bool,
    is_spoilt: bool,
    saw_a_fresh_file: bool,
    moves: u32,
}

impl Journal {
    pub(crate) fn new(script: PathBuf) -> Self {
        Self { script, pages: Mutex::default() }
    }

    fn pages(&self) -> MutexGuard<'_, Pages> {
        self.pages.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// For a call that has no effect, and has been answered.
    pub(crate) fn note_call(
        &self,
        effect: Effect,
        name: &str,
        args: &[u8],
        reply: &OpResult<Vec<u8>>,
    ) -> OpResult<()> {
        let mut pages = self.pages();
        pages.is_spoilt |= reply.is_err() && digest(reply).is_none();
        if std::mem::take(&mut pages.must_ask_again) || effect == Effect::Reads {
            let reply = digest(reply).ok_or(Fault::Stopped)?;
            let question = Question { name: name.to_owned(), args: ByteBuf::from(args), reply };
            if pages.asked.insert(question.clone()) {
                pages.premises.size += size_of::<Question>() + args.len();
                pages.premises.questions.push(question);
            }
        }
        if pages.is_spoilt || pages.premises.size > MAX_SIZE { Err(Fault::Stopped) } else { Ok(()) }
    }

    /// The call under way has taught the step something that its later calls rely on.
    pub(crate) fn ask_again(&self) {
        self.pages().must_ask_again = true;
    }

    /// Comes before each look at the disk that a call with [`Effect::Loads`] takes.
    pub(crate) fn note_file(&self, path: &Path) {
        let mut pages = self.pages();
        pages.is_spoilt |= path == self.script;
        let mut unseen = vec![path.to_owned()];
        while let Some(path) = unseen.pop() {
            let Some(text) = path.to_str() else {
                pages.is_spoilt = true;
                return;
            };
            if !pages.premises.files.contains_key(text) {
                let found = Found::at_ambient(&path);
                unseen.extend(
                    path.parent()
                        .into_iter()
                        .chain(found.target().map(Path::new))
                        .map(Path::to_owned),
                );
                pages.saw_a_fresh_file |= !found.has_settled();
                pages.premises.size += size_of::<Found>() + text.len();
                pages.premises.files.insert(text.to_owned(), found);
            }
        }
    }

    /// `None` stands for all of them.
    pub(super) fn note_variable(&self, name: Option<&str>) {
        let premises = &mut self.pages().premises;
        match name {
            Some(name) if premises.variables.insert(name.to_owned()) => premises.size += name.len(),
            Some(_) => {}
            None => premises.lists_variables = true,
        }
    }

    /// The guest has loaded or evaluated one more import, and has read neither the clock nor a
    /// random number.
    pub(crate) fn note_move(&self) {
        self.pages().moves += 1;
    }

    pub(crate) fn moves(&self) -> u32 {
        self.pages().moves
    }

    /// `None` if a file was changed so lately that a further change could go unseen.
    pub(crate) fn close(&self) -> Option<Premises> {
        let pages = std::mem::take(&mut *self.pages());
        (!pages.saw_a_fresh_file).then_some(pages.premises)
    }
}
