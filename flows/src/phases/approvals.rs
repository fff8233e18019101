//! Ties an approval to the files that it approved: the evidence of its phase and of those before
//! it.

use std::collections::BTreeMap;

use rusqlite::params;
use stepwell_runner::{Json, Rejection, echo};

use super::inventory::{content, list};
use super::run::SavedRun;
use super::standing::Standing;
use super::store::{Rows, now};
use crate::model::{AdvanceRule, SKIPPED};
use crate::place::relative;
use crate::plan::span;
use crate::state::State;

/// A digest of what lies at each path.
type Digests = BTreeMap<String, String>;

/// An approval that is in force.
struct Approval {
    id: i64,
    phase: String,
    /// [`Digests`] as JSON. One that a step made has none until its phase's steps have ended.
    artifacts: Option<String>,
}

impl Approval {
    fn digests(&self) -> Digests {
        self.artifacts
            .as_deref()
            .and_then(|json| serde_json::from_str(json).ok())
            .unwrap_or_default()
    }
}

impl SavedRun<'_> {
    /// What a person's decision of this type is tied to, if it is an approval.
    pub fn approved_by(&self, kind: &str, phase: usize) -> Option<String> {
        // With no rule that asks for an approval, the decisions that a gate waits for are what
        // approves.
        let opens_gate = self.phases()[phase].advance == AdvanceRule::Auto
            && kind != SKIPPED
            && !kind.ends_with("_proposed");
        (kind.ends_with("_approved") || opens_gate)
            .then(|| self.evidence(phase, &mut Digests::new()))
    }

    /// Withdraws each approval whose files have changed, and closes its gate. It says whether there
    /// was any.
    pub fn review_approvals(
        &self,
        state: &mut State,
        standing: Standing,
    ) -> Result<bool, Rejection> {
        let Some(current) = self.flow.plan.phases.get(standing.phase) else { return Ok(false) };
        let (mut known, mut has_withdrawn) = (Digests::new(), false);
        for approval in self.transact(state, |rows| rows.approvals())? {
            let Some(phase) = self.phases().iter().position(|phase| phase.id == approval.phase)
            else {
                continue;
            };
            if approval.artifacts.is_none()
                && (phase < standing.phase || standing.finished == span(current).len())
            {
                let artifacts = self.evidence(phase, &mut known);
                self.transact(state, |rows| rows.tie(&approval, &artifacts))?;
            }
            let mut approved = approval.digests().into_iter();
            if let Some((path, _)) =
                approved.find(|(path, digest)| *digest != self.digest_of(path, &mut known))
            {
                let cause = format!("`{}` has changed", echo(&path));
                has_withdrawn |= self.transact(state, |rows| rows.withdraw(&approval, &cause))?;
            }
        }
        Ok(has_withdrawn)
    }

    /// Accepts what the run itself has just done to files that were approved before the phase
    /// `current`.
    pub fn renew_approvals(&self, state: &mut State, current: &str) -> Result<(), Rejection> {
        let mut known = Digests::new();
        for approval in self.transact(state, |rows| rows.approvals())? {
            let mut digests = approval.digests();
            if approval.phase != current && !digests.is_empty() {
                for (path, digest) in &mut digests {
                    *digest = self.digest_of(path, &mut known);
                }
                self.transact(state, |rows| rows.tie(&approval, Json::of(&digests).as_json()))?;
            }
        }
        Ok(())
    }

    fn evidence(&self, phase: usize, known: &mut Digests) -> String {
        let mut digests = Digests::new();
        for path in self.phases()[..=phase].iter().flat_map(|phase| phase.evidence()) {
            let path = path.in_run(self.id).to_string_lossy().into_owned();
            digests.insert(path.clone(), self.digest_of(&path, known));
        }
        Json::of(&digests).to_string()
    }

    /// Of the names and contents under a path. What a link leads to counts, since that is what was
    /// read.
    fn digest_of(&self, path: &str, known: &mut Digests) -> String {
        let measure = || {
            let mut digest = blake3::Hasher::new();
            let root = self
                .project()
                .join(path)
                .canonicalize()
                .unwrap_or_else(|_| self.project().join(path));
            for file in list(&self.flow.runner, vec![root.clone()]).keys() {
                let real = file.canonicalize().unwrap_or_else(|_| file.clone());
                let bytes = real.metadata().ok().and_then(|found| content(&real, &found));
                digest.update(relative(&root, file).as_os_str().as_encoded_bytes()).update(b"\0");
                digest.update(bytes.unwrap_or_default().as_bytes()).update(b"\0");
            }
            digest.finalize().to_string()
        };
        known.entry(path.to_owned()).or_insert_with(measure).clone()
    }
}

impl Rows<'_> {
    fn approvals(&self) -> rusqlite::Result<Vec<Approval>> {
        let query = "SELECT id, phase, artifacts FROM phase_decisions \
                     WHERE run = ? AND withdrawn_at IS NULL AND (artifacts NOT NULL OR type GLOB '*_approved')";
        let rows = self.select(query, [self.run])?;
        Ok(rows
            .into_iter()
            .map(|(id, phase, artifacts)| Approval { id, phase, artifacts })
            .collect())
    }

    fn tie(&self, approval: &Approval, artifacts: &str) -> rusqlite::Result<()> {
        self.change(
            "UPDATE phase_decisions SET artifacts = ? WHERE id = ?",
            params![artifacts, approval.id],
        )
    }

    /// It does nothing if the change may be the run's own, made in a turn or a rollback since
    /// `approval` was read.
    fn withdraw(&self, approval: &Approval, cause: &str) -> rusqlite::Result<bool> {
        let update = "UPDATE phase_decisions SET withdrawn_at = ?1, withdrawn_because = ?2 \
                      WHERE id = ?3 AND artifacts = ?4 AND withdrawn_at IS NULL \
                      AND NOT EXISTS (SELECT 1 FROM phase_turns WHERE run = ?5) \
                      AND NOT EXISTS (SELECT 1 FROM phase_runs WHERE run = ?5 AND rolling_back_to NOT NULL)";
        let is_withdrawn = self
            .db
            .execute(update, params![now(), cause, approval.id, approval.artifacts, self.run])?
            > 0;
        if is_withdrawn {
            self.change(
                "UPDATE phase_progress SET passed = 0 WHERE run = ? AND phase = ?",
                [self.run, &*approval.phase],
            )?;
        }
        Ok(is_withdrawn)
    }
}
