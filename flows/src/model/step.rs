//! A flow file and its steps.

use std::sync::Arc;

use regex::Regex;
use stepwell_runner::{Json, Language, codes};

use super::Phase;
use crate::StepKind;
use crate::place::Place;
use crate::reference::{Amount, Reference, Template, Text};

#[derive(Default)]
pub(crate) struct FlowFile {
    pub name: Option<String>,
    pub tags: Vec<String>,
    pub prerequisite: Option<String>,
    pub idempotent: bool,
    /// Empty in a flow with phases.
    pub steps: Vec<Arc<Step>>,
    /// Empty in a plain flow.
    pub phases: Vec<Phase>,
    pub cleanup: Vec<Arc<Step>>,
}

pub(crate) struct Step {
    pub place: Place,
    pub name: Option<Text>,
    pub action: Action,
}

pub(crate) enum Action {
    Script(Arc<ScriptStep>),
    Echo(Arc<Text>),
    Wait(Arc<Amount>),
    Assert(Arc<Condition>),
    When(Arc<Condition>, Vec<Arc<Step>>),
    Run(Arc<RunStep>),
    Retry(Arc<RetryStep>, Vec<Arc<Step>>),
    Each(Arc<EachStep>, Vec<Arc<Step>>),
    Tool(Arc<ToolStep>),
    Decide(Arc<DecideStep>),
}

pub(crate) struct ScriptStep {
    pub code: Code,
    pub backend: Option<Text>,
    pub timeout: Option<Amount>,
    pub cpu_time: Option<Amount>,
    pub memory: Option<Amount>,
    pub max_requests: Option<Amount>,
    pub input: Option<Template>,
    pub env: Vec<(String, Text)>,
    /// Each entry, with the key of its list.
    pub allow: Vec<(&'static str, Text)>,
}

impl ScriptStep {
    /// Its limits, with the code that refuses each, in the order of
    /// [`set_limits`](crate::check::set_limits).
    pub fn limits(&self) -> [(Option<&Amount>, &'static stepwell_runner::Code); 4] {
        [
            (self.timeout.as_ref(), codes::TIMEOUT_INVALID),
            (self.cpu_time.as_ref(), codes::INVALID_VALUE),
            (self.memory.as_ref(), codes::MEMORY_INVALID),
            (self.max_requests.as_ref(), codes::INVALID_VALUE),
        ]
    }
}

pub(crate) enum Code {
    Path(Text),
    Inline(Arc<str>, Language),
}

pub(crate) struct ToolStep {
    /// `SERVER/TOOL`.
    pub name: Text,
    pub args: Template,
    pub store_as: Option<String>,
    pub timeout: Option<Amount>,
}

pub(crate) struct RunStep {
    pub path: Text,
    pub input: Option<Template>,
    pub store_as: Option<String>,
}

impl RunStep {
    pub fn has_own_document(&self) -> bool {
        self.input.is_some() || self.store_as.is_some()
    }
}

pub(crate) struct RetryStep {
    /// How many attempts there may be, in all.
    pub times: Amount,
    /// The milliseconds between two.
    pub every: Option<Amount>,
}

pub(crate) struct EachStep {
    pub items: Items,
    pub store_as: Option<String>,
    pub jobs: Option<Amount>,
}

pub(crate) enum Items {
    /// A list, or one reference that may turn out to be one.
    List(Template),
    File(Text),
}

pub(crate) struct DecideStep {
    pub kind: String,
    pub subject: Option<Text>,
    pub note: Option<Text>,
}

pub(crate) struct Condition {
    pub value: Template,
    pub test: Test,
    pub is_negated: bool,
}

pub(crate) enum Test {
    /// The second is the scalar as it was typed, which is what a CSV cell is compared with.
    Equals(Template, Option<Text>),
    /// The second is the scalar as it was typed, which is what text is searched for.
    Contains(Template, Option<Text>),
    Matches(Arc<Regex>),
    Exists(bool),
    GreaterThan(Template),
    LessThan(Template),
}

impl Step {
    pub fn kind(&self) -> StepKind {
        match self.action {
            Action::Script(_) => StepKind::Script,
            Action::Echo(_) => StepKind::Echo,
            Action::Wait(_) => StepKind::Wait,
            Action::Assert(_) => StepKind::Assert,
            Action::When(..) => StepKind::When,
            Action::Run(_) => StepKind::Run,
            Action::Retry(..) => StepKind::Retry,
            Action::Each(..) => StepKind::Each,
            Action::Tool(_) => StepKind::Tool,
            Action::Decide(_) => StepKind::Decide,
        }
    }

    /// What the step is about, as written.
    pub fn target(&self) -> String {
        match &self.action {
            Action::Script(script) => match &script.code {
                Code::Path(path) => path.to_string(),
                Code::Inline(..) => stepwell_runner::Script::INLINE_NAME.to_owned(),
            },
            Action::Echo(text) => text.to_string(),
            Action::Run(run) => run.path.to_string(),
            Action::Retry(retry, _) => format!("up to {} times", retry.times),
            Action::Each(each, _) => match &each.items {
                Items::File(text) | Items::List(Template::Text(text)) => text.to_string(),
                Items::List(_) => "item".to_owned(),
            },
            Action::Wait(amount) => format!("{amount} ms"),
            Action::Assert(condition) | Action::When(condition, _) => condition.to_string(),
            Action::Tool(tool) => tool.name.to_string(),
            Action::Decide(decide) => match &decide.subject {
                Some(subject) => format!("{} {subject}", decide.kind),
                None => decide.kind.clone(),
            },
        }
    }

    /// The references that resolve as the step runs. Those that choose what runs have been resolved
    /// by then.
    pub fn references(&self) -> Vec<&Reference> {
        let mut found = Vec::new();
        match &self.action {
            Action::Script(script) => {
                if let Some(input) = &script.input {
                    input.collect_references(&mut found);
                }
                found.extend(script.env.iter().flat_map(|(_, value)| value.references()));
                found.extend(
                    script
                        .limits()
                        .into_iter()
                        .filter_map(|(amount, _)| amount)
                        .flat_map(Amount::references),
                );
            }
            Action::Echo(text) => found.extend(text.references()),
            Action::Wait(amount) => found.extend(amount.references()),
            Action::Assert(condition) | Action::When(condition, _) => {
                condition.value.collect_references(&mut found);
                if let Some(wanted) = condition.test.operand() {
                    wanted.collect_references(&mut found);
                }
            }
            Action::Run(run) => {
                if let Some(input) = &run.input {
                    input.collect_references(&mut found);
                }
            }
            Action::Retry(retry, _) => {
                found.extend(retry.every.iter().chain([&retry.times]).flat_map(Amount::references))
            }
            Action::Each(each, _) => {
                if let Items::List(list) = &each.items {
                    list.collect_references(&mut found);
                }
                found.extend(each.jobs.iter().flat_map(Amount::references));
            }
            Action::Tool(tool) => {
                tool.args.collect_references(&mut found);
                found.extend(tool.timeout.iter().flat_map(Amount::references));
            }
            Action::Decide(decide) => {
                found.extend(decide.subject.iter().chain(&decide.note).flat_map(Text::references))
            }
        }
        found
    }

    /// The reference whose absence the step asks about, so that it need not resolve.
    pub fn probe(&self) -> Option<&Reference> {
        let (Action::Assert(condition) | Action::When(condition, _)) = &self.action else {
            return None;
        };
        match (&condition.value, &condition.test) {
            (Template::Text(text), Test::Exists(_)) => text.whole(),
            _ => None,
        }
    }

    /// What the step does, leaving out limits, grants and wording. Saved runs hold digests of it,
    /// so it must not change.
    pub fn identity(&self) -> Json {
        let does = match &self.action {
            Action::Script(script) => {
                let env =
                    Json::map(script.env.iter().map(|(name, value)| (name, value.to_string())));
                let what = if let Code::Inline(code, _) = &script.code {
                    code.to_string()
                } else {
                    self.target()
                };
                Json::of(&(what, script.input.as_ref().map(Template::written), env))
            }
            Action::Tool(tool) => Json::of(&(self.target(), tool.args.written(), &tool.store_as)),
            Action::Assert(condition) | Action::When(condition, _) => {
                Json::of(&(condition.value.written(), condition.words(), condition.test.written()))
            }
            Action::Run(run) if run.has_own_document() => {
                Json::of(&(self.target(), run.input.as_ref().map(Template::written), &run.store_as))
            }
            Action::Each(each, _) => match &each.items {
                Items::List(list) => Json::of(&(list.written(), &each.store_as)),
                Items::File(_) => Json::of(&(self.target(), &each.store_as)),
            },
            Action::Run(_) | Action::Decide(_) => self.target().into(),
            Action::Echo(_) | Action::Wait(_) | Action::Retry(..) => Json::null().clone(),
        };
        Json::of(&(self.kind(), does))
    }
}

impl Test {
    fn word(&self) -> &'static str {
        match self {
            Self::Equals(..) => "equals",
            Self::Contains(..) => "contains",
            Self::Matches(_) => "matches",
            Self::Exists(_) => "exists",
            Self::GreaterThan(_) => "greaterThan",
            Self::LessThan(_) => "lessThan",
        }
    }

    fn operand(&self) -> Option<&Template> {
        match self {
            Self::Equals(wanted, _)
            | Self::Contains(wanted, _)
            | Self::GreaterThan(wanted)
            | Self::LessThan(wanted) => Some(wanted),
            Self::Matches(_) | Self::Exists(_) => None,
        }
    }

    fn written(&self) -> Json {
        match self {
            Self::Equals(wanted, _)
            | Self::Contains(wanted, _)
            | Self::GreaterThan(wanted)
            | Self::LessThan(wanted) => wanted.written(),
            Self::Matches(pattern) => pattern.as_str().into(),
            Self::Exists(wanted) => (*wanted).into(),
        }
    }
}

impl Condition {
    /// Its test's key, after `not` if it is negated.
    fn words(&self) -> String {
        format!("{}{}", if self.is_negated { "not " } else { "" }, self.test.word())
    }
}

impl std::fmt::Display for Condition {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.value {
            Template::Text(text) => write!(formatter, "{text} ")?,
            other => write!(formatter, "{} ", other.written())?,
        }
        match (&self.test, self.test.operand()) {
            (Test::Exists(wanted), _) if *wanted != self.is_negated => {
                formatter.write_str("exists")
            }
            (Test::Exists(_), _) => formatter.write_str("does not exist"),
            (Test::Matches(pattern), _) => write!(formatter, "{} /{pattern}/", self.words()),
            (_, Some(Template::Text(text))) => write!(formatter, "{} {text}", self.words()),
            (test, _) => write!(formatter, "{} {}", self.words(), test.written()),
        }
    }
}
