//! Reaches a Temporal server.

use std::error::Error;
use std::time::Duration;

use stepwell_runner::{Rejection, codes, echo};
use temporalio_client::{Client, ClientOptions, Connection, ConnectionOptions};
use temporalio_common::envconfig::{LoadClientConfigProfileOptions, load_client_config_profile};

const PATIENCE: Duration = Duration::from_secs(10);

/// The namespace, TLS and API key come from Temporal's own variables and config file.
pub async fn connect(address: &str) -> Result<Client, Rejection> {
    let attempt = async {
        let mut profile =
            load_client_config_profile(LoadClientConfigProfileOptions::default(), None)?;
        profile.address = Some(address.to_owned());
        let namespace = profile.namespace.clone().unwrap_or_else(|| "default".to_owned());
        let mut options = ConnectionOptions::try_from(profile)?;
        options.connect_timeout = Some(PATIENCE);
        let connection = tokio::time::timeout(2 * PATIENCE, Connection::connect(options)).await??;
        Ok::<_, Box<dyn Error>>(Client::new(connection, ClientOptions::new(namespace).build())?)
    };
    attempt.await.map_err(|error| {
        let message =
            format!("cannot connect to Temporal at `{}`: {}", echo(address), root_cause(&*error));
        Rejection::new(codes::TEMPORAL_UNREACHABLE, message).field("--temporal").given(address)
    })
}

pub(super) fn root_cause(error: &dyn Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}
