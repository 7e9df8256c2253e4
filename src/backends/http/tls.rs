//! A `tls` block, whose keys are computed from the provider's settings.

use super::Tls;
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
