//! The cluster's certificate: what the gateway shows to clients, and what it expects the coordinator to show.

use std::{
    path::Path,
    sync::{Arc, Mutex},
    time::Duration,
};

use anyhow::Context;
use tokio_rustls::{
    TlsAcceptor,
    rustls::{
        self, ClientConfig, DigitallySignedStruct, ServerConfig, SignatureScheme,
        client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
        crypto::aws_lc_rs::default_provider,
        pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime, pem::PemObject},
        server::{ClientHello, ResolvesServerCert},
        sign::CertifiedKey,
    },
};

use super::lock;

const RELOAD: Duration = Duration::from_secs(5);

#[derive(Debug)]
pub struct Certificates {
    /// The one before the last renewal, if there was one, and then the current one.
    versions: Mutex<Vec<Arc<CertifiedKey>>>,
    /// The system's authorities, and the Secret's ca.crt.
    authorities: rustls_platform_verifier::Verifier,
}

fn read_chain(path: &Path) -> anyhow::Result<Vec<CertificateDer<'static>>> {
    Ok(CertificateDer::pem_file_iter(path)?.collect::<Result<_, _>>()?)
}

fn read(folder: &Path) -> anyhow::Result<Arc<CertifiedKey>> {
    let (chain, key) = (read_chain(&folder.join("tls.crt"))?, PrivateKeyDer::from_pem_file(folder.join("tls.key"))?);
    Ok(Arc::new(CertifiedKey::from_der(chain, key, &default_provider())?))
}

impl Certificates {
    /// Reads the folder, and again whenever the Secret may have been renewed.
    pub fn follow(folder: &Path) -> anyhow::Result<Arc<Self>> {
        let first = read(folder).with_context(|| format!("cannot use tls.crt and tls.key in {}", folder.display()))?;
        let own = read_chain(&folder.join("ca.crt")).unwrap_or_default();
        let authorities = rustls_platform_verifier::Verifier::new_with_extra_roots(own, default_provider().into())?;
        let certificates = Arc::new(Self { versions: Mutex::new(vec![first]), authorities });
        let (followed, folder) = (certificates.clone(), folder.to_owned());
        tokio::spawn(async move {
            loop {
                tokio::time::sleep(RELOAD).await;
                let current = followed.current();
                match read(&folder) {
                    Ok(renewed) if renewed.cert != current.cert => *lock(&followed.versions) = vec![current, renewed],
                    Ok(_) => {}
                    Err(error) => tracing::warn!(%error, "cannot read the certificate, and keeps the last one"),
                }
            }
        });
        Ok(certificates)
    }

    fn current(&self) -> Arc<CertifiedKey> {
        lock(&self.versions).last().expect("there is always one").clone()
    }

    /// A name that the certificate is valid for.
    pub fn name(&self) -> Option<ServerName<'static>> {
        let current = self.current();
        let own = webpki::EndEntityCert::try_from(&current.cert[0]).ok()?;
        ServerName::try_from(own.valid_dns_names().next()?.replace('*', "any")).ok()
    }

    pub fn acceptor(self: Arc<Self>) -> TlsAcceptor {
        let builder =
            ServerConfig::builder_with_provider(default_provider().into()).with_safe_default_protocol_versions();
        Arc::new(builder.expect("the provider has them").with_no_client_auth().with_cert_resolver(self)).into()
    }

    /// With no certificates, it trusts no server.
    pub fn client_config(certificates: Option<Arc<Self>>) -> ClientConfig {
        let builder =
            ClientConfig::builder_with_provider(default_provider().into()).with_safe_default_protocol_versions();
        let builder = builder.expect("the provider has them");
        let builder = match certificates {
            Some(own) => builder.dangerous().with_custom_certificate_verifier(own),
            None => builder.with_root_certificates(rustls::RootCertStore::empty()),
        };
        builder.with_no_client_auth()
    }
}

impl ResolvesServerCert for Certificates {
    fn resolve(&self, _: ClientHello) -> Option<Arc<CertifiedKey>> {
        Some(self.current())
    }
}

impl ServerCertVerifier for Certificates {
    /// The certificate does not name the pod's address, so it must be ours. A coordinator may get a renewal before
    /// or after we do, and then it must be valid for a name that ours has.
    fn verify_server_cert(
        &self,
        shown: &CertificateDer,
        intermediates: &[CertificateDer],
        _: &ServerName,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if lock(&self.versions).iter().any(|version| version.cert[0] == *shown) {
            return Ok(ServerCertVerified::assertion());
        }
        let name = self.name().ok_or(rustls::CertificateError::NotValidForName)?;
        self.authorities.verify_server_cert(shown, intermediates, &name, ocsp, now)
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        shown: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.authorities.verify_tls12_signature(message, shown, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        shown: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.authorities.verify_tls13_signature(message, shown, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.authorities.supported_verify_schemes()
    }
}
