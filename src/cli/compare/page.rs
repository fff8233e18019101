//! A comparison, as one HTML page that loads nothing and runs no script.

use std::ops::RangeInclusive;

use askama::Template;

use super::comparison::{Agreement, Comparison, Side, StepComparison};
use crate::cli::text;

/// Times below this many milliseconds are drawn at the axis's start, since a logarithm has no zero.
const LEAST_MS: f64 = 0.001;

#[derive(Template)]
#[template(path = "page.html", config = "src/cli/compare/askama.toml")]
struct Page<'a> {
    comparison: &'a Comparison,
    /// The steps that ran at all.
    charted: Vec<&'a StepComparison>,
    /// The powers of ten that the time axis spans.
    decades: RangeInclusive<i32>,
    most_bytes: u64,
}

pub fn render(comparison: &Comparison) -> askama::Result<String> {
    let charted: Vec<_> =
        comparison.steps.iter().filter(|step| step.verdict != Agreement::Absent).collect();
    let sides = || charted.iter().flat_map(|step| [&step.sandbox, &step.node]);
    let decades = || {
        sides().flat_map(|side| &side.times_ms).map(|ms| ms.max(LEAST_MS).log10().floor() as i32)
    };
    let decades = decades().min().unwrap_or(0)..=decades().max().unwrap_or(0) + 1;
    let most_bytes = sides().filter_map(|side| side.peak_memory_bytes).max().unwrap_or(0).max(1);
    Page { comparison, charted, decades, most_bytes }.render()
}

impl Page<'_> {
    /// Where a time lies along the axis.
    fn along(&self, ms: &f64) -> String {
        let (start, end) = (f64::from(*self.decades.start()), f64::from(*self.decades.end()));
        percent((ms.max(LEAST_MS).log10() - start) / (end - start))
    }

    /// The place and the label of each mark on the time axis.
    fn ticks(&self) -> Vec<(String, String)> {
        let label =
            |ms: f64| if ms < 1000.0 { format!("{ms} ms") } else { format!("{} s", ms / 1000.0) };
        self.decades
            .clone()
            .map(|power| 10_f64.powi(power))
            .map(|ms| (self.along(&ms), label(ms)))
            .collect()
    }

    fn memory_share(&self, side: &Side) -> String {
        percent(side.peak_memory_bytes.unwrap_or(0) as f64 / self.most_bytes as f64)
    }

    fn harmless(&self, line: &str) -> String {
        text::safe_line(line).into_owned()
    }
}

fn percent(share: f64) -> String {
    format!("{:.2}%", share * 100.0)
}
