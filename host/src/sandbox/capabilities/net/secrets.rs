//! Bound secrets: their real values go into a request's headers here, and nowhere else.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_PAD_INDIFFERENT};
use hyper::header::{AUTHORIZATION, HOST, HeaderMap, HeaderValue};
use stepwell_runner::BoundSecret;

use crate::sandbox::calls::{Fault, OpResult};

/// Bounds what a header full of stand-ins can grow to.
const MAX_REVEALED: usize = 256 << 10;

/// Swaps each stand-in for its real value. Returns whether there was any.
pub(super) fn reveal(headers: &mut HeaderMap, secrets: &[&BoundSecret]) -> OpResult<bool> {
    let mut room = MAX_REVEALED;
    let mut any = false;
    for (name, value) in headers.iter_mut().filter(|(name, _)| *name != HOST) {
        let credentials = if name == AUTHORIZATION { basic_credentials(value) } else { None };
        let in_basic = credentials.map(|plain| swap(&plain, secrets, &mut room)).transpose()?.flatten();
        let real = match in_basic {
            Some(plain) => format!("Basic {}", STANDARD.encode(plain)).into_bytes(),
            None => match swap(value.as_bytes(), secrets, &mut room)? {
                Some(real) => real,
                None => continue,
            },
        };
        *value = HeaderValue::from_bytes(real.trim_ascii()).map_err(|_| {
            let message = format!("The bound secret in the header {name} holds a character that no header can");
            Fault::type_error("ERR_INVALID_CHAR", message)
        })?;
        value.set_sensitive(true);
        any = true;
    }
    Ok(any)
}

fn basic_credentials(value: &HeaderValue) -> Option<Vec<u8>> {
    let (scheme, encoded) = value.to_str().ok()?.trim().split_once(' ')?;
    STANDARD_PAD_INDIFFERENT.decode(encoded.trim()).ok().filter(|_| scheme.eq_ignore_ascii_case("basic"))
}

/// `None` if `text` holds no stand-in.
fn swap(text: &[u8], secrets: &[&BoundSecret], room: &mut usize) -> OpResult<Option<Vec<u8>>> {
    let (mut rest, mut real, mut found) = (text, Vec::new(), false);
    while let Some((&first, after)) = rest.split_first() {
        let Some(secret) = secrets.iter().find(|secret| rest.starts_with(secret.stand_in.as_bytes())) else {
            real.push(first);
            rest = after;
            continue;
        };
        let value = secret.value.expose().as_bytes();
        *room = room.checked_sub(value.len()).ok_or_else(super::request::head_too_large)?;
        real.extend_from_slice(value);
        (rest, found) = (&rest[secret.stand_in.len()..], true);
    }
    Ok(found.then_some(real))
}

/// The denial of something that could carry a real value past the mask.
pub(super) fn unmaskable(what: &str) -> Fault {
    Fault::denied(
        None,
        format!("{what} is denied for a host that a secret is bound to, since it could expose the secret"),
    )
}
