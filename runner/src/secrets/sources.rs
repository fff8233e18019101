//! Finds secrets in the environment, the project and the user's config folder.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use super::file;
use crate::Secret;
use crate::secret::is_name;
use crate::{Rejection, codes};

const PREFIX: &str = "STEPWELL_SECRET_";
const SECRETS_FILE: &str = ".stepwell/secrets.env";
const MAX_FILE_BYTES: u64 = 1 << 20;

/// Whose file it is. Another program's is searched for prefixed keys, and its other lines are no
/// business of ours.
#[derive(Clone, Copy, PartialEq)]
enum Owner {
    Stepwell,
    Other,
}

/// Every secret that a source defines. The first source to define a name wins.
pub(crate) fn discover(
    variables: impl IntoIterator<Item = (OsString, OsString)>,
    project: &Path,
    config: Option<&Path>,
) -> Result<BTreeMap<String, Secret>, Rejection> {
    let mut found = BTreeMap::new();
    for (key, value) in variables {
        if let Some(name) =
            key.to_str().and_then(|key| key.strip_prefix(PREFIX)).filter(|name| is_name(name))
        {
            let value = value.into_string().map_err(|_| {
                Rejection::new(codes::ENV_INVALID, format!("{PREFIX}{name} is not UTF-8"))
                    .recovery("Encode a binary secret, for example as base64.")
            })?;
            found.insert(name.to_owned(), Secret::new(value));
        }
    }
    if project.join(SECRETS_FILE).is_file() {
        // A project that cannot be written to is not being committed from.
        _ = keep_out_of_git(&project.join(".stepwell/.gitignore"));
    }
    let own =
        [(SECRETS_FILE, Owner::Stepwell), (".env.local", Owner::Other), (".env", Owner::Other)];
    let users = config.map(|config| (config.join("secrets.env"), Owner::Stepwell));
    for (path, owner) in
        own.map(|(name, owner)| (project.join(name), owner)).into_iter().chain(users)
    {
        // Within one file the last entry wins.
        for (key, value) in read(&path, owner)?.into_iter().rev() {
            found
                .entry(key.strip_prefix(PREFIX).unwrap_or(&key).to_owned())
                .or_insert_with(|| Secret::new(value));
        }
    }
    Ok(found)
}

/// The entries of a file of `NAME=value` lines, in order. It is read as a secrets file is, so
/// values are literal.
pub fn read_env_file(path: &Path) -> Result<Vec<(String, String)>, Rejection> {
    match path.metadata() {
        Ok(about) if about.is_file() => read(path, Owner::Stepwell),
        Ok(_) => Err(Rejection::io("read", path, &io::Error::other("it is not a file"))),
        Err(error) => Err(Rejection::io("read", path, &error)),
    }
}

/// Adds the secrets file to the `.gitignore` beside it. Flows lie in that folder too, and are meant
/// to be committed.
fn keep_out_of_git(ignore: &Path) -> io::Result<()> {
    let Ok(about) = ignore.symlink_metadata() else {
        return File::create_new(ignore)?.write_all(b"/secrets.env\n/.gitignore\n");
    };
    if !about.is_file() {
        return Ok(());
    }
    let text = std::fs::read_to_string(ignore)?;
    if text.lines().any(|line| matches!(line.trim_end(), "secrets.env" | "/secrets.env")) {
        return Ok(());
    }
    let line_break = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
    File::options()
        .append(true)
        .open(ignore)?
        .write_all(format!("{line_break}/secrets.env\n").as_bytes())
}

fn read(path: &Path, owner: Owner) -> Result<Vec<(String, String)>, Rejection> {
    let invalid = |problem: &str| {
        Rejection::new(codes::SECRETS_FILE_INVALID, format!("{}{problem}", path.display()))
            .file(path)
    };
    // `.env` is often a Python environment's folder, and sometimes a pipe, which would block.
    let bytes = match std::fs::metadata(path) {
        Ok(about) if !about.is_file() => Ok(Vec::new()),
        Ok(about) if about.len() > MAX_FILE_BYTES => {
            return Err(invalid(" is over 1 MiB").max(MAX_FILE_BYTES));
        }
        about => about.and_then(|_| std::fs::read(path)),
    };
    let bytes = match bytes {
        Ok(bytes) => bytes,
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Vec::new()
        }
        Err(_) if owner == Owner::Other => Vec::new(),
        Err(error) => return Err(Rejection::io("read", path, &error)),
    };
    let text = String::from_utf8_lossy(&bytes);
    let not_utf8 = || invalid(" is not UTF-8").recovery("Save the file as UTF-8.");
    let damaged = matches!(text, std::borrow::Cow::Owned(_));
    if damaged && owner == Owner::Stepwell {
        return Err(not_utf8());
    }
    let ours = |key: &str| owner == Owner::Stepwell || key.starts_with(PREFIX);
    let mut found = Vec::new();
    for entry in file::entries(&text) {
        match entry {
            Ok((key, value)) if ours(key) => {
                if damaged && value.contains(char::REPLACEMENT_CHARACTER) {
                    return Err(not_utf8());
                }
                found.push((key.to_owned(), value));
            }
            Err(bad) if ours(bad.name.unwrap_or_default()) => {
                return Err(
                    invalid(&format!(": line {} {}", bad.number, bad.problem)).line(bad.number)
                );
            }
            _ => {}
        }
    }
    Ok(found)
}
