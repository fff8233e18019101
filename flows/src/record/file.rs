//! The flow file on disk.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use stepwell_runner::{Rejection, Runner, codes, echo, yaml};

use super::text::FlowText;
use crate::find::is_yaml;

pub(super) struct FlowOnDisk {
    /// With its links resolved, so that a link to the flow stays a link.
    pub path: PathBuf,
    /// Relative to the project, if it lies there. It also names the recording in the saved state.
    pub shown: String,
}

impl FlowOnDisk {
    pub(super) fn admit(runner: &Runner, path: &Path) -> Result<Self, Rejection> {
        let path = runner.check_root(path)?;
        let shown =
            path.strip_prefix(runner.project()).unwrap_or(&path).to_string_lossy().into_owned();
        let refuse = |code, problem| {
            Rejection::new(code, format!("`{}` {problem}", echo(&shown)))
                .field("name")
                .given(&*shown)
        };
        if !is_yaml(&path) || path.is_dir() {
            return Err(refuse(codes::INVALID_VALUE, "cannot be a flow")
                .constraint("a name, or the path of a .yaml file"));
        }
        let protected = runner.protected();
        let is_named = path.starts_with(runner.project().join(crate::NAMED_FLOWS));
        if protected.paths.iter().any(|own| path.starts_with(own))
            || (protected.covers(&path) && !is_named && !runner.policy().is_local())
        {
            return Err(refuse(codes::POLICY_DENIED, "is protected")
                .recovery("Record the flow under another name."));
        }
        Ok(Self { path, shown })
    }

    /// Its text, if it exists.
    pub(super) fn text(&self) -> Result<Option<String>, Rejection> {
        match yaml::read_text(&self.path) {
            Ok(text) => Ok(Some(text)),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(Rejection::io("read", self.shown.as_ref(), &error)),
        }
    }

    pub(super) fn read(&self) -> Result<FlowText, Rejection> {
        let gone = || {
            Rejection::new(
                codes::FLOW_NOT_FOUND,
                format!("`{}` has been moved or deleted", echo(&self.shown)),
            )
            .recovery("Put the file back, or start the recording again.")
        };
        FlowText::parse(&self.text()?.ok_or_else(gone)?).map_err(|rejection| self.mark(rejection))
    }

    /// Says that a fault lies in this file.
    pub(super) fn mark(&self, rejection: Rejection) -> Rejection {
        let mut rejection = rejection.file(&self.shown);
        rejection.detail.path = Some(self.path.clone());
        rejection
    }

    /// Refuses a file that could not be saved, so that no step runs in vain.
    pub(super) fn check_writable(&self) -> Result<(), Rejection> {
        let probe = || {
            File::options().append(true).open(&self.path)?;
            self.create_draft().and_then(|(_, draft)| fs::remove_file(draft))
        };
        probe().map_err(|error| Rejection::io("write", self.shown.as_ref(), &error))
    }

    /// Replaces the file all at once: whenever the process dies, it is the old text or the new.
    pub(super) fn write(&self, flow: &FlowText) -> Result<(), Rejection> {
        let replace = || {
            let folder = self.path.parent().unwrap_or(&self.path);
            fs::create_dir_all(folder)?;
            let (mut file, draft) = self.create_draft()?;
            if let Ok(old) = self.path.metadata() {
                file.set_permissions(old.permissions())?;
            }
            let saved = file.write_all(flow.text().as_bytes()).and_then(|()| file.sync_all());
            saved
                .and_then(|()| fs::rename(&draft, &self.path))
                .inspect_err(|_| drop(fs::remove_file(&draft)))?;
            // The new text is in place, and some file systems cannot sync a folder.
            let _ = File::open(folder).and_then(|folder| folder.sync_all());
            Ok(())
        };
        replace().map_err(|error| Rejection::io("write", self.shown.as_ref(), &error))
    }

    /// The name is fixed, so the next change clears away what a killed one left. The recording's
    /// lock guards it.
    fn create_draft(&self) -> io::Result<(File, PathBuf)> {
        let name = self.path.file_name().unwrap_or_default().to_string_lossy();
        let draft = self.path.with_file_name(format!(".{name}.draft"));
        let _ = fs::remove_file(&draft);
        Ok((File::create_new(&draft)?, draft))
    }
}
