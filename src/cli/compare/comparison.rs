//! What `compare` found. Serialised, it is the document that `--json` prints.

use serde::Serialize;
use stepwell_flows::StepKind;
use stepwell_runner::{Backend, Json, Kind, Status};

use super::document::Difference;
use crate::cli::text;

pub const LIVE_NOTICE: &str =
    "Side effects repeat with every run, and Node is not confined: it can reach all that you can.";
pub const TAPED_NOTICE: &str = "Requests and tool calls happen once, and are then replayed. Changes to files repeat \
    with every run, as does what a Node script does by other means: Node is not confined.";

/// How much of a value a person is shown. The JSON has all of it.
const SHOWN_CHARS: usize = 200;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Comparison {
    pub flow: String,
    pub agree: bool,
    /// How many times the flow ran to its end on each backend.
    pub runs: usize,
    pub interrupted: bool,
    /// Whether every run made its own requests and tool calls.
    pub live: bool,
    pub notice: &'static str,
    pub steps: Vec<StepComparison>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct StepComparison {
    pub index: usize,
    /// As in a report, but without attempts.
    pub id: String,
    pub kind: StepKind,
    pub target: String,
    pub agree: bool,
    pub verdict: Agreement,
    pub document: Agreement,
    pub log: Agreement,
    pub differences: Vec<Difference>,
    pub differences_omitted: usize,
    pub log_diff: String,
    /// The requests and calls that the sandbox made and Node did not. One that only Node makes is
    /// in its verdict.
    pub only_in_sandbox: Vec<String>,
    /// The paths of the document that differ between runs on one backend.
    pub varying: Vec<String>,
    pub varying_omitted: usize,
    pub sandbox: Side,
    pub node: Side,
    /// By median, if by more than noise.
    pub faster: Option<Backend>,
    /// The slower median over the faster.
    pub speedup: Option<f64>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Agreement {
    Same,
    /// The same, but for what also varies between runs on one backend.
    Varies,
    Differs,
    /// One backend or both had nothing to compare.
    Absent,
}

/// One step on one backend.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Side {
    pub verdicts: Vec<Verdict>,
    pub median_ms: Option<f64>,
    pub p99_ms: Option<f64>,
    pub peak_memory_bytes: Option<u64>,
    /// The time of each run, least first.
    pub times_ms: Vec<f64>,
}

/// One way in which a step ended, and how often.
#[derive(Serialize)]
pub struct Verdict {
    pub status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<Kind>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error_code: Option<String>,
    /// From the first such run. It is not compared, since each engine words its own errors.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    pub runs: usize,
}

impl Comparison {
    pub fn conclusion(&self) -> String {
        let differing = self.steps.iter().filter(|step| !step.agree).count();
        let unreached = self.steps.iter().filter(|step| step.verdict == Agreement::Absent).count();
        let steps = text::count(self.steps.len() - unreached, "step");
        let found = match differing {
            _ if self.runs == 0 => return "Nothing was compared.".to_owned(),
            0 => format!("The backends agree on {steps}"),
            _ => format!("The backends disagree on {differing} of {steps}"),
        };
        let rest = if unreached == 0 {
            String::new()
        } else {
            format!(" Neither reached {unreached} more.")
        };
        format!("{found}, over {} on each.{rest}", text::count(self.runs, "run"))
    }
}

impl StepComparison {
    pub fn title(&self) -> String {
        text::safe_line(&format!("[{}] {} {}", self.id, self.kind, self.target))
            .trim_end()
            .to_owned()
    }

    pub fn aspects(&self) -> [(&'static str, Agreement); 3] {
        [("verdict", self.verdict), ("document", self.document), ("log", self.log)]
    }

    pub fn sides(&self) -> [(&'static str, &Side); 2] {
        [("sandbox", &self.sandbox), ("node", &self.node)]
    }

    pub fn speed(&self) -> Option<String> {
        Some(match (self.faster, self.speedup?) {
            (Some(Backend::Sandbox), times) => format!("the sandbox is {times:.1} times as fast"),
            (Some(Backend::Node), times) => format!("Node is {times:.1} times as fast"),
            (None, _) => "neither is faster".to_owned(),
        })
    }

    /// The varying paths as a list, if there are any.
    pub fn set_apart(&self) -> Option<String> {
        let more = if self.varying_omitted == 0 {
            String::new()
        } else {
            format!(" and {} more", self.varying_omitted)
        };
        (!self.varying.is_empty())
            .then(|| text::safe_line(&self.varying.join(", ")).into_owned() + &more)
    }
}

impl Agreement {
    pub fn word(self) -> &'static str {
        match self {
            Self::Same => "same",
            Self::Varies => "varies",
            Self::Differs => "differs",
            Self::Absent => "absent",
        }
    }
}

impl Side {
    /// The median, the 99th percentile and the peak memory.
    pub fn figures(&self) -> [String; 3] {
        let memory = self.peak_memory_bytes.map(|bytes| match bytes as f64 / 1024.0 {
            ..1.0 => "< 1 KiB".to_owned(),
            kib @ ..1024.0 => format!("{kib:.0} KiB"),
            kib => format!("{:.1} MiB", kib / 1024.0),
        });
        [self.median_ms.map(text::duration), self.p99_ms.map(text::duration), memory]
            .map(|figure| figure.unwrap_or_else(|| "-".to_owned()))
    }
}

impl Verdict {
    pub fn is_like(&self, other: &Self) -> bool {
        self.status == other.status && self.error_code == other.error_code
    }

    pub fn describe(&self) -> String {
        let code = self.error_code.as_ref().map(|code| format!(" ({code})")).unwrap_or_default();
        let reason =
            self.reason.as_ref().map(|reason| format!(": {}", shorten(reason))).unwrap_or_default();
        format!("{}{code} in {}{reason}", self.status, text::count(self.runs, "run"))
    }
}

impl Difference {
    /// The path, the sandbox's value and Node's.
    pub fn describe(&self) -> [String; 3] {
        let (sandbox, node) =
            (self.sandbox.as_ref().map(Json::to_string), self.node.as_ref().map(Json::to_string));
        // Long values are shown from a little before the place where they part.
        let shared = sandbox
            .iter()
            .zip(&node)
            .flat_map(|(a, b)| a.chars().zip(b.chars()))
            .take_while(|(a, b)| a == b)
            .count();
        let skipped = if shared > SHOWN_CHARS / 2 { shared - SHOWN_CHARS / 4 } else { 0 };
        let show = |json: Option<String>| match json {
            Some(json) if skipped == 0 => shorten(&json),
            Some(json) => {
                format!("...{}", shorten(&json.chars().skip(skipped).collect::<String>()))
            }
            None => "(nothing)".to_owned(),
        };
        [shorten(&self.path), show(sandbox), show(node)]
    }
}

fn shorten(whole: &str) -> String {
    match whole.char_indices().nth(SHOWN_CHARS) {
        Some((end, _)) => text::safe_line(&whole[..end]).into_owned() + "...",
        None => text::safe_line(whole).into_owned(),
    }
}
