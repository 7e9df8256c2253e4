//! Whom a client trusts, and what it presents. It takes what the engines' own client takes.

use std::sync::{Arc, LazyLock};

use p521::ecdsa::{DerSignature, SigningKey as P521Key, signature::Signer as _};
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, Error, SignatureAlgorithm,
    SignatureScheme,
    client::{
        danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
        verify_server_cert_signed_by_trust_anchor, verify_server_name,
    },
    crypto::CryptoProvider,
    pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime, pem::PemObject},
    server::ParsedCertificate,
    sign::{CertifiedKey, Signer, SigningKey, SingleCertAndKey},
};
use rustls_platform_verifier::Verifier;

use crate::{
    expression::{Expression, ExpressionError, Scope, to_text},
    handler::{Cause, HandlerError},
    protocol::tls::{cryptography, verify_signatures},
    value::strip_bom,
};

const NO_AUTHORITY: &str =
    "ca_certificate holds no certificate. Give the PEM text, not a file's name.";
const NO_IDENTITY: &str = "client_certificate and client_key are not a certificate and a key. \
                           Give their PEM text, with no passphrase.";

static CRYPTOGRAPHY: LazyLock<Arc<CryptoProvider>> = LazyLock::new(|| cryptography().into());

/// The keys of a `tls` block.
#[derive(Clone, Debug, Default)]
#[allow(missing_docs, reason = "each field is named for its key")]
pub struct TlsBlock {
    pub ca_certificate: Option<Expression>,
    pub client_certificate: Option<Expression>,
    pub client_key: Option<Expression>,
    pub insecure: Option<Expression>,
}

/// Blocks are equal if they are written alike, wherever they stand.
impl PartialEq for TlsBlock {
    fn eq(&self, other: &TlsBlock) -> bool {
        let written = |block| TlsBlock::keys(block).map(|key| key.map(Expression::source));
        written(self) == written(other)
    }
}

impl TlsBlock {
    fn keys(&self) -> [Option<&Expression>; 4] {
        let TlsBlock { ca_certificate, client_certificate, client_key, insecure } = self;
        [ca_certificate, client_certificate, client_key, insecure].map(Option::as_ref)
    }

    /// The keys that it has.
    pub fn expressions(&self) -> impl Iterator<Item = &Expression> {
        self.keys().into_iter().flatten()
    }

    /// Its values, where `scope` has `provider`.
    pub fn evaluate(&self, scope: &Scope) -> Result<Tls, ExpressionError> {
        let pem = |key: &Option<Expression>| -> Result<Option<String>, ExpressionError> {
            let evaluated = key.as_ref().map(|key| key.evaluate(scope)).transpose()?;
            Ok(evaluated.and_then(|evaluated| to_text(&evaluated.value)).map(String::from))
        };
        let insecure = self.insecure.as_ref().map(|key| key.holds(scope)).transpose()?;
        Ok(Tls {
            ca_certificate: pem(&self.ca_certificate)?,
            client_certificate: pem(&self.client_certificate)?,
            client_key: pem(&self.client_key)?,
            insecure: insecure.flatten() == Some(true),
        })
    }
}

/// The values of a `tls` block. Certificates and keys are PEM text.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Tls {
    /// Authorities that are trusted beside the system's.
    pub ca_certificate: Option<String>,
    /// What this side presents.
    pub client_certificate: Option<String>,
    /// The key of `client_certificate`.
    pub client_key: Option<String>,
    /// Whether the server's certificate goes unchecked.
    pub insecure: bool,
}

impl Tls {
    /// The system's certificates take time and memory to load, and a container may have none. So
    /// they are left out unless TLS `is_used`.
    pub(super) fn config(&self, is_used: bool) -> Result<ClientConfig, HandlerError> {
        let given = match pem(&self.ca_certificate) {
            Some(text) => certificates(text).ok_or_else(|| unusable(NO_AUTHORITY))?,
            None => Vec::new(),
        };
        let trust = match self.insecure {
            true => Trust::Anyone,
            false if is_used => {
                let verifier = Verifier::new_with_extra_roots(given.clone(), CRYPTOGRAPHY.clone());
                Trust::Authorities { verifier: verifier.map_err(refused)?, given }
            }
            false => Trust::Nobody,
        };
        let builder = ClientConfig::builder_with_provider(CRYPTOGRAPHY.clone())
            .with_safe_default_protocol_versions()
            .map_err(refused)?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(trust));
        match (pem(&self.client_certificate), pem(&self.client_key)) {
            (None, None) => Ok(builder.with_no_client_auth()),
            (Some(certificate), Some(key)) => {
                let identity = identity(certificate, key).ok_or_else(|| unusable(NO_IDENTITY))?;
                Ok(builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(identity))))
            }
            _ => Err(unusable(
                "client_certificate and client_key go together. Give both, or neither.",
            )),
        }
    }
}

fn unusable(detail: &str) -> HandlerError {
    HandlerError::new(Cause::NotSent, "HTTPS can't be set up", detail)
}

fn refused(reason: Error) -> HandlerError {
    unusable(&format!(
        "{reason}. Check the tls block, if there is one. If the system has no CA certificates, \
         install them, or name a file in SSL_CERT_FILE."
    ))
}

/// PEM text as `file()` reads it, less what an editor put around it. Empty text is none.
fn pem(key: &Option<String>) -> Option<&[u8]> {
    let text = strip_bom(key.as_ref()?).trim();
    (!text.is_empty()).then_some(text.as_bytes())
}

fn certificates(pem: &[u8]) -> Option<Vec<CertificateDer<'static>>> {
    let all: Vec<_> = CertificateDer::pem_slice_iter(pem).collect::<Result<_, _>>().ok()?;
    (!all.is_empty()).then_some(all)
}

fn identity(certificate: &[u8], key: &[u8]) -> Option<CertifiedKey> {
    let key = PrivateKeyDer::from_pem_slice(key).ok()?;
    let signer: Arc<dyn SigningKey> = match p521::SecretKey::from_der(key.secret_der()) {
        Ok(secret) => Arc::new(P521Signer(secret.into())),
        Err(_) => CRYPTOGRAPHY.key_provider.load_private_key(key).ok()?,
    };
    let identity = CertifiedKey::new(certificates(certificate)?, signer);
    // rustls can't parse a version 1 certificate, which is for the server to judge.
    let mismatch = Err(rustls::InconsistentKeys::KeyMismatch.into());
    (identity.keys_match() != mismatch).then_some(identity)
}

/// A client's key on a curve that ring lacks.
#[derive(Clone, Debug)]
struct P521Signer(P521Key);

impl SigningKey for P521Signer {
    fn choose_scheme(&self, offered: &[SignatureScheme]) -> Option<Box<dyn Signer>> {
        offered.contains(&self.scheme()).then(|| Box::new(self.clone()) as _)
    }

    fn algorithm(&self) -> SignatureAlgorithm {
        SignatureAlgorithm::ECDSA
    }
}

impl Signer for P521Signer {
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>, Error> {
        let signature: DerSignature =
            self.0.try_sign(message).map_err(|error| Error::General(error.to_string()))?;
        Ok(signature.as_bytes().to_vec())
    }

    fn scheme(&self) -> SignatureScheme {
        SignatureScheme::ECDSA_NISTP521_SHA512
    }
}

#[derive(Debug)]
enum Trust {
    Nobody,
    Anyone,
    Authorities { verifier: Verifier, given: Vec<CertificateDer<'static>> },
}

impl ServerCertVerifier for Trust {
    verify_signatures!();

    fn verify_server_cert(
        &self,
        presented: &CertificateDer,
        intermediates: &[CertificateDer],
        name: &ServerName,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        match self {
            Trust::Nobody => Err(CertificateError::UnknownIssuer.into()),
            Trust::Anyone => Ok(ServerCertVerified::assertion()),
            Trust::Authorities { given, .. }
                if given.iter().any(|own| own[..] == presented[..]) =>
            {
                verify_alone(presented, name, now).map(|()| ServerCertVerified::assertion())
            }
            Trust::Authorities { verifier, .. } => {
                verifier.verify_server_cert(presented, intermediates, name, ocsp, now)
            }
        }
    }
}

/// Checks the dates and the name of a certificate that is itself trusted.
fn verify_alone(presented: &CertificateDer, name: &ServerName, now: UnixTime) -> Result<(), Error> {
    let (parsed, roots) = (ParsedCertificate::try_from(presented)?, rustls::RootCertStore::empty());
    // The dates are checked first. Then comes the claim to be an authority, which has no variant.
    match verify_server_cert_signed_by_trust_anchor(&parsed, &roots, &[], now, &[]) {
        Err(Error::InvalidCertificate(
            CertificateError::UnknownIssuer | CertificateError::Other(_),
        )) => verify_server_name(&parsed, name),
        other => other,
    }
}
