//! The certificate authorities that Stepwell trusts, for the sandbox and for its own requests.

use std::sync::{Arc, LazyLock};

use tokio_rustls::rustls::pki_types::CertificateDer;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::{ClientConfig, RootCertStore, crypto};

/// The variable that names a file of further authorities, as it does for Node.
pub(crate) const EXTRA_CERTIFICATES: &str = "NODE_EXTRA_CA_CERTS";

#[derive(Debug)]
pub(crate) struct Roots {
    pub(crate) certificates: Vec<CertificateDer<'static>>,
    pub(crate) store: Arc<RootCertStore>,
}

impl Roots {
    /// The certificates in a PEM text. What does not parse is passed over, as Node does.
    pub(crate) fn from_pem(pem: &[u8]) -> Self {
        Self::of(CertificateDer::pem_slice_iter(pem).flatten().collect())
    }

    /// Mozilla's, which are built in as Node's are, since a slim image has none; the system's, or
    /// those that `SSL_CERT_FILE` and `SSL_CERT_DIR` name; and those of `NODE_EXTRA_CA_CERTS`. The
    /// first call reads files.
    pub(crate) fn usual() -> Arc<Self> {
        static USUAL: LazyLock<Arc<Roots>> = LazyLock::new(|| {
            let mut certificates = webpki_root_certs::TLS_SERVER_ROOT_CERTS.to_vec();
            certificates.extend(rustls_native_certs::load_native_certs().certs);
            let extra =
                std::env::var_os(EXTRA_CERTIFICATES).and_then(|path| std::fs::read(path).ok());
            certificates
                .extend(CertificateDer::pem_slice_iter(&extra.unwrap_or_default()).flatten());
            certificates.sort_unstable_by(|one, other| one.as_ref().cmp(other.as_ref()));
            certificates.dedup();
            Arc::new(Roots::of(certificates))
        });
        USUAL.clone()
    }

    fn of(certificates: Vec<CertificateDer<'static>>) -> Self {
        let mut store = RootCertStore::empty();
        store.add_parsable_certificates(certificates.iter().cloned());
        Self { certificates, store: Arc::new(store) }
    }
}

/// TLS settings that trust what the sandbox trusts, for an HTTP client of the host's own. They need
/// no store of certificates on the machine.
pub fn tls_client_config() -> ClientConfig {
    ClientConfig::builder_with_provider(Arc::new(crypto::aws_lc_rs::default_provider()))
        .with_safe_default_protocol_versions()
        .expect("the default provider supports the default versions")
        .with_root_certificates(Roots::usual().store.clone())
        .with_no_client_auth()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mozillas_roots_are_trusted_whatever_the_machine_has() {
        let roots = Roots::usual();
        assert!(
            webpki_root_certs::TLS_SERVER_ROOT_CERTS
                .iter()
                .all(|root| roots.certificates.contains(root))
        );
        assert!(roots.store.len() > 100);
    }
}
