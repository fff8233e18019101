//! Which flows a command's arguments stand for.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use stepwell_flows::{Checker, find, find_below};
use stepwell_runner::{Rejection, Runner, codes, echo};

use super::args::FlowArgs;
use super::subject::{Subject, look};
use super::{source, text};

/// The flows, in order.
pub struct Selection {
    pub flows: Vec<Subject>,
    /// Whether there were several arguments, or a folder.
    pub is_batch: bool,
    /// How many flows lie in subfolders that were not entered.
    pub left_out: usize,
}

impl Selection {
    pub fn find(runner: &Runner, given: &FlowArgs) -> Result<Self, Rejection> {
        let checker = Checker::new(runner).admit_phases();
        let (mut files, mut below, mut is_batch) =
            (Vec::new(), BTreeSet::new(), given.flows.len() > 1);
        for typed in &given.flows {
            let (folder, mut found) = find_typed(runner, typed)?;
            if let Some(folder) = folder {
                is_batch = true;
                match find_below(&folder) {
                    deeper if given.recursive => found.extend(deeper?),
                    deeper => below.extend(deeper.unwrap_or_default()),
                }
                if found.is_empty() {
                    return Err(empty_folder(typed, !below.is_empty()));
                }
                found.sort();
                leave_out_parts(&checker, &mut found, given.has_input());
            }
            files.append(&mut found);
        }
        for file in &files {
            below.remove(file);
        }
        let left_out = below
            .iter()
            .filter(|file| checker.outline(file).is_ok_and(|outline| !outline.needs_caller))
            .count();
        let flows = by_tags(&checker, files, given)?.into_iter().map(Subject::Flow).collect();
        Ok(Self { flows, is_batch, left_out })
    }
}

/// The line that tells a person of [`Selection::left_out`].
pub fn describe_left_out(count: usize) -> String {
    match count {
        0 => String::new(),
        _ => format!(
            "  Left out {} in subfolders; `--recursive` takes those too.\n",
            text::count(count, "flow")
        ),
    }
}

/// The folder, if it names one, and the flows that it stands for directly.
fn find_typed(runner: &Runner, typed: &Path) -> Result<(Option<PathBuf>, Vec<PathBuf>), Rejection> {
    if source::is_script(typed) && !typed.is_dir() {
        let message = format!("`{}` is a script, not a flow", echo(&typed.to_string_lossy()));
        return Err(Rejection::new(codes::FLAG_INVALID, message)
            .field("FLOW")
            .recovery("Run a script with `stepwell exec`, or name a flow that has it as a step."));
    }
    let in_base = |base: &Path| {
        let path = base.join(typed);
        match find(runner.project(), base, typed) {
            Ok(files) => {
                Ok((files.iter().any(|file| file.parent() == Some(&path)).then_some(path), files))
            }
            Err(none)
                if none.is(codes::FLOW_NOT_FOUND)
                    && path.is_dir()
                    && !typed.as_os_str().is_empty() =>
            {
                Ok((Some(path), Vec::new()))
            }
            Err(fault) => Err(fault),
        }
    };
    look(runner, in_base).map(|(_, found)| found)
}

fn empty_folder(typed: &Path, has_some_below: bool) -> Rejection {
    let typed = typed.to_string_lossy();
    let message = format!("the folder `{}` holds no .yaml file", echo(&typed));
    let rejection = Rejection::new(codes::FLOW_NOT_FOUND, message).given(&*typed);
    if has_some_below {
        rejection.recovery("Pass `--recursive` to take the flows in its subfolders.")
    } else {
        rejection
    }
}

/// Takes out the files that cannot run alone and that another of them uses: its items, or a flow
/// that needs what it gives.
fn leave_out_parts(checker: &Checker, files: &mut Vec<PathBuf>, has_input: bool) {
    let stands_alone = |file: &&PathBuf| {
        checker
            .outline(file)
            .is_ok_and(|outline| !outline.needs_caller && (has_input || !outline.needs_input))
    };
    let (wholes, doubtful): (Vec<_>, Vec<_>) = files.iter().partition(stands_alone);
    if doubtful.is_empty() {
        return;
    }
    // A flow that cannot be checked is rejected later, with its own fault.
    let used: HashSet<_> =
        wholes.iter().flat_map(|file| checker.files(file).unwrap_or_default()).collect();
    let is_used = |file: &&PathBuf| file.canonicalize().is_ok_and(|real| used.contains(&real));
    let parts: HashSet<_> = doubtful.into_iter().filter(is_used).cloned().collect();
    files.retain(|file| !parts.contains(file));
}

fn by_tags(
    checker: &Checker,
    files: Vec<PathBuf>,
    given: &FlowArgs,
) -> Result<Vec<PathBuf>, Rejection> {
    if given.tag.is_empty() && given.exclude_tag.is_empty() {
        return Ok(files);
    }
    let (mut selected, mut known) = (Vec::new(), BTreeSet::new());
    for file in files {
        let tags = checker.outline(&file)?.tags;
        let has_one_of = |wanted: &[String]| wanted.iter().any(|tag| tags.contains(tag));
        if (given.tag.is_empty() || has_one_of(&given.tag)) && !has_one_of(&given.exclude_tag) {
            selected.push(file);
        }
        known.extend(tags);
    }
    let known = Vec::from_iter(known);
    // A misspelt tag beside a sound one would otherwise pass with its flows unrun.
    if let Some(unknown) = given.tag.iter().find(|tag| !known.contains(tag)) {
        return Err(
            Rejection::not_among(codes::NOTHING_SELECTED, "tag", unknown, &known).field("--tag")
        );
    }
    if selected.is_empty() {
        let rejection =
            Rejection::new(codes::NOTHING_SELECTED, "`--exclude-tag` leaves no flow to run");
        return Err(rejection.field("--exclude-tag").admitted(known));
    }
    Ok(selected)
}
