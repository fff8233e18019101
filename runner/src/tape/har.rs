//! A tape's file: HAR 1.2, with what that format lacks under `_stepwell` keys.

use std::collections::HashMap;
use std::io::Read;
use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::model::{
    self, Answer, Call, Chance, Coding, Ending, Exchange, FINAL_STATUSES, Fields, Tape, TapedStep,
    Turn, What, header,
};
use crate::{Rejection, codes, echo};

/// The version of what lies under the `_stepwell` keys.
const VERSION: u64 = 1;
/// Above what a full tape comes to as JSON.
const MAX_FILE_BYTES: u64 = 256 << 20;

#[derive(Serialize, Deserialize)]
struct File<Log> {
    log: Log,
}

#[derive(Deserialize)]
struct Log {
    entries: Vec<Entry>,
    #[serde(rename = "_stepwell")]
    own: Own,
}

/// Only as much as tells whether the rest can be read.
#[derive(Deserialize)]
struct Label {
    #[serde(rename = "_stepwell")]
    own: Option<Versioned>,
}

#[derive(Deserialize)]
struct Versioned {
    version: u64,
}

#[derive(Deserialize)]
struct Own {
    steps: Vec<StepRecord>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct StepRecord {
    flow: String,
    step: String,
    duration_ms: u64,
    calls: Vec<(Turn, Call)>,
    chance: Chance,
    gap: Option<String>,
}

#[derive(Deserialize)]
struct Entry {
    request: Request,
    response: Response,
    #[serde(rename = "_stepwell")]
    own: OwnEntry,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct OwnEntry {
    flow: String,
    step: String,
    turn: Turn,
    /// The URL with its masks, if they make it no valid one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    url: Option<String>,
    is_sent: bool,
    ending: Ending,
    coding: Coding,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Request {
    method: String,
    url: String,
    headers: Vec<Pair>,
    post_data: Option<Content>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Response {
    /// 0 if no reply came.
    status: u16,
    status_text: String,
    headers: Vec<Pair>,
    content: Content,
}

#[derive(Deserialize)]
struct Pair {
    name: String,
    value: String,
}

#[derive(Deserialize)]
struct Content {
    #[serde(default)]
    text: String,
    #[serde(alias = "_encoding")]
    encoding: Option<String>,
}

pub(super) fn write(tape: &Tape) -> String {
    let (mut entries, mut steps) = (Vec::new(), Vec::new());
    for step in &tape.steps {
        let mut calls = Vec::new();
        for model::Entry { turn, what } in &step.entries {
            match what {
                What::Http(exchange) => {
                    entries.push((exchange.started, entry(step, *turn, exchange)))
                }
                What::Call(call) => calls.push((*turn, call.clone())),
            }
        }
        let (flow, chance, gap) = (step.flow.clone(), step.chance.clone(), step.gap.clone());
        steps.push(StepRecord {
            flow,
            step: step.id.clone(),
            duration_ms: step.duration_ms,
            calls,
            chance,
            gap,
        });
    }
    entries.sort_by_key(|(started, _)| *started);
    let mut log = json!({
        "version": "1.2",
        "creator": { "name": "stepwell", "version": env!("CARGO_PKG_VERSION") },
        "entries": [],
        "_stepwell": { "version": VERSION, "steps": steps },
    });
    log["entries"] = entries.into_iter().map(|(_, entry)| entry).collect();
    serde_json::to_string_pretty(&File { log }).expect("a JSON value can be written") + "\n"
}

fn entry(step: &TapedStep, turn: Turn, exchange: &Exchange) -> Value {
    let (request, Answer { reply, ending }) = (&exchange.request, &exchange.answer);
    let url = valid_url(&request.url);
    let query = request.url.split_once('?').map_or("", |(_, query)| query);
    let query: Fields = url::form_urlencoded::parse(query.as_bytes()).into_owned().collect();
    let mut asked = json!({
        "method": request.method,
        "url": url,
        "httpVersion": "HTTP/1.1",
        "cookies": [],
        "headers": pairs(&request.headers),
        "queryString": pairs(&query),
        "headersSize": -1,
        "bodySize": request.body.len(),
    });
    if !request.body.is_empty() {
        // HAR gives only a reply's body an encoding.
        asked["postData"] = content(&request.headers, &request.body, "_encoding");
    }
    let no_reply = model::Reply::default();
    let reply = reply.as_ref().unwrap_or(&no_reply);
    let mut body = content(&reply.headers, &reply.body, "encoding");
    body["size"] = reply.body.len().into();
    let own = OwnEntry {
        flow: step.flow.clone(),
        step: step.id.clone(),
        turn,
        url: (url != request.url).then(|| request.url.clone()),
        is_sent: exchange.is_sent,
        ending: ending.clone(),
        coding: exchange.coding,
    };
    json!({
        "startedDateTime": format!("{:.3}", exchange.started),
        "time": turn.wait_ms + exchange.receive_ms,
        "request": asked,
        "response": {
            "status": reply.status,
            "statusText": reply.reason,
            "httpVersion": "HTTP/1.1",
            "cookies": [],
            "headers": pairs(&reply.headers),
            "content": body,
            "redirectURL": header(&reply.headers, "location").unwrap_or_default(),
            "headersSize": -1,
            "bodySize": -1,
        },
        "cache": {},
        "timings": { "send": 0, "wait": turn.wait_ms, "receive": exchange.receive_ms },
        "_stepwell": own,
    })
}

/// A mask has braces, and may stand for the scheme and the host.
fn valid_url(masked: &str) -> String {
    let escaped = masked.replace('{', "%7B").replace('}', "%7D");
    if url::Url::parse(&escaped).is_ok() {
        escaped
    } else {
        format!("http://masked.invalid/{escaped}")
    }
}

fn pairs(fields: &Fields) -> Value {
    fields.iter().map(|(name, value)| json!({ "name": name, "value": value })).collect()
}

fn content(headers: &Fields, body: &[u8], encoding_key: &str) -> Value {
    let kind = header(headers, "content-type").unwrap_or_default();
    let is_text = |text: &&str| !text.bytes().any(|byte| byte < b' ' && !b"\t\n\r".contains(&byte));
    match str::from_utf8(body).ok().filter(is_text) {
        Some(text) => json!({ "mimeType": kind, "text": text }),
        None => json!({ "mimeType": kind, "text": STANDARD.encode(body), encoding_key: "base64" }),
    }
}

impl Tape {
    /// Reads the file that [`super::Recording::to_har`] gave the text of.
    pub fn from_file(path: &Path) -> Result<Self, Rejection> {
        let invalid = |problem: String| {
            Rejection::new(
                codes::TAPE_INVALID,
                format!("the tape `{}` {problem}", echo(&path.to_string_lossy())),
            )
            .file(path)
        };
        let mut bytes = Vec::new();
        let read = std::fs::File::open(path)
            .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes));
        read.map_err(|error| invalid(format!("cannot be read: {error}")))?;
        if bytes.len() as u64 > MAX_FILE_BYTES {
            return Err(
                invalid(format!("is over {} MiB", MAX_FILE_BYTES >> 20)).max(MAX_FILE_BYTES)
            );
        }
        let text = str::from_utf8(&bytes)
            .map_err(|_| invalid("is not UTF-8".into()).recovery("Save the file as UTF-8."))?;
        let text = text.trim_start_matches('\u{feff}');
        let damaged = |error: serde_json::Error| {
            let place = |number: usize| u32::try_from(number).unwrap_or(u32::MAX);
            invalid(format!("is damaged: {}", echo(&error.to_string())))
                .line(place(error.line()))
                .column(place(error.column()))
        };
        match serde_json::from_str::<File<Label>>(text).map_err(damaged)?.log.own {
            None => return Err(invalid("is a HAR file that Stepwell did not record".into())),
            Some(Versioned { version: VERSION }) => {}
            Some(Versioned { version }) => {
                let age = if version > VERSION { "a newer" } else { "an unknown" };
                let problem = format!(
                    "is of {age} version, {version}; this Stepwell reads version {VERSION}"
                );
                return Err(
                    invalid(problem).recovery("Upgrade Stepwell, or record the tape again.")
                );
            }
        }
        let log = serde_json::from_str::<File<Log>>(text).map_err(damaged)?.log;
        assemble(log).map_err(|problem| invalid(format!("is damaged: {problem}")))
    }
}

fn assemble(log: Log) -> Result<Tape, String> {
    let (mut steps, mut places) = (Vec::new(), HashMap::new());
    for StepRecord { flow, step: id, duration_ms, calls, chance, gap } in log.own.steps {
        let entries = calls
            .into_iter()
            .map(|(turn, call)| model::Entry { turn, what: What::Call(call) })
            .collect();
        places.insert((flow.clone(), id.clone()), steps.len());
        steps.push(TapedStep { flow, id, entries, chance, duration_ms, gap });
    }
    for (index, Entry { request, response, own }) in log.entries.into_iter().enumerate() {
        let fault = |problem: &str| format!("entry {index} {problem}");
        let place = places
            .get(&(own.flow, own.step))
            .ok_or_else(|| fault("names a step that the tape does not list"))?;
        let body = |content: Option<Content>| match content {
            Some(Content { text, encoding: Some(_) }) => {
                STANDARD.decode(text).map_err(|_| fault("has a body that is not base64"))
            }
            content => Ok(content.map(|content| content.text.into_bytes()).unwrap_or_default()),
        };
        let fields = |pairs: Vec<Pair>| -> Fields {
            pairs.into_iter().map(|pair| (pair.name, pair.value)).collect()
        };
        let reply = match response.status {
            0 if own.ending != Ending::Complete => None,
            status if FINAL_STATUSES.contains(&status) => {
                let (reason, headers) = (response.status_text, fields(response.headers));
                Some(model::Reply { status, reason, headers, body: body(Some(response.content))? })
            }
            _ => return Err(fault("has no status that a reply can have")),
        };
        let (url, headers) = (own.url.unwrap_or(request.url), fields(request.headers));
        let exchange = Exchange {
            started: jiff::Timestamp::UNIX_EPOCH,
            receive_ms: 0.0,
            request: model::Request {
                method: request.method,
                url,
                headers,
                body: body(request.post_data)?,
            },
            is_sent: own.is_sent,
            answer: Answer { reply, ending: own.ending },
            coding: own.coding,
        };
        steps[*place]
            .entries
            .push(model::Entry { turn: own.turn, what: What::Http(Box::new(exchange)) });
    }
    for step in &mut steps {
        step.entries.sort_by_key(|entry| entry.turn.began);
    }
    Ok(Tape { steps, is_masked: true })
}
