//! A `tls` block, whose keys are computed from the provider's settings.

use super::client::Tls;
use crate::expression::{Expression, ExpressionError, Scope, to_text};

/// The keys of a `tls` block.
#[derive(Clone, Debug, Default)]
#[allow(missing_docs, reason = "each field is named for its key")]
pub struct TlsBlock {
    pub ca_certificate: Option<Expression>,
    pub client_certificate: Option<Expression>,
    pub client_key: Option<Expression>,
    pub insecure: Option<Expression>,
}

impl TlsBlock {
    /// The keys that it has.
    pub fn expressions(&self) -> impl Iterator<Item = &Expression> {
        let TlsBlock { ca_certificate, client_certificate, client_key, insecure } = self;
        [ca_certificate, client_certificate, client_key, insecure].into_iter().flatten()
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
