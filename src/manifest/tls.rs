//! The `tls` block, of an `api` or of a handler with a `url`.

use super::{
    reader::{Grammar, Reader},
    syntax::{Expr, Node},
};
use crate::{backends::http::TlsBlock, expression::Variables};

const KEYS: [&str; 4] = ["ca_certificate", "client_certificate", "client_key", "insecure"];
const TLS: Grammar = Grammar { is_named: false, keys: &[&KEYS], blocks: &[] };

impl Reader {
    /// The `tls` block inside `node`, whose expressions read the provider's settings.
    pub fn tls(&mut self, node: &Node) -> TlsBlock {
        let Some(block) = self.only(node, "tls") else { return TlsBlock::default() };
        self.open(block, &TLS);
        let [ca_certificate, client_certificate, client_key, insecure] =
            KEYS.map(|key| self.get(block, key, Expr::expression));
        let tls = TlsBlock { ca_certificate, client_certificate, client_key, insecure };
        for expression in tls.expressions() {
            let expression = expression.clone();
            self.later(move |schema| {
                Ok(expression.check(&Variables::new().block("provider", &schema.settings.block))?)
            });
        }
        tls
    }
}
