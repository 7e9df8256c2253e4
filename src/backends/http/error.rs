//! Why a request got no response, and whether it can have had an effect.

use std::{error::Error, fmt, io};

use rustls::{AlertDescription, CertificateError};

use crate::{
    handler::Cause,
    value::{ByteSize, MAX_MESSAGE_BYTES},
};

/// Why a request got no response, or the response no body. None shows the URL, which may be secret.
#[derive(Clone, Debug)]
pub enum SendError {
    /// No connection was made, so nothing was sent. The same request may succeed later.
    Unreachable(String),
    /// TLS failed, so nothing was read at the other end. Trying again won't fix it.
    Tls(rustls::Error),
    /// The connection broke after the request may have been read. This has the system's words.
    Lost(String),
    /// The body is past its limit.
    TooLong,
    /// The body has this `Content-Encoding`, and can't be decoded.
    Compressed(String),
}

impl SendError {
    /// Whether the request is known to have had no effect.
    pub fn cause(&self) -> Cause {
        match self {
            SendError::Unreachable(_) | SendError::Tls(_) => Cause::NotSent,
            SendError::Lost(_) | SendError::TooLong | SendError::Compressed(_) => Cause::NoAnswer,
        }
    }
}

impl From<reqwest::Error> for SendError {
    fn from(error: reqwest::Error) -> SendError {
        let error = error.without_url();
        let tls = causes(&error).find_map(<dyn Error>::downcast_ref::<rustls::Error>);
        match tls {
            // In TLS 1.3 a server judges the client's certificate after the client is connected.
            Some(fault) if error.is_connect() || refuses_our_certificate(fault) => {
                SendError::Tls(fault.clone())
            }
            _ if error.is_connect() || error.is_builder() => SendError::Unreachable(reason(&error)),
            _ => SendError::Lost(reason(&error)),
        }
    }
}

/// One or two sentences, without the last full stop. For TLS the second is the remedy.
impl fmt::Display for SendError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            SendError::Unreachable(reason) | SendError::Lost(reason) => f.write_str(reason),
            SendError::Tls(fault) => write!(f, "{fault}. {}", tls_remedy(fault)),
            SendError::Compressed(coding) => write!(
                f,
                "the response's {coding} can't be decoded; terrashim reads gzip and deflate"
            ),
            SendError::TooLong => {
                write!(f, "the response is past the limit of {}", ByteSize(MAX_MESSAGE_BYTES))
            }
        }
    }
}

impl Error for SendError {}

fn refuses_our_certificate(fault: &rustls::Error) -> bool {
    use AlertDescription::{
        BadCertificate, CertificateExpired, CertificateRequired, CertificateRevoked,
        CertificateUnknown, UnknownCA, UnsupportedCertificate,
    };
    matches!(
        fault,
        rustls::Error::AlertReceived(
            BadCertificate
                | CertificateExpired
                | CertificateRequired
                | CertificateRevoked
                | CertificateUnknown
                | UnknownCA
                | UnsupportedCertificate
        )
    )
}

fn tls_remedy(fault: &rustls::Error) -> &'static str {
    use CertificateError::{
        BadSignature, Expired, ExpiredContext, NotValidForName, NotValidForNameContext,
        NotValidYet, NotValidYetContext, UnknownIssuer,
    };
    match fault {
        rustls::Error::InvalidCertificate(fault) => match fault {
            UnknownIssuer | BadSignature => {
                "The server's certificate is signed by no authority that is trusted here. \
                 Give its authority as ca_certificate in a tls block, or in SSL_CERT_FILE"
            }
            Expired | ExpiredContext { .. } => "The server's certificate has expired. Renew it",
            NotValidYet | NotValidYetContext { .. } => {
                "The server's certificate is not valid yet. Check the clocks"
            }
            NotValidForName | NotValidForNameContext { .. } => {
                "The server's certificate is for another host. Use one of its names in the URL"
            }
            _ => {
                "The server's certificate can't be used. It needs a subjectAltName, \
                 and if it is marked as an authority, it must itself be the ca_certificate"
            }
        },
        _ if refuses_our_certificate(fault) => {
            "The server wants a client certificate that it trusts. \
             Give client_certificate and client_key in a tls block"
        }
        _ => "Check that the server speaks TLS 1.2 or 1.3 on this port",
    }
}

/// `error`, and all that led to it. `io::Error` leaves the error that it wraps out of `source`.
fn causes<'a>(error: &'a (dyn Error + 'static)) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    std::iter::successors(Some(error), |&error| match error.downcast_ref::<io::Error>() {
        Some(io) => io.get_ref().map(|wrapped| wrapped as &(dyn Error + 'static)),
        None => error.source(),
    })
}

/// The innermost cause, since the outer ones only name layers of the client.
fn reason(error: &(dyn Error + 'static)) -> String {
    causes(error).last().map(ToString::to_string).unwrap_or_default()
}
