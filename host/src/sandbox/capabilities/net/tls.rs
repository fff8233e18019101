//! TLS: whom a connection trusts, and Node's codes for a failed handshake.

use std::io;
use std::sync::{Arc, OnceLock};

use serde::Deserialize;
use serde_bytes::ByteBuf;
use tokio_rustls::TlsConnector;
use tokio_rustls::rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use tokio_rustls::rustls::client::{Resumption, verify_server_cert_signed_by_trust_anchor, verify_server_name};
use tokio_rustls::rustls::crypto::{self, WebPkiSupportedAlgorithms};
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use tokio_rustls::rustls::server::ParsedCertificate;
use tokio_rustls::rustls::{
    self, CertificateError, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme,
};
use url::Host;

use super::connect::Transport;
use super::faults;
use super::route::{literal_address, parse_host};
use crate::sandbox::calls::{Fault, OpResult, wire_object};

/// A script's TLS options. The default trusts the system's roots.
#[derive(Clone, Default, PartialEq, Deserialize)]
pub(super) struct Trust {
    /// PEM certificates that replace the system's roots.
    pub(super) ca: Option<ByteBuf>,
    /// `rejectUnauthorized: false`.
    pub(super) unverified: bool,
    /// The name to ask for and to verify, in place of the host's.
    pub(super) servername: Option<String>,
}
wire_object!(Trust { ca, unverified, servername });

impl Trust {
    /// Whether the script had no say in who counts as the server.
    pub(super) fn is_systems(&self) -> bool {
        self.ca.is_none() && !self.unverified
    }

    async fn config(&self) -> OpResult<Arc<ClientConfig>> {
        static SYSTEM: OnceLock<Arc<ClientConfig>> = OnceLock::new();
        if let Some(config) = SYSTEM.get().filter(|_| self.is_systems()) {
            return Ok(config.clone());
        }
        let trust = self.clone();
        let build = move || match trust.ca {
            _ if trust.unverified => configure(None),
            Some(pem) => configure(Some(CertificateDer::pem_slice_iter(&pem).flatten().collect())),
            None => SYSTEM.get_or_init(|| configure(Some(system_roots()))).clone(),
        };
        tokio::task::spawn_blocking(build).await.map_err(|_| Fault::Stopped)
    }

    pub(super) async fn handshake(&self, host: &Host, transport: Transport) -> OpResult<Transport> {
        let host = self.servername.as_deref().and_then(parse_host).unwrap_or_else(|| host.clone());
        let name = match literal_address(&host) {
            Some(address) => ServerName::from(address),
            None => ServerName::try_from(host.to_string()).map_err(|_| faults::misuse("the server's name"))?,
        };
        match TlsConnector::from(self.config().await?).connect(name, transport).await {
            Ok(stream) => Ok(Box::new(stream)),
            Err(error) => Err(handshake_fault(&error, &host)),
        }
    }
}

/// `NODE_EXTRA_CA_CERTS` counts too, so that both backends trust an operator's own authority.
fn system_roots() -> Vec<CertificateDer<'static>> {
    let mut roots = rustls_native_certs::load_native_certs().certs;
    let extra = std::env::var_os("NODE_EXTRA_CA_CERTS").and_then(|path| CertificateDer::pem_file_iter(path).ok());
    roots.extend(extra.into_iter().flatten().map_while(Result::ok));
    roots
}

fn configure(trusted: Option<Vec<CertificateDer<'static>>>) -> Arc<ClientConfig> {
    let provider = crypto::aws_lc_rs::default_provider();
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(trusted.iter().flatten().cloned());
    let verifier = Verifier { trusted, roots, algorithms: provider.signature_verification_algorithms };
    let mut config = ClientConfig::builder_with_provider(Arc::new(provider))
        .with_safe_default_protocol_versions()
        .expect("the default provider supports the default versions")
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier))
        .with_no_client_auth();
    // A session ticket would carry one step's identity into the next.
    config.resumption = Resumption::disabled();
    config.alpn_protocols = vec![b"http/1.1".to_vec()];
    Arc::new(config)
}

/// rustls's own checks, with OpenSSL's one leniency: a trusted self-signed certificate may itself be the server's.
#[derive(Debug)]
struct Verifier {
    /// `None` accepts any certificate.
    trusted: Option<Vec<CertificateDer<'static>>>,
    roots: RootCertStore,
    algorithms: WebPkiSupportedAlgorithms,
}

/// rustls has no variant for this error of webpki's, which comes only after the dates have been checked.
fn is_self_signed(error: &CertificateError) -> bool {
    matches!(error, CertificateError::Other(other) if other.to_string().contains("CaUsedAsEndEntity"))
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if let Some(trusted) = &self.trusted {
            let parsed = ParsedCertificate::try_from(leaf)?;
            match verify_server_cert_signed_by_trust_anchor(
                &parsed,
                &self.roots,
                intermediates,
                now,
                self.algorithms.all,
            ) {
                Err(rustls::Error::InvalidCertificate(error))
                    if is_self_signed(&error) && trusted.iter().any(|root| root.as_ref() == leaf.as_ref()) => {}
                chain => chain?,
            }
            verify_server_name(&parsed, name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

fn handshake_fault(error: &io::Error, host: &Host) -> Fault {
    use CertificateError::*;
    let Some(error) = error.get_ref().and_then(|inner| inner.downcast_ref::<rustls::Error>()) else {
        const CLOSED: &str = "Client network socket disconnected before secure TLS connection was established";
        return if error.raw_os_error().is_some() {
            faults::from_io(error)
        } else {
            Fault::error("ECONNRESET", CLOSED)
        };
    };
    match error {
        rustls::Error::InvalidCertificate(problem) => match problem {
            _ if is_self_signed(problem) => Fault::error("DEPTH_ZERO_SELF_SIGNED_CERT", "self-signed certificate"),
            UnknownIssuer => Fault::error("UNABLE_TO_VERIFY_LEAF_SIGNATURE", "unable to verify the first certificate"),
            Expired | ExpiredContext { .. } => Fault::error("CERT_HAS_EXPIRED", "certificate has expired"),
            NotValidYet | NotValidYetContext { .. } => {
                Fault::error("CERT_NOT_YET_VALID", "certificate is not yet valid")
            }
            NotValidForName | NotValidForNameContext { .. } => {
                let message = format!("Hostname/IP does not match certificate's altnames: {problem}");
                Fault::error("ERR_TLS_CERT_ALTNAME_INVALID", message).with("host", host.to_string())
            }
            BadSignature => Fault::error("CERT_SIGNATURE_FAILURE", "certificate signature failure"),
            _ => Fault::error("CERT_REJECTED", format!("certificate rejected: {problem}")),
        },
        rustls::Error::InvalidMessage(_) => Fault::error("ERR_SSL_WRONG_VERSION_NUMBER", "wrong version number"),
        _ => Fault::error("EPROTO", format!("TLS handshake failed: {error}")),
    }
}
