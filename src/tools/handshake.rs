//! Begins a session in whichever version of the protocol a server speaks.

use rmcp::RoleClient;
use rmcp::model::{ClientCapabilities, ClientConfig, Implementation, ProtocolVersion};
use rmcp::service::{ClientInitializeError, ClientLifecycleMode, ClientServiceExt, RunningService};
use rmcp::transport::streamable_http_client::StreamableHttpError;
use rmcp::transport::{DynamicTransportError, Transport};

use crate::outbound::root_cause;

pub(super) type Service = RunningService<RoleClient, ClientConfig>;

/// The error is the cause in words, with the server's own if it gave any.
///
/// `initialize` is tried first. A server that lacks it says so, whereas one that lacks
/// `server/discover` may say nothing.
pub(super) async fn shake_hands<T: Transport<RoleClient> + 'static>(
    connect: impl Fn() -> T,
) -> Result<Service, String> {
    let client = |version| {
        let identity = Implementation::new("stepwell", env!("CARGO_PKG_VERSION"));
        ClientConfig::new(ClientCapabilities::default(), identity).with_protocol_version(version)
    };
    let older = client(ProtocolVersion::LATEST_WITH_INITIALIZE);
    let refusal = match older.serve_with_lifecycle(connect(), ClientLifecycleMode::Initialize).await
    {
        Ok(service) => return Ok(service),
        Err(
            refusal @ (ClientInitializeError::JsonRpcError(_)
            | ClientInitializeError::TransportError { .. }),
        ) => refusal,
        Err(other) => return Err(cause(&other)),
    };
    let discover =
        ClientLifecycleMode::Discover { preferred_versions: vec![ProtocolVersion::V_2026_07_28] };
    let second = client(ProtocolVersion::V_2026_07_28).serve_with_lifecycle(connect(), discover);
    match tokio::time::timeout(SECOND_TRY, second).await {
        Ok(Ok(service)) => Ok(service),
        Ok(Err(other @ ClientInitializeError::JsonRpcError(_)))
            if cause(&other) != cause(&refusal) =>
        {
            Err(format!("{}; asked for protocol 2026-07-28, {}", cause(&refusal), cause(&other)))
        }
        _ => Err(cause(&refusal)),
    }
}

/// The server has just answered, so it is running.
const SECOND_TRY: std::time::Duration = std::time::Duration::from_secs(5);

fn cause(error: &ClientInitializeError) -> String {
    match error {
        ClientInitializeError::JsonRpcError(refusal) => format!("it refused: {}", refusal.message),
        ClientInitializeError::TransportError { error, .. }
            if !error.error.is::<std::io::Error>() =>
        {
            transport_cause(error)
        }
        ClientInitializeError::TransportError { .. }
        | ClientInitializeError::ConnectionClosed(_) => {
            "it did not complete the handshake".to_owned()
        }
        other => other.to_string(),
    }
}

pub(super) fn transport_cause(
    DynamicTransportError { error, .. }: &DynamicTransportError,
) -> String {
    match error.downcast_ref::<StreamableHttpError<reqwest::Error>>() {
        Some(StreamableHttpError::Client(request)) => root_cause(request),
        _ => root_cause(&**error),
    }
}
