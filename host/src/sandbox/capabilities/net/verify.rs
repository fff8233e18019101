//! Judging a server's certificate, with Node's codes for what is wrong with one.

use std::sync::{Arc, OnceLock};

use tokio_rustls::rustls::client::danger::{
    HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier,
};
use tokio_rustls::rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use tokio_rustls::rustls::crypto::{self, WebPkiSupportedAlgorithms};
use tokio_rustls::rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use tokio_rustls::rustls::server::ParsedCertificate;
use tokio_rustls::rustls::{self, CertificateError, DigitallySignedStruct, SignatureScheme};

use crate::trust::Roots;

/// For one handshake: rustls's own checks, with OpenSSL's one leniency, that a trusted self-signed
/// certificate may itself be the server's.
#[derive(Debug)]
pub(super) struct Verifier {
    pub(super) roots: Vec<Arc<Roots>>,
    pub(super) checks_name: bool,
    /// Whether the handshake goes on in spite of `distrust`.
    pub(super) is_lenient: bool,
    pub(super) algorithms: WebPkiSupportedAlgorithms,
    /// What was wrong: Node's code, and its message.
    pub(super) distrust: OnceLock<(&'static str, String)>,
}

/// rustls has no variant for this error of webpki's, which comes only after the dates have been
/// checked.
fn is_an_authority(error: &CertificateError) -> bool {
    matches!(error, CertificateError::Other(other) if other.to_string().contains("CaUsedAsEndEntity"))
}

fn is_self_signed(certificate: &CertificateDer<'_>) -> bool {
    webpki::EndEntityCert::try_from(certificate)
        .is_ok_and(|parsed| parsed.issuer() == parsed.subject())
}

fn describe(
    problem: &CertificateError,
    leaf: &CertificateDer<'_>,
    rest: &[CertificateDer<'_>],
) -> (&'static str, String) {
    use CertificateError::*;
    let (code, message) = match problem {
        _ if matches!(problem, UnknownIssuer) || is_an_authority(problem) => match rest.last() {
            _ if is_self_signed(leaf) => ("DEPTH_ZERO_SELF_SIGNED_CERT", "self-signed certificate"),
            None => ("UNABLE_TO_VERIFY_LEAF_SIGNATURE", "unable to verify the first certificate"),
            Some(top) if is_self_signed(top) => {
                ("SELF_SIGNED_CERT_IN_CHAIN", "self-signed certificate in certificate chain")
            }
            Some(_) => {
                ("UNABLE_TO_GET_ISSUER_CERT_LOCALLY", "unable to get local issuer certificate")
            }
        },
        Expired | ExpiredContext { .. } => ("CERT_HAS_EXPIRED", "certificate has expired"),
        NotValidYet | NotValidYetContext { .. } => {
            ("CERT_NOT_YET_VALID", "certificate is not yet valid")
        }
        NotValidForName | NotValidForNameContext { .. } => {
            return (
                "ERR_TLS_CERT_ALTNAME_INVALID",
                format!("Hostname/IP does not match certificate's altnames: {problem}"),
            );
        }
        BadSignature => ("CERT_SIGNATURE_FAILURE", "certificate signature failure"),
        _ => return ("CERT_REJECTED", format!("certificate rejected: {problem}")),
    };
    (code, message.to_owned())
}

impl Verifier {
    fn judge(
        &self,
        leaf: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        now: UnixTime,
    ) -> Result<(), rustls::Error> {
        let parsed = ParsedCertificate::try_from(leaf)?;
        let mut chain = Err(CertificateError::UnknownIssuer.into());
        for roots in &self.roots {
            let is_trusted_itself =
                || roots.certificates.iter().any(|root| root.as_ref() == leaf.as_ref());
            match verify_server_cert_signed_by_trust_anchor(
                &parsed,
                &roots.store,
                intermediates,
                now,
                self.algorithms.all,
            ) {
                Err(rustls::Error::InvalidCertificate(CertificateError::UnknownIssuer)) => {}
                Err(rustls::Error::InvalidCertificate(error))
                    if is_an_authority(&error) && is_trusted_itself() =>
                {
                    chain = Ok(())
                }
                result => chain = chain.or(result),
            }
        }
        chain?;
        if self.checks_name { verify_server_name(&parsed, name) } else { Ok(()) }
    }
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
        if let Err(error) = self.judge(leaf, intermediates, name, now) {
            self.distrust.get_or_init(|| match &error {
                rustls::Error::InvalidCertificate(problem) => {
                    describe(problem, leaf, intermediates)
                }
                other => ("CERT_REJECTED", format!("certificate rejected: {other}")),
            });
            if !self.is_lenient {
                return Err(error);
            }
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
