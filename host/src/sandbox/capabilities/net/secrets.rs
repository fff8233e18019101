//! Bound secrets: their real values go into a request here, and nowhere else.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_PAD_INDIFFERENT};
use hyper::header::{AUTHORIZATION, CONTENT_TYPE, HOST, HeaderMap, HeaderValue};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use stepwell_runner::{BoundSecret, Place};

use super::faults;
use crate::sandbox::calls::{Fault, OpResult};

/// Bounds what a head, or a piece of a body, that is full of stand-ins can grow by.
const MAX_REVEALED: usize = 256 << 10;
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// How a value is written so that it stays one value.
#[derive(Clone, Copy)]
enum Escaping {
    None,
    Url,
    Json,
}

/// The secrets that are bound to all that one request is addressed to.
pub(super) struct Revealer {
    secrets: Vec<BoundSecret>,
    /// False if the script has had a say in who counts as the server.
    is_trusted: bool,
    body_escaping: Escaping,
    /// The end of the body so far, if it could be the start of a stand-in.
    withheld: Vec<u8>,
}

impl Revealer {
    pub(super) fn new(secrets: Vec<BoundSecret>, is_trusted: bool, headers: &HeaderMap) -> Self {
        let kind = headers
            .get(CONTENT_TYPE)
            .and_then(|kind| kind.to_str().ok()?.split(';').next())
            .unwrap_or_default();
        let body_escaping = match kind.trim().to_ascii_lowercase() {
            kind if kind == "application/x-www-form-urlencoded" => Escaping::Url,
            kind if kind.contains("json") => Escaping::Json,
            _ => Escaping::None,
        };
        Self { secrets, is_trusted, body_escaping, withheld: Vec::new() }
    }

    /// Whether a body can come out with another length.
    pub(super) fn may_change_body(&self) -> bool {
        self.secrets.iter().any(|secret| secret.places.contains(&Place::Body))
    }

    /// Swaps each stand-in in the target and the headers for its real value.
    pub(super) fn head(&self, request: &mut hyper::Request<()>) -> OpResult<()> {
        let mut room = MAX_REVEALED;
        let target = request.uri().to_string();
        let (path, query) = target.split_at(target.find('?').unwrap_or(target.len()));
        self.swap(path.as_bytes(), None, Escaping::None, &mut room)?;
        if let Some(real) =
            self.swap(query.as_bytes(), Some(Place::Query), Escaping::Url, &mut room)?
        {
            let target = [path.as_bytes(), &real].concat();
            *request.uri_mut() =
                target.as_slice().try_into().map_err(|_| super::request::head_too_large())?;
        }
        for (name, value) in request.headers_mut().iter_mut().filter(|(name, _)| *name != HOST) {
            let mut swap =
                |text: &[u8]| self.swap(text, Some(Place::Header), Escaping::None, &mut room);
            let credentials = if name == AUTHORIZATION { basic_credentials(value) } else { None };
            let real = match credentials.map(|plain| swap(&plain)).transpose()?.flatten() {
                Some(plain) => format!("Basic {}", STANDARD.encode(plain)).into_bytes(),
                None => match swap(value.as_bytes())? {
                    Some(real) => real,
                    None => continue,
                },
            };
            *value = HeaderValue::from_bytes(real.trim_ascii()).map_err(|_| {
                let message = format!(
                    "The bound secret in the header {name} holds a character that no header can"
                );
                Fault::type_error("ERR_INVALID_CHAR", message)
            })?;
            value.set_sensitive(true);
        }
        Ok(())
    }

    /// The next piece of the body as it is to be sent.
    pub(super) fn body(&mut self, piece: &[u8], is_last: bool) -> OpResult<Vec<u8>> {
        let mut text = [std::mem::take(&mut self.withheld).as_slice(), piece].concat();
        if !is_last {
            let begun = |secret: &BoundSecret| {
                let stand_in = secret.stand_in.as_bytes();
                (1..stand_in.len()).rev().find(|&length| text.ends_with(&stand_in[..length]))
            };
            let length = self.secrets.iter().filter_map(begun).max().unwrap_or(0);
            self.withheld = text.split_off(text.len() - length);
        }
        let mut room = MAX_REVEALED;
        Ok(self.swap(&text, Some(Place::Body), self.body_escaping, &mut room)?.unwrap_or(text))
    }

    /// `None` if `text` holds no stand-in. No `place` is the path, which no secret can list.
    fn swap(
        &self,
        text: &[u8],
        place: Option<Place>,
        escaping: Escaping,
        room: &mut usize,
    ) -> OpResult<Option<Vec<u8>>> {
        let mut found: Vec<_> = self
            .secrets
            .iter()
            .flat_map(|secret| {
                memchr::memmem::find_iter(text, &secret.stand_in).map(move |at| (at, secret))
            })
            .collect();
        found.sort_by_key(|&(at, _)| at);
        let (mut real, mut done) = (Vec::new(), 0);
        for (at, secret) in found {
            if !place.is_some_and(|place| secret.places.contains(&place)) {
                return Err(misplaced(secret, place));
            }
            if !self.is_trusted {
                return Err(unmaskable(
                    "Setting `ca`, `rejectUnauthorized` or `checkServerIdentity`",
                ));
            }
            let value = escaping.apply(secret.value.expose());
            *room = room
                .checked_sub(value.len())
                .ok_or_else(|| faults::misuse("too many bound secrets at once"))?;
            real.extend_from_slice(&text[done.min(at)..at]);
            real.extend_from_slice(value.as_bytes());
            done = at + secret.stand_in.len();
        }
        Ok((done > 0).then(|| [real.as_slice(), &text[done..]].concat()))
    }
}

impl Escaping {
    fn apply(self, value: &str) -> Cow<'_, str> {
        match self {
            Self::None => value.into(),
            Self::Url => utf8_percent_encode(value, RESERVED).into(),
            Self::Json => {
                let quoted = serde_json::Value::from(value).to_string();
                quoted[1..quoted.len() - 1].to_owned().into()
            }
        }
    }
}

fn basic_credentials(value: &HeaderValue) -> Option<Vec<u8>> {
    let (scheme, encoded) = value.to_str().ok()?.trim().split_once(' ')?;
    STANDARD_PAD_INDIFFERENT
        .decode(encoded.trim())
        .ok()
        .filter(|_| scheme.eq_ignore_ascii_case("basic"))
}

/// The host would get the stand-in, and answer with a refusal that says nothing of why.
fn misplaced(secret: &BoundSecret, place: Option<Place>) -> Fault {
    let listed: Vec<_> = secret.places.iter().map(|place| place.as_str()).collect();
    let (name, listed) = (&secret.name, listed.join(", "));
    let message = match place {
        Some(place) => format!(
            "Sending the bound secret {name} in a request's {place} is denied: it has `in: [{listed}]`. \
             Send it there, or have `{place}` added to that list"
        ),
        None => format!(
            "Sending the bound secret {name} in a request's path is denied: it has `in: [{listed}]`"
        ),
    };
    Fault::denied(None, message)
}

/// The denial of something that could carry a real value past the mask.
pub(super) fn unmaskable(what: &str) -> Fault {
    Fault::denied(
        None,
        format!(
            "{what} is denied for a host that a secret is bound to, since it could expose the secret"
        ),
    )
}

#[cfg(test)]
mod tests {
    use stepwell_runner::Secret;

    use super::*;

    fn revealer(places: &[Place]) -> Revealer {
        let (name, stand_in) = ("KEY".to_owned(), "standin0123".to_owned());
        let secret = BoundSecret {
            name,
            stand_in,
            value: Secret::new("a\"b"),
            hosts: Vec::new(),
            places: places.into(),
        };
        Revealer::new(
            vec![secret],
            true,
            &HeaderMap::from_iter([(CONTENT_TYPE, HeaderValue::from_static("text/json"))]),
        )
    }

    #[test]
    fn a_stand_in_is_found_in_a_body_however_that_is_divided() {
        let body = b"s standin standin0123standin0123 sta";
        for size in 1..=body.len() {
            let send = |places| {
                let mut revealer = revealer(places);
                let mut sent = body
                    .chunks(size)
                    .map(|piece| revealer.body(piece, false))
                    .collect::<OpResult<Vec<_>>>()?;
                sent.push(revealer.body(b"", true)?);
                OpResult::Ok(sent.concat())
            };
            assert_eq!(
                send(&[Place::Body]).unwrap(),
                br#"s standin a\"ba\"b sta"#,
                "in pieces of {size}"
            );
            assert!(
                send(Place::DEFAULT).unwrap_err().to_string().contains("body is denied"),
                "in pieces of {size}"
            );
        }
    }
}
