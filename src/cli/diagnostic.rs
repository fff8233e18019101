//! Rejections, failures and warnings, for a person.

use annotate_snippets::{Element, Group, Level, Renderer};
use stepwell_flows::Warning;
use stepwell_runner::{Detail, Failure, Rejection};

use super::text::{self, NOTICE};
use super::{print, source};

/// Prints a rejection to stderr.
pub fn print(refused: &Rejection) {
    print::err(&rejection(refused));
}

pub fn rejection(rejection: &Rejection) -> String {
    render(
        &rejection.error_code,
        &rejection.message,
        &rejection.detail,
        Vec::new(),
        &rejection.recovery,
    )
}

pub fn failure(reason: &str, failure: &Failure) -> String {
    // The first frame is already shown as the place.
    let stack =
        failure.stack.clone().filter(|stack| failure.detail.line.is_none() || stack.contains('\n'));
    let mut notes = Vec::from_iter(stack.map(|stack| ("stack", stack)));
    if !failure.requests.is_empty() {
        let lines: Vec<_> = failure.requests.iter().map(ToString::to_string).collect();
        notes.push(("requests", lines.join("\n")));
    }
    render(&failure.error_code, reason, &failure.detail, notes, &failure.recovery)
}

pub fn warning(warning: &Warning) -> String {
    let place = match (&warning.file, warning.line) {
        (Some(file), Some(line)) => format!("{file}:{line}: "),
        (Some(file), None) => format!("{file}: "),
        (None, _) => String::new(),
    };
    format!("{NOTICE}warning{NOTICE:#}: {}\n", text::safe_line(&(place + &warning.message)))
}

fn render(
    code: &str,
    message: &str,
    detail: &Detail,
    notes: Vec<(&'static str, String)>,
    recovery: &str,
) -> String {
    let note = |name: &'static str, said: &str| -> Element<'static> {
        Level::NOTE.with_name(name).message(text::safe(said).into_owned()).into()
    };
    let more = detail.admitted_omitted.map(|more| format!(" and {more} more")).unwrap_or_default();
    let admitted = (!detail.admitted.is_empty()).then(|| detail.admitted.join(", ") + &more);
    let fact = |name: &'static str, fact: &Option<String>| {
        fact.as_ref()
            .filter(|fact| !message.contains(*fact) && !recovery.contains(*fact))
            .map(|fact| note(name, fact))
    };
    let group = Group::with_title(
        Level::ERROR.primary_title(text::safe(message)).id(text::safe_line(code)),
    )
    .elements(source::place(detail))
    .elements(notes.into_iter().map(|(name, said)| note(name, &said)))
    .elements(fact("field", &detail.field))
    .elements(fact("constraint", &detail.constraint))
    .elements(admitted.map(|admitted| note("admitted", &admitted)))
    .element(note("next", recovery));
    Renderer::styled().render(&[group]) + "\n"
}
