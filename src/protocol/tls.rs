//! Automatic mutual TLS: each side makes a certificate at launch, and trusts only the other's.

use std::{
    io,
    sync::{Arc, LazyLock},
};

use p521::ecdsa::{DerSignature, VerifyingKey, signature::hazmat::PrehashVerifier};
use rcgen::{CertificateParams, CertifiedKey, KeyPair, PKCS_ECDSA_P256_SHA256};
use ring::digest;
use rustls::{
    CertificateError, DigitallySignedStruct, DistinguishedName, Error, ServerConfig,
    SignatureScheme,
    client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
    crypto::{self, CryptoProvider, WebPkiSupportedAlgorithms},
    pki_types::{
        AlgorithmIdentifier, CertificateDer, InvalidSignature, PrivateKeyDer, ServerName,
        SignatureVerificationAlgorithm, UnixTime, alg_id, pem::PemObject,
    },
    server::danger::{ClientCertVerified, ClientCertVerifier},
};
use tokio_rustls::TlsAcceptor;

#[cfg(any(feature = "harness", feature = "__bench"))]
use super::net::Stream;

/// The name that both sides' certificates must carry.
const HOST: &str = "localhost";

/// ring builds with nothing but a C compiler, and starts at once. P-521 is added to it.
#[allow(deprecated, reason = "ring has no post-quantum key exchange, as the manual says")]
pub fn cryptography() -> CryptoProvider {
    static ALGORITHMS: LazyLock<WebPkiSupportedAlgorithms> = LazyLock::new(|| {
        let ring = crypto::ring::default_provider().signature_verification_algorithms;
        let scheme = (SignatureScheme::ECDSA_NISTP521_SHA512, &P521_WITH_EACH_HASH[..1]);
        WebPkiSupportedAlgorithms {
            all: [ring.all, &P521_WITH_EACH_HASH].concat().leak(),
            mapping: [&[scheme], ring.mapping].concat().leak(),
        }
    });
    CryptoProvider {
        signature_verification_algorithms: *ALGORITHMS,
        ..crypto::ring::default_provider()
    }
}

/// A self-signed certificate and its key, good for one launch.
pub struct Credentials(CertifiedKey<KeyPair>);

impl Credentials {
    /// Makes a P-256 key. rcgen's own choice, P-384, would take longer than the rest of a launch.
    pub fn generate() -> io::Result<Credentials> {
        let certify = |signing_key| {
            let cert = CertificateParams::new([HOST.to_owned()])?.self_signed(&signing_key)?;
            Ok(Credentials(CertifiedKey { cert, signing_key }))
        };
        KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256).and_then(certify).map_err(io::Error::other)
    }

    /// The certificate, as a handshake line carries it.
    pub fn der(&self) -> Vec<u8> {
        self.0.cert.der().to_vec()
    }

    /// The certificate, as the environment carries it.
    #[cfg(any(feature = "harness", feature = "__bench"))]
    pub fn pem(&self) -> String {
        self.0.cert.pem()
    }

    fn chain_and_key(&self) -> (Vec<CertificateDer<'static>>, PrivateKeyDer<'static>) {
        let key = PrivateKeyDer::Pkcs8(self.0.signing_key.serialize_der().into());
        (vec![self.0.cert.der().clone()], key)
    }

    /// Accepts only the client whose certificate is `client_pem`.
    pub fn acceptor(&self, client_pem: &str) -> io::Result<TlsAcceptor> {
        let client =
            CertificateDer::from_pem_slice(client_pem.as_bytes()).map_err(io::Error::other)?;
        let (chain, key) = self.chain_and_key();
        let mut config = ServerConfig::builder_with_provider(cryptography().into())
            .with_safe_default_protocol_versions()
            .map_err(io::Error::other)?
            .with_client_cert_verifier(Arc::new(Pinned(client)))
            .with_single_cert(chain, key)
            .map_err(io::Error::other)?;
        config.alpn_protocols = vec![b"h2".to_vec()];
        config.send_tls13_tickets = 0;
        Ok(Arc::new(config).into())
    }

    /// Speaks TLS on `stream`, to the server whose certificate is `server_der` and no other.
    #[cfg(any(feature = "harness", feature = "__bench"))]
    pub async fn connect(
        &self,
        stream: Box<dyn Stream>,
        server_der: &[u8],
    ) -> io::Result<Box<dyn Stream>> {
        let (chain, key) = self.chain_and_key();
        let mut config = rustls::ClientConfig::builder_with_provider(cryptography().into())
            .with_safe_default_protocol_versions()
            .map_err(io::Error::other)?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(Pinned(server_der.to_vec().into())))
            .with_client_auth_cert(chain, key)
            .map_err(io::Error::other)?;
        config.alpn_protocols = vec![b"h2".to_vec()];
        let host = ServerName::try_from(HOST).map_err(io::Error::other)?;
        Ok(Box::new(
            tokio_rustls::TlsConnector::from(Arc::new(config)).connect(host, stream).await?,
        ))
    }
}

/// Trusts one certificate. The stock verifiers refuse the engines', which claim to be a CA.
#[derive(Debug)]
struct Pinned(CertificateDer<'static>);

impl Pinned {
    fn check(&self, presented: &CertificateDer) -> Result<(), Error> {
        (*presented == self.0).then_some(()).ok_or(CertificateError::UnknownIssuer.into())
    }
}

/// Go's plugins and engines sign with P-521, which ring lacks.
#[derive(Debug)]
struct P521(&'static digest::Algorithm, AlgorithmIdentifier);

/// A handshake uses the first, and a certificate any.
static P521_WITH_EACH_HASH: [&dyn SignatureVerificationAlgorithm; 3] = [
    &P521(&digest::SHA512, alg_id::ECDSA_SHA512),
    &P521(&digest::SHA384, alg_id::ECDSA_SHA384),
    &P521(&digest::SHA256, alg_id::ECDSA_SHA256),
];

impl SignatureVerificationAlgorithm for P521 {
    fn verify_signature(
        &self,
        key: &[u8],
        message: &[u8],
        signature: &[u8],
    ) -> Result<(), InvalidSignature> {
        let key = VerifyingKey::from_sec1_bytes(key).or(Err(InvalidSignature))?;
        let signature = DerSignature::from_bytes(signature).or(Err(InvalidSignature))?;
        // As a number, the hash is the same with zeros before it, and a short one is refused.
        let hash = digest::digest(self.0, message);
        let padded = [&[0; 64][hash.as_ref().len()..], hash.as_ref()].concat();
        key.verify_prehash(&padded, &signature).or(Err(InvalidSignature))
    }

    fn public_key_alg_id(&self) -> AlgorithmIdentifier {
        alg_id::ECDSA_P521
    }

    fn signature_alg_id(&self) -> AlgorithmIdentifier {
        self.1
    }
}

/// The three methods that every verifier has alike.
macro_rules! verify_signatures {
    () => {
        fn verify_tls12_signature(
            &self,
            message: &[u8],
            certificate: &CertificateDer,
            signed: &DigitallySignedStruct,
        ) -> Result<HandshakeSignatureValid, Error> {
            rustls::crypto::verify_tls12_signature(
                message,
                certificate,
                signed,
                &cryptography().signature_verification_algorithms,
            )
        }

        fn verify_tls13_signature(
            &self,
            message: &[u8],
            certificate: &CertificateDer,
            signed: &DigitallySignedStruct,
        ) -> Result<HandshakeSignatureValid, Error> {
            rustls::crypto::verify_tls13_signature(
                message,
                certificate,
                signed,
                &cryptography().signature_verification_algorithms,
            )
        }

        fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
            cryptography().signature_verification_algorithms.supported_schemes()
        }
    };
}

#[cfg(feature = "harness")]
pub(crate) use verify_signatures;

impl ClientCertVerifier for Pinned {
    verify_signatures!();

    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        &[]
    }

    fn verify_client_cert(
        &self,
        presented: &CertificateDer,
        _: &[CertificateDer],
        _: UnixTime,
    ) -> Result<ClientCertVerified, Error> {
        self.check(presented).map(|()| ClientCertVerified::assertion())
    }
}

impl ServerCertVerifier for Pinned {
    verify_signatures!();

    fn verify_server_cert(
        &self,
        presented: &CertificateDer,
        _: &[CertificateDer],
        _: &ServerName,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        self.check(presented).map(|()| ServerCertVerified::assertion())
    }
}
