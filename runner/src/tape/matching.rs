//! Finding the entry that answers a request or a call, and saying why there is none.

use std::collections::{HashMap, VecDeque};

use memchr::memmem;

use super::conceal::LEFT_OUT;
use super::model::{Request, What, header};
use crate::secret::is_name;

const MASK_START: &[u8] = b"{{secret:";
const MASK_END: &[u8] = b"}}";
/// How much of a text is shown on each side of the place where two part.
const CONTEXT: usize = 60;
const MAX_SHOWN_HEAD: usize = 300;

/// What must be equal for an entry to answer.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Key {
    /// `METHOD URL`, or the name of what is called.
    pub(super) head: String,
    pub(super) body: Vec<u8>,
    /// False if only the start of the body is known.
    is_whole: bool,
}

/// What stood in a request where the tape has a mask, by the mask's name.
pub(super) type Captures = Vec<(String, Vec<u8>)>;

impl Key {
    pub(super) fn of_request(request: &Request, is_whole: bool) -> Self {
        // A form's boundary is random, and clients differ on whether a line break follows the last.
        let kind =
            header(&request.headers, "content-type").filter(|kind| kind.starts_with("multipart/"));
        let boundary = kind.and_then(|kind| kind.split_once("boundary=")?.1.split(';').next());
        let body = match boundary.map(|boundary| boundary.trim().trim_matches('"')) {
            Some(boundary) if !boundary.is_empty() => {
                let form = request.body.strip_suffix(b"\r\n").unwrap_or(&request.body);
                replace(form, boundary.as_bytes(), b"BOUNDARY")
            }
            _ => request.body.clone(),
        };
        Self { head: format!("{} {}", request.method, request.url), body, is_whole }
    }

    pub(super) fn of_call(name: &str, argument: &str) -> Self {
        Self { head: name.to_owned(), body: argument.into(), is_whole: true }
    }

    pub(super) fn of(what: &What) -> Self {
        match what {
            What::Http(exchange) => Self::of_request(&exchange.request, exchange.is_sent),
            What::Call(call) => Self::of_call(&call.name, &call.argument),
        }
    }

    pub(super) fn shown(&self) -> String {
        let head = crate::log::head_of(&self.head, MAX_SHOWN_HEAD);
        if head.len() < self.head.len() { format!("{head}...") } else { head.to_owned() }
    }

    /// A script may send back what the tape left out of a reply's header, such as a page's token.
    /// That stands for any value.
    fn with_any_credential(&self) -> Option<Self> {
        let loosen = |bytes: &[u8]| replace(bytes, LEFT_OUT.as_bytes(), b"{{secret:any}}");
        let head = String::from_utf8_lossy(&loosen(self.head.as_bytes())).into_owned();
        Some(Self { head, body: loosen(&self.body), is_whole: true })
            .filter(|loosened| loosened != self)
    }

    fn admits(&self, asked: &Self) -> Option<Captures> {
        let mut captures = fit(self.head.as_bytes(), asked.head.as_bytes(), true)?;
        captures.extend(fit(&self.body, &asked.body, self.is_whole)?);
        Some(captures)
    }
}

fn replace(bytes: &[u8], old: &[u8], new: &[u8]) -> Vec<u8> {
    let (mut replaced, mut done) = (Vec::with_capacity(bytes.len()), 0);
    for at in memmem::find_iter(bytes, old) {
        replaced.extend([&bytes[done..at], new].concat());
        done = at + old.len();
    }
    replaced.extend_from_slice(&bytes[done..]);
    replaced
}

/// Each stretch of plain text, with the name in the mask that follows it. The last has none.
pub(super) fn pieces(text: &[u8]) -> Vec<(&[u8], Option<&str>)> {
    let (mut pieces, mut done) = (Vec::new(), 0);
    for start in memmem::find_iter(text, MASK_START) {
        let rest = &text[start + MASK_START.len()..];
        let length = memmem::find(
            &rest[..rest.len().min(crate::secret::MAX_NAME + MASK_END.len())],
            MASK_END,
        );
        if let Some(name) = length
            .and_then(|length| str::from_utf8(&rest[..length]).ok())
            .filter(|name| is_name(name))
        {
            pieces.push((&text[done..start], Some(name)));
            done = start + MASK_START.len() + name.len() + MASK_END.len();
        }
    }
    pieces.push((&text[done..], None));
    pieces
}

/// Whether `text` is `taped` with some value in the place of each mask. A replay cannot know all
/// that the live run masked: a password, say, that a later step passed to `mask()`. A value ends
/// with its field or its line.
fn fit(taped: &[u8], mut text: &[u8], is_whole: bool) -> Option<Captures> {
    let (mut captures, mut mask) = (Captures::new(), None::<&str>);
    for (plain, next) in pieces(taped) {
        if let Some(name) = mask {
            let length = match next {
                None if is_whole => text.len().checked_sub(plain.len())?,
                _ => memmem::find(text, plain)?,
            };
            let (value, rest) = text.split_at(length);
            if value.iter().any(|byte| b"&\"\n".contains(byte)) {
                return None;
            }
            captures.push((name.to_owned(), value.to_vec()));
            text = rest;
        }
        (text, mask) = (text.strip_prefix(plain)?, next);
    }
    (text.is_empty() || !is_whole).then_some(captures)
}

/// The entries of one step that have not answered yet.
pub(super) struct Unplayed {
    /// The places of equal entries, earliest first.
    groups: HashMap<Key, VecDeque<usize>>,
}

impl Unplayed {
    pub(super) fn new(keys: impl Iterator<Item = Key>) -> Self {
        let mut groups: HashMap<_, VecDeque<_>> = HashMap::new();
        for (place, key) in keys.enumerate() {
            groups.entry(key).or_default().push_back(place);
        }
        Self { groups }
    }

    /// Takes the earliest entry that is equal to what is asked, or else the earliest that admits
    /// it.
    pub(super) fn take(&mut self, asked: &Key) -> Option<(usize, Captures)> {
        if let Some(place) = self.groups.get_mut(asked).and_then(VecDeque::pop_front) {
            return Some((place, Captures::new()));
        }
        let loosened = asked.with_any_credential();
        let admits = |key: &Key| {
            key.admits(asked).or_else(|| loosened.as_ref()?.admits(key).map(|_| Captures::new()))
        };
        let left = self.groups.iter_mut().filter(|(_, places)| !places.is_empty());
        let fitting = left.filter_map(|(key, places)| Some((admits(key)?, places)));
        let (captures, places) = fitting.min_by_key(|(_, places)| places[0])?;
        Some((places.pop_front()?, captures))
    }

    /// In the order of the tape.
    pub(super) fn left(&self) -> Vec<&Key> {
        let mut left: Vec<_> = self
            .groups
            .iter()
            .flat_map(|(key, places)| places.iter().map(move |&at| (at, key)))
            .collect();
        left.sort_by_key(|&(place, _)| place);
        left.into_iter().map(|(_, key)| key).collect()
    }

    /// The entry that is most like what was asked. Of two alike it is one that has not answered,
    /// and the earlier.
    pub(super) fn nearest(&self, asked: &Key) -> Option<&Key> {
        let likeness = |(key, places): &(&Key, &VecDeque<usize>)| {
            let path = |key: &Key| {
                key.head.split_once(' ').map_or(key.head.clone(), |(_, url)| url.to_owned())
            };
            let shared = (
                shared_start(path(key).as_bytes(), path(asked).as_bytes()),
                shared_start(&key.body, &asked.body),
            );
            (
                *key == asked,
                key.head == asked.head,
                shared,
                places.front().map(|&place| std::cmp::Reverse(place)),
            )
        };
        self.groups.iter().max_by_key(likeness).map(|(key, _)| key)
    }
}

fn shared_start(one: &[u8], other: &[u8]) -> usize {
    one.iter().zip(other).take_while(|(a, b)| a == b).count()
}

/// How what was asked differs from the nearest entry. Both must be masked already.
pub(super) fn difference(nearest: &Key, asked: &Key) -> String {
    if nearest.admits(asked).is_some() {
        return "it is made more often than when the tape was recorded".to_owned();
    }
    let (part, taped, now) = match fit(nearest.head.as_bytes(), asked.head.as_bytes(), true) {
        Some(_) => ("the body", nearest.body.as_slice(), asked.body.as_slice()),
        None => ("the address", nearest.head.as_bytes(), asked.head.as_bytes()),
    };
    let at = shared_start(taped, now);
    let excerpt = |bytes: &[u8]| {
        let (start, end) = (at.saturating_sub(CONTEXT), bytes.len().min(at + CONTEXT));
        let dots = |is_cut| if is_cut { "..." } else { "" };
        let text =
            String::from_utf8_lossy(&bytes[start..end]).replace('\r', "\\r").replace('\n', "\\n");
        format!("{}{text}{}", dots(start > 0), dots(end < bytes.len()))
    };
    format!(
        "the nearest entry is {}, and {part} differs\n  taped: {}\n  now:   {}",
        nearest.shown(),
        excerpt(taped),
        excerpt(now)
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn post(url: &str, kind: &str, body: &str) -> Key {
        let headers = vec![("Content-Type".to_owned(), kind.to_owned())];
        Key::of_request(
            &Request { method: "POST".into(), url: url.into(), headers, body: body.into() },
            true,
        )
    }

    #[test]
    fn equal_requests_take_their_entries_in_order_and_no_more() {
        let keys = ["/a", "/b", "/a"].map(|url| post(url, "", ""));
        let mut unplayed = Unplayed::new(keys.clone().into_iter());
        let taken = [0, 0, 0].map(|index| unplayed.take(&keys[index]).map(|(place, _)| place));
        assert_eq!(taken, [Some(0), Some(2), None]);
        assert!(difference(unplayed.nearest(&keys[0]).unwrap(), &keys[0]).contains("more often"));
        assert_eq!(unplayed.left().iter().map(|key| key.shown()).collect::<Vec<_>>(), ["POST /b"]);
    }

    #[test]
    fn a_mask_stands_for_one_value() {
        let taped = post("/a?t={{secret:T}}", "", r#"{"p":"{{secret:masked-1}}","n":1}"#);
        let captures = taped.admits(&post("/a?t=abc", "", r#"{"p":"pw","n":1}"#)).unwrap();
        assert_eq!(
            captures,
            [("T".to_owned(), b"abc".to_vec()), ("masked-1".to_owned(), b"pw".to_vec())]
        );
        assert!(taped.admits(&post("/a?t=abc&more=1", "", r#"{"p":"pw","n":1}"#)).is_none());
        assert!(taped.admits(&post("/a?t=abc", "", r#"{"p":"pw","q":"x","n":1}"#)).is_none());
        assert!(taped.admits(&post("/a?t=abc", "", r#"{"p":"pw","n":2}"#)).is_none());
    }

    #[test]
    fn a_forms_boundary_is_no_difference() {
        let form = |boundary| {
            post(
                "/",
                &format!("multipart/form-data; boundary={boundary}"),
                &format!("--{boundary}\r\nx"),
            )
        };
        assert!(form("one") == form("another"));
    }
}
