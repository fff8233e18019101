//! One message, between its text and rmcp's types.

use rmcp::model::{ErrorCode, ErrorData, GetExtensions, JsonRpcMessage, RequestId};
use rmcp::service::{RxJsonRpcMessage, ServiceRole, TxJsonRpcMessage};
use serde_json::{Value, json};
use stepwell_runner::{Json, Object};

pub const MAX_MESSAGE_BYTES: usize = 16 << 20;

/// A tool call's `arguments`, which travel in the request's extensions.
#[derive(Clone)]
pub struct Arguments(pub Json);

/// What stands for a result's `structuredContent` inside rmcp: its JSON text. It is put in an
/// object, since rmcp gives an older client nothing else.
pub fn as_structured(content: &Json) -> Value {
    json!({ "text": content.as_json() })
}

/// The other half of [`as_structured`].
pub fn from_structured(stand_in: &Value) -> Option<Json> {
    Json::parse(stand_in["text"].as_str()?).ok()
}

pub fn encode<R: ServiceRole>(message: &TxJsonRpcMessage<R>) -> Json {
    let mut json = Json::of(message);
    if let JsonRpcMessage::Request(call) = message
        && let Some(Arguments(arguments)) = call.request.extensions().get()
    {
        json = replace(&json, "params", "arguments", arguments.clone());
    } else if let Some(content) =
        json["result"]["structuredContent"]["text"].as_str().and_then(|text| Json::parse(text).ok())
    {
        json = replace(&json, "result", "structuredContent", content);
    }
    json
}

/// A message that could not be read.
pub struct Unreadable {
    pub id: Option<RequestId>,
    pub is_request: bool,
    /// Whether it has a method and no id, so that nobody waits for an answer.
    pub is_notification: bool,
    pub error: ErrorData,
}

pub fn decode<R: ServiceRole>(text: &str) -> Result<RxJsonRpcMessage<R>, Box<Unreadable>> {
    let mut json = Json::parse(text)
        .map_err(|fault| Unreadable::new(text, ErrorCode::PARSE_ERROR, fault.message))?;
    let arguments =
        Some(json["params"]["arguments"].clone()).filter(|_| json["method"] == "tools/call");
    if arguments.is_some() {
        json = replace(&json, "params", "arguments", Json::empty_map());
    }
    if let Some(content) = json["result"].get("structuredContent") {
        json = replace(&json, "result", "structuredContent", as_structured(content).into());
    }
    let mut message: RxJsonRpcMessage<R> = json.read().map_err(|error| {
        Unreadable::new(
            text,
            ErrorCode::INVALID_REQUEST,
            format!("not a message of the protocol: {error}"),
        )
    })?;
    if let (JsonRpcMessage::Request(call), Some(arguments)) = (&mut message, arguments) {
        call.request.extensions_mut().insert(Arguments(arguments));
    }
    Ok(message)
}

impl Unreadable {
    /// `text` may be only the start of a message.
    pub fn new(text: &str, code: ErrorCode, problem: String) -> Box<Self> {
        let mut envelope = Envelope::default();
        // Whatever was found before the fault is kept.
        _ = serde::Deserializer::deserialize_map(
            &mut serde_json::Deserializer::from_str(text),
            &mut envelope,
        );
        Box::new(Self {
            id: envelope.id,
            is_request: envelope.has_method,
            is_notification: envelope.has_method
                && !envelope.has_id
                && code != ErrorCode::PARSE_ERROR,
            error: ErrorData::new(code, problem, None),
        })
    }
}

#[derive(Default)]
struct Envelope {
    id: Option<RequestId>,
    has_id: bool,
    has_method: bool,
}

impl<'de> serde::de::Visitor<'de> for &mut Envelope {
    type Value = ();

    fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("a message")
    }

    fn visit_map<A: serde::de::MapAccess<'de>>(self, mut keys: A) -> Result<(), A::Error> {
        while let Some(key) = keys.next_key::<String>()? {
            self.has_method |= key == "method" || key == "params";
            if key == "id" {
                self.has_id = true;
                self.id = keys.next_value()?;
            } else {
                keys.next_value::<serde::de::IgnoredAny>()?;
            }
        }
        Ok(())
    }
}

fn replace(message: &Json, outer: &str, inner: &str, value: Json) -> Json {
    let (mut message, mut part): (Object, Object) =
        (message.entries().collect(), message[outer].entries().collect());
    part.insert(inner.to_owned(), value);
    message.insert(outer.to_owned(), part.into());
    message.into()
}
