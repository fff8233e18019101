//! TLS: a script's options, whom a connection trusts, and the handshake.

use std::io::{self, Read};
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use stepwell_runner::{Access, Job, resolve_path};
use tokio::sync::OnceCell;
use tokio_rustls::TlsConnector;
use tokio_rustls::rustls::client::Resumption;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use tokio_rustls::rustls::{
    self, ClientConfig, ClientConnection, ProtocolVersion, crypto, version,
};
use url::Host;

use super::connect::Transport;
use super::faults;
use super::route::{literal_address, parse_host};
use super::verify::Verifier;
use crate::sandbox::calls::{Fault, Held, OpResult, Step, wire_object};
use crate::trust::{EXTRA_CERTIFICATES, Roots};

/// The most that a script's certificates and key may take, and the same for its
/// `NODE_EXTRA_CA_CERTS`.
const MAX_PEM: usize = 1 << 20;
const MAX_PROTOCOLS: usize = 16;
const HTTP_1_1: &str = "http/1.1";

/// A script's TLS options. The default trusts the usual roots, and speaks HTTP.
#[derive(Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Trust {
    /// PEM certificates that replace the usual roots.
    ca: Option<ByteBuf>,
    /// The client's certificates and its key, as PEM.
    identity: Option<ByteBuf>,
    /// `rejectUnauthorized: false`.
    unverified: bool,
    /// The guest checks the server's name by itself.
    any_name: bool,
    /// The name to ask for and to verify, in place of the host's.
    pub(super) servername: Option<String>,
    /// The protocols to offer.
    alpn: Option<Vec<String>>,
    /// 2 or 3, for that version of TLS 1 alone.
    only_version: Option<u8>,
}
wire_object!(partial Trust { ca, identity, unverified, any_name, servername, alpn, only_version });

/// What a handshake agreed on.
#[derive(Clone, Serialize)]
pub(super) struct Secured {
    protocol: &'static str,
    /// By its standard name.
    cipher: String,
    alpn: Option<String>,
    chain: Vec<ByteBuf>,
    /// The code of the failure that `unverified` passed over.
    distrust: Option<&'static str>,
}
wire_object!(Secured { protocol, cipher, alpn, chain, distrust });

/// Whether a handshake also trusts what the step's own `NODE_EXTRA_CA_CERTS` names.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Authorities {
    OperatorsAlone,
    StepsToo,
}

#[derive(Default)]
struct StepsRoots(OnceCell<Option<(Arc<Roots>, Held)>>);

impl Trust {
    /// Whether the script had no say in who counts as the server.
    pub(super) fn is_systems(&self) -> bool {
        self.ca.is_none() && !self.unverified && !self.any_name
    }

    /// Roughly what the host holds for it.
    pub(super) fn size(&self) -> usize {
        self.ca.iter().chain(&self.identity).map(|pem| pem.len()).sum()
    }

    pub(super) fn check(&self) -> OpResult<()> {
        if self.size() > MAX_PEM {
            return Err(Fault::unsupported(format_args!(
                "More than {} MiB of `ca`, `cert` and `key`",
                MAX_PEM >> 20
            )));
        }
        let names = self.alpn.as_deref().unwrap_or_default();
        if names.len() > MAX_PROTOCOLS || names.iter().any(|name| !(1..=255).contains(&name.len()))
        {
            return Err(faults::misuse("ALPNProtocols"));
        }
        Ok(())
    }

    /// Makes them the options of a connection on which the host speaks HTTP/1.1.
    pub(super) fn for_http(&mut self) -> OpResult<()> {
        self.check()?;
        match self.alpn.take() {
            Some(names) if names.iter().any(|name| name != HTTP_1_1) => {
                Err(Fault::unsupported("A request's ALPNProtocols"))
            }
            _ => Ok(()),
        }
    }

    pub(super) async fn handshake(
        &self,
        step: &Step,
        host: &Host,
        authorities: Authorities,
        transport: Transport,
    ) -> OpResult<(Transport, Secured)> {
        let host = self.servername.as_deref().and_then(parse_host).unwrap_or_else(|| host.clone());
        let name = match literal_address(&host) {
            Some(address) => ServerName::from(address),
            None => ServerName::try_from(host.to_string())
                .map_err(|_| faults::misuse("the server's name"))?,
        };
        let is_extended = authorities == Authorities::StepsToo && self.ca.is_none();
        let extra = if is_extended { steps_roots(step).await? } else { None };
        let trust = self.clone();
        let (config, verifier) = step.off_thread(move || trust.configure(extra)).await??;
        match TlsConnector::from(config).connect(name, transport).await {
            Ok(stream) => {
                let secured = Secured::of(stream.get_ref().1, &verifier);
                Ok((Box::new(stream), secured))
            }
            Err(error) => Err(match verifier.distrust.get().filter(|_| !self.unverified) {
                Some((code, message)) if code.ends_with("ALTNAME_INVALID") => {
                    Fault::error(*code, message).with("host", host.to_string())
                }
                Some((code, message)) => Fault::error(*code, message),
                None => handshake_fault(&error),
            }),
        }
    }

    fn configure(self, extra: Option<Arc<Roots>>) -> OpResult<(Arc<ClientConfig>, Arc<Verifier>)> {
        let provider = crypto::aws_lc_rs::default_provider();
        let first = self.ca.map_or_else(Roots::usual, |pem| Arc::new(Roots::from_pem(&pem)));
        let verifier = Arc::new(Verifier {
            roots: [first].into_iter().chain(extra).collect(),
            checks_name: !self.any_name,
            is_lenient: self.unverified,
            algorithms: provider.signature_verification_algorithms,
            distrust: OnceLock::new(),
        });
        let versions = match self.only_version {
            Some(2) => vec![&version::TLS12],
            Some(_) => vec![&version::TLS13],
            None => rustls::DEFAULT_VERSIONS.to_vec(),
        };
        let builder = ClientConfig::builder_with_provider(Arc::new(provider))
            .with_protocol_versions(&versions)
            .expect("the default provider supports both versions")
            .dangerous()
            .with_custom_certificate_verifier(verifier.clone());
        let mut config = match self.identity {
            Some(pem) => {
                let key = PrivateKeyDer::from_pem_slice(&pem)
                    .map_err(|_| faults::misuse("the client's key"))?;
                builder
                    .with_client_auth_cert(
                        CertificateDer::pem_slice_iter(&pem).flatten().collect(),
                        key,
                    )
                    .map_err(identity_fault)?
            }
            None => builder.with_no_client_auth(),
        };
        // A session ticket would carry one step's identity into the next.
        config.resumption = Resumption::disabled();
        config.alpn_protocols = self
            .alpn
            .unwrap_or_else(|| vec![HTTP_1_1.to_owned()])
            .into_iter()
            .map(Vec::from)
            .collect();
        Ok((Arc::new(config), verifier))
    }
}

impl Secured {
    fn of(session: &ClientConnection, verifier: &Verifier) -> Self {
        let cipher = session
            .negotiated_cipher_suite()
            .and_then(|suite| suite.suite().as_str())
            .unwrap_or_default();
        Self {
            protocol: if session.protocol_version() == Some(ProtocolVersion::TLSv1_2) {
                "TLSv1.2"
            } else {
                "TLSv1.3"
            },
            cipher: cipher.replace("TLS13_", "TLS_"),
            alpn: session.alpn_protocol().map(|name| String::from_utf8_lossy(name).into_owned()),
            chain: session
                .peer_certificates()
                .unwrap_or_default()
                .iter()
                .map(|der| der.to_vec().into())
                .collect(),
            distrust: verifier.distrust.get().map(|(code, _)| *code),
        }
    }
}

async fn steps_roots(step: &Step) -> OpResult<Option<Arc<Roots>>> {
    let Some((_, path)) = step.job.env.iter().find(|(name, _)| name == EXTRA_CERTIFICATES) else {
        return Ok(None);
    };
    let load = || async {
        let (job, path) = (step.job.clone(), path.clone());
        let Some((roots, size)) = step.off_thread(move || read_roots(&job, &path)).await?? else {
            return Ok(None);
        };
        OpResult::Ok(Some((Arc::new(roots), step.hold(2 * size)?)))
    };
    let state = step.state::<StepsRoots>();
    Ok(state.0.get_or_try_init(load).await?.as_ref().map(|(roots, _)| roots.clone()))
}

/// The file may lie wherever the script could read or import from, or anywhere if the policy would
/// let Node read it. As on Node, one that cannot be read adds nothing.
fn read_roots(job: &Job, given: &str) -> OpResult<Option<(Roots, usize)>> {
    if given.is_empty()
        || std::env::var_os(EXTRA_CERTIFICATES).is_some_and(|operators| operators == given)
    {
        return Ok(None);
    }
    let (asked, confinement) = (job.project.join(given), &job.confinement);
    let path = resolve_path(&asked).unwrap_or_else(|_| asked.clone());
    let mut reach =
        confinement.read.iter().chain(&confinement.write).chain(&confinement.import_roots);
    let is_protected = confinement.protected.covers(&path);
    if is_protected || !(confinement.sees_machine || reach.any(|folder| path.starts_with(folder))) {
        let grant = (!is_protected).then_some(Access::Read(asked));
        return Err(Fault::denied(
            grant,
            format!("Reading {given}, which {EXTRA_CERTIFICATES} names, is denied"),
        ));
    }
    let mut pem = Vec::new();
    if !path.is_file()
        || std::fs::File::open(&path)
            .and_then(|file| file.take(MAX_PEM as u64 + 1).read_to_end(&mut pem))
            .is_err()
    {
        return Ok(None);
    }
    if pem.len() > MAX_PEM {
        return Err(Fault::unsupported(format_args!(
            "More than {} MiB in {EXTRA_CERTIFICATES}",
            MAX_PEM >> 20
        )));
    }
    Ok(Some((Roots::from_pem(&pem), pem.len())))
}

fn identity_fault(error: rustls::Error) -> Fault {
    match error {
        rustls::Error::InconsistentKeys(_) => {
            Fault::error("ERR_OSSL_X509_KEY_VALUES_MISMATCH", "key values mismatch")
        }
        other => Fault::unsupported(format_args!("This client certificate ({other})")),
    }
}

fn handshake_fault(error: &io::Error) -> Fault {
    const CLOSED: &str =
        "Client network socket disconnected before secure TLS connection was established";
    match faults::from_tls(error) {
        Some(fault) => fault,
        None if error.raw_os_error().is_some() => faults::from_io(error),
        None => Fault::error("ECONNRESET", CLOSED),
    }
}
