//! JSON as Temporal carries it.

use serde::Serialize;
use temporalio_common::data_converters::{
    PayloadConversionError, SerializationContext, TemporalDeserializable, TemporalSerializable,
};
use temporalio_common::protos::temporal::api::common::v1::Payload;

/// A `json/plain` payload, left as text: the SDK's own reader stops at 128 levels, and a document
/// may have 512.
#[derive(Clone, Debug, Default)]
pub struct JsonPayload(pub String);

impl JsonPayload {
    pub fn of(value: &impl Serialize) -> Self {
        Self(serde_json::to_string(value).unwrap_or_default())
    }
}

impl TemporalSerializable for JsonPayload {
    fn to_payload(&self, _: &SerializationContext<'_>) -> Result<Payload, PayloadConversionError> {
        let metadata = [("encoding".to_owned(), b"json/plain".to_vec())].into();
        Ok(Payload { metadata, data: self.0.clone().into_bytes(), ..Payload::default() })
    }
}

/// Any payload is taken, so that one which is not JSON gets a rejection of ours.
impl TemporalDeserializable for JsonPayload {
    fn from_payload(
        _: &SerializationContext<'_>,
        payload: Payload,
    ) -> Result<Self, PayloadConversionError> {
        Ok(Self(String::from_utf8_lossy(&payload.data).into_owned()))
    }
}
