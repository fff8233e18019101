//! The files that steps name: nested flows, files of items, and scripts.

use std::path::Path;
use std::sync::Arc;

use stepwell_runner::{Rejection, codes, echo};

use super::files::{Loaded, locate, read_flow};
use super::planner::Planner;
use crate::find;
use crate::plan::Rows;
use crate::reference::Text;

impl Planner<'_> {
    pub fn rows(&mut self, path: &Text, loaded: &Loaded) -> Result<Arc<Rows>, Rejection> {
        let (runner, written) = (&self.checker.runner, [self.host_text(path)?.into()]);
        let found = locate(
            runner,
            &mut self.listings,
            loaded.folder(runner.project()),
            &written,
            codes::ITEMS_INVALID,
        )?;
        let resolved = runner.check_root(&found)?;
        if !self.rows.contains_key(&resolved) {
            self.rows.insert(resolved.clone(), Arc::new(super::rows::read(runner, &resolved)?));
            self.list_file(&resolved);
        }
        Ok(self.rows[&resolved].clone())
    }

    pub fn list_script(&mut self, path: &Text, loaded: &Loaded) -> Result<(), Rejection> {
        let (runner, written) = (&self.checker.runner, [self.host_text(path)?.into()]);
        let folder = loaded.folder(runner.project());
        let found = locate(runner, &mut self.listings, folder, &written, codes::SCRIPT_NOT_FOUND)?;
        self.list_file(&runner.check_root(&found)?);
        Ok(())
    }

    pub fn nested(&mut self, path: &Text, parent: &Loaded) -> Result<Loaded, Rejection> {
        let runner = &self.checker.runner;
        let (folder, written) = (parent.folder(runner.project()), self.host_text(path)?);
        let key = folder.join(&written);
        let nested = match self.flows.get(&key) {
            Some(known) => known.clone(),
            None => {
                let candidates = find::spellings(written.as_ref());
                let nested = read_flow(
                    runner,
                    &locate(
                        runner,
                        &mut self.listings,
                        folder,
                        &candidates,
                        codes::FLOW_NOT_FOUND,
                    )?,
                )?;
                if let Some(path) = &nested.origin.0 {
                    self.list_file(path);
                }
                self.flows.entry(key).or_insert(nested).clone()
            }
        };
        if let Some(first) =
            self.walking.iter().position(|path| Some(path) == nested.origin.0.as_ref())
        {
            let cycle = self.walking[first..].iter().chain(&nested.origin.0);
            let cycle: Vec<_> = cycle.map(|path| echo(&self.checker.shown(path))).collect();
            return Err(Rejection::new(
                codes::RUN_CYCLE,
                format!("a flow runs itself: {}", cycle.join(" -> ")),
            )
            .given(written));
        }
        if !nested.file.phases.is_empty() {
            let message = format!("`{}` has phases, so no other flow can run it", echo(&written));
            return Err(Rejection::new(codes::PHASES_NOT_SUPPORTED, message).given(written));
        }
        Ok(nested)
    }

    pub fn list_file(&mut self, path: &Path) {
        if self.listed.insert(path.to_owned()) {
            self.plan.files.push(path.to_owned());
        }
    }
}
