//! Resolves paths for comparison with a policy.

use std::io;
use std::path::{Component, Path, PathBuf};

/// As many as Linux follows.
const MAX_LINKS: u32 = 40;
/// As long as Linux takes.
const MAX_PATH_BYTES: usize = 4096;
/// Each name costs a system call that walks all the names before it.
const MAX_PATH_NAMES: usize = 256;

/// An absolute path with every link resolved, dangling ones too. Its end need not exist.
pub fn resolve_path(path: &Path) -> io::Result<PathBuf> {
    if path.as_os_str().len() > MAX_PATH_BYTES || path.components().count() > MAX_PATH_NAMES {
        let problem = format!("it has over {MAX_PATH_BYTES} bytes or over {MAX_PATH_NAMES} names");
        return Err(io::Error::new(io::ErrorKind::InvalidFilename, problem));
    }
    path.canonicalize().or_else(|_| {
        let mut resolved = PathBuf::new();
        walk(&mut resolved, &std::path::absolute(path)?, &mut 0)?;
        Ok(resolved)
    })
}

fn walk(resolved: &mut PathBuf, path: &Path, links: &mut u32) -> io::Result<()> {
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => _ = resolved.pop(),
            Component::RootDir | Component::Prefix(_) => resolved.push(part),
            Component::Normal(name) => {
                if name.as_encoded_bytes().contains(&0) {
                    return Err(io::Error::new(
                        io::ErrorKind::InvalidInput,
                        "it holds a NUL character",
                    ));
                }
                resolved.push(name);
                if let Ok(target) = resolved.read_link() {
                    *links += 1;
                    if *links > MAX_LINKS {
                        return Err(io::Error::other("its links form a loop"));
                    }
                    resolved.pop();
                    walk(resolved, &target, links)?;
                }
            }
        }
    }
    Ok(())
}

/// A path as a step would write it: relative to the project if it lies there.
pub(crate) fn relative_to<'a>(project: &Path, path: &'a Path) -> &'a Path {
    match path.strip_prefix(project) {
        Ok(rest) if rest.as_os_str().is_empty() => Path::new("."),
        rest => rest.unwrap_or(path),
    }
}
