//! A scratch project whose runner has no backends.

use serde_json::Value;
use stepwell_flows::{Checker, Flow, Replay, Report};
use stepwell_runner::{Policy, Rejection, Runner};
use tempfile::TempDir;

pub const SECRET: &str = "tr0ub4dor-made-up";

pub struct Project {
    pub runner: Runner,
    _folder: TempDir,
}

impl Project {
    pub fn with(files: &[(&str, &str)]) -> Self {
        Self::under(Policy::local(), files)
    }

    pub fn under(policy: Policy, files: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().join("project");
        std::fs::create_dir(&root).unwrap();
        for (name, text) in files {
            std::fs::create_dir_all(root.join(name).parent().unwrap()).unwrap();
            std::fs::write(root.join(name), text).unwrap();
        }
        Self {
            runner: Runner::builder(root, policy).secret("S", SECRET).build().unwrap(),
            _folder: folder,
        }
    }

    pub fn check(&self, text: &str) -> Result<Flow, Rejection> {
        Checker::new(&self.runner).text("flow.yaml".as_ref(), text)
    }

    /// Replays a flow as if an earlier script had left `document`.
    pub async fn replay(&self, text: &str, document: Value) -> Report {
        let replay = Replay::new().document(serde_json::from_value(document).unwrap());
        self.check(text).unwrap().replay(replay).await.report
    }
}

/// Each step as `status kind`, indented by its depth.
pub fn trace(report: &Report) -> Vec<String> {
    let line = |step: &stepwell_flows::StepReport| {
        format!("{}{} {}", "  ".repeat(step.depth as usize), step.status, step.kind)
    };
    report.steps.iter().map(line).collect()
}
