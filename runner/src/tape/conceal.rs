//! What keeps a tape's file safe to share: names for secrets, and no credentials in headers.

use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD};

use super::model::{Chance, Coding, Ending, Exchange, Fields, NetError, Returned, TapedStep, What};
use crate::secrets::Masking;
use crate::{Scrubber, Secret};

/// What stands for a credential in a header.
pub(super) const LEFT_OUT: &str = "left-out";
/// A header carries a credential if one of these is a word of its name, or ends one.
const CREDENTIAL_WORDS: &[&str] = &[
    "auth",
    "authentication",
    "authorization",
    "credential",
    "credentials",
    "csrf",
    "jwt",
    "key",
    "passphrase",
    "password",
    "secret",
    "session",
    "sessionid",
    "signature",
    "token",
    "xsrf",
];
/// A shorter random value would be found in unrelated secrets.
const MIN_DRAW: usize = 6;

/// The name on a tape of the value that `mask()` was given in this place, counted from 1. Each has
/// a name of its own, so that a replay can tell two users' tokens apart.
pub(super) fn masked_name(number: usize) -> String {
    format!("masked-{number}")
}

pub(super) fn is_masked_name(name: &str) -> bool {
    name.strip_prefix("masked-").is_some_and(|number| number.parse::<usize>().is_ok())
}

struct Concealer {
    secrets: Vec<(String, Secret)>,
    scrubber: Scrubber,
}

pub(super) fn steps(recorded: Vec<(TapedStep, Arc<Masking>)>) -> Vec<TapedStep> {
    let mut concealers: Vec<(String, Arc<Concealer>)> = Vec::new();
    let mut steps = Vec::new();
    for (mut step, masking) in recorded {
        // The steps of a flow share a run.
        let known =
            concealers.iter().find(|(flow, _)| *flow == step.flow).map(|(_, known)| known.clone());
        let concealer = known.unwrap_or_else(|| {
            let made = Arc::new(Concealer::of(&masking));
            concealers.push((step.flow.clone(), made.clone()));
            made
        });
        concealer.step(&mut step);
        steps.push(step);
    }
    steps
}

impl Concealer {
    fn of(masking: &Masking) -> Self {
        let mut secrets = masking.secrets_scrubber().secrets();
        secrets.extend(masking.bound_secrets().into_iter().map(|bound| (bound.name, bound.value)));
        secrets.extend(
            masking
                .masked_values()
                .into_iter()
                .zip(1..)
                .map(|(value, number)| (masked_name(number), value)),
        );
        Self { scrubber: Scrubber::new(secrets.clone()), secrets }
    }

    fn step(&self, step: &mut TapedStep) {
        if let Some(gap) = &mut step.gap {
            self.text(gap);
        }
        self.chance(&mut step.chance);
        for entry in &mut step.entries {
            match &mut entry.what {
                What::Http(exchange) => {
                    self.exchange(exchange);
                    if exchange.coding == Coding::LeftOut {
                        step.gap.get_or_insert_with(|| {
                            "got a reply in an encoding that could hide a secret".to_owned()
                        });
                    }
                }
                What::Call(call) => {
                    self.text(&mut call.argument);
                    if let Some(
                        Returned::Value(text) | Returned::Error(text) | Returned::Refusal(text),
                    ) = &mut call.returned
                    {
                        self.text(text);
                    }
                }
            }
        }
    }

    fn exchange(&self, exchange: &mut Exchange) {
        let request = &mut exchange.request;
        self.text(&mut request.method);
        self.text(&mut request.url);
        self.fields(&mut request.headers);
        request.body = scrub(&self.scrubber, &request.body, exchange.is_sent);
        if let Ending::Failed(error) = &mut exchange.answer.ending {
            self.error(error);
        }
        let Some(reply) = &mut exchange.answer.reply else { return };
        if exchange.coding == Coding::Raw {
            (reply.body, exchange.coding) = (Vec::new(), Coding::LeftOut);
        }
        self.latin1(&mut reply.reason);
        self.fields(&mut reply.headers);
        reply.body = scrub(&self.scrubber, &reply.body, exchange.answer.ending == Ending::Complete);
    }

    fn error(&self, error: &mut NetError) {
        self.text(&mut error.message);
        error.properties.retain(|_, value| !self.finds(&value.to_string()));
    }

    fn fields(&self, fields: &mut Fields) {
        for (name, value) in fields {
            match name.to_ascii_lowercase().as_str() {
                // A script that keeps cookies needs their names and attributes.
                "set-cookie" => {
                    let (pair, attributes) = value.split_at(value.find(';').unwrap_or(value.len()));
                    *value = match pair.split_once('=') {
                        Some((_, "")) => value.clone(),
                        Some((cookie, _)) => format!("{cookie}={LEFT_OUT}{attributes}"),
                        None => format!("{LEFT_OUT}{attributes}"),
                    };
                }
                name if is_credential(name) => *value = self.names_in(value),
                _ => {}
            }
            self.latin1(name);
            self.latin1(value);
        }
    }

    /// A credential's value says only which secrets were in it, which a reader and a replay both
    /// have use for.
    fn names_in(&self, value: &str) -> String {
        let mut masked = value.to_owned();
        self.latin1(&mut masked);
        let pieces = super::matching::pieces(masked.as_bytes());
        let names: Vec<_> = pieces
            .iter()
            .filter_map(|(_, name)| Some(format!("{{{{secret:{}}}}}", (*name)?)))
            .collect();
        if names.is_empty() { LEFT_OUT.to_owned() } else { names.join(" ") }
    }

    /// A value that a script drew and then masked must not be left for a reader to spell out again.
    fn chance(&self, chance: &mut Chance) {
        if self.secrets.is_empty() {
            return;
        }
        for draw in chance.draws.values_mut().flatten() {
            let Some(text) = draw else { continue };
            let bytes = hex::decode(&*text).unwrap_or_default();
            // The last character of base64 depends on what follows.
            let whole = &bytes[..bytes.len() / 3 * 3];
            let forms = [
                text.clone(),
                text.to_uppercase(),
                text.replace('-', ""),
                STANDARD_NO_PAD.encode(whole),
                URL_SAFE_NO_PAD.encode(whole),
            ];
            let is_in_a_secret = |form: &String| {
                self.secrets.iter().any(|(_, secret)| secret.expose().contains(form.as_str()))
            };
            if forms
                .iter()
                .filter(|form| form.len() >= MIN_DRAW)
                .any(|form| self.finds(form) || is_in_a_secret(form))
            {
                *draw = None;
            }
        }
    }

    fn finds(&self, text: &str) -> bool {
        self.scrubber.text(text) != text
    }

    fn text(&self, text: &mut String) {
        *text = self.scrubber.text(text).into_owned();
    }

    /// A secret may be in a header by its characters or by its bytes.
    fn latin1(&self, text: &mut String) {
        self.text(text);
        if !text.is_ascii()
            && let Ok(bytes) = text.chars().map(u8::try_from).collect::<Result<Vec<_>, _>>()
        {
            *text = scrub(&self.scrubber, &bytes, true).into_iter().map(char::from).collect();
        }
    }
}

fn is_credential(name: &str) -> bool {
    let is_telling = |word: &str| CREDENTIAL_WORDS.iter().any(|known| word.ends_with(known));
    name == "cookie"
        || (name.split(['-', '_']).any(is_telling) && !name.starts_with("access-control-"))
}

/// Masks bytes. If they are not whole, an ending that could be the start of a secret is dropped.
pub(super) fn scrub(scrubber: &Scrubber, bytes: &[u8], is_whole: bool) -> Vec<u8> {
    let (mut stream, mut masked) = (scrubber.stream(), Vec::with_capacity(bytes.len()));
    stream.push(bytes, &mut masked);
    if is_whole {
        stream.finish(&mut masked);
    }
    masked
}
