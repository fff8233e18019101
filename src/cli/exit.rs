//! The exit codes.

use stepwell_flows::Report;

/// How a command ended. The order is that of weight: several flows exit with the greatest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    Passed,
    /// A flow is waiting at a phase gate.
    Waiting,
    /// A step failed or errored.
    Failed,
    /// The request was refused, with nothing run.
    Rejected,
    Interrupted,
}

impl Exit {
    pub fn of(report: &Report) -> Self {
        match report {
            Report { interrupted: true, .. } => Self::Interrupted,
            Report { gate: Some(_), failed: 0, errored: 0, .. } => Self::Waiting,
            _ => Self::passed_if(report.ok),
        }
    }

    pub fn passed_if(ok: bool) -> Self {
        if ok { Self::Passed } else { Self::Failed }
    }

    pub fn code(self) -> i32 {
        match self {
            Self::Passed => 0,
            Self::Failed => 1,
            Self::Rejected => 2,
            Self::Waiting => 3,
            Self::Interrupted => 130,
        }
    }
}
