//! The client that a context makes of the provider's settings.

use std::{
    any::{TypeId, type_name},
    sync::Arc,
};

use super::{Client, Context, Error, Field, Result};
use crate::handler::{CallContext, ConnectionData};

impl Context {
    /// A context for a test, whose [`client`](Self::client) is the one given.
    pub fn with_client<C: Client>(client: C) -> Context {
        let mut call = CallContext::default();
        call.connection = Arc::new(ConnectionData::new_with(Some(Arc::new(client))));
        let mut context = Context::default();
        (context.call, context.client_type) = (call.into(), Some(TypeId::of::<C>()));
        context
    }

    /// The client of the provider configuration that this call belongs to, made on first use.
    ///
    /// It fails where the engine hasn't given the settings, as in `validate`, and in functions.
    pub async fn client<C: Client>(&self) -> Result<&C> {
        let undeclared = || {
            let remedy = format!("Declare it with Provider::client::<{}>().", type_name::<C>());
            Error::new("The provider has no such client").detail(remedy)
        };
        if self.client_type != Some(TypeId::of::<C>()) {
            return Err(undeclared());
        }
        let connect = || async {
            if self.settings.is_null() {
                let detail = "The engine has not configured the provider for this call, or a \
                    setting is known only after apply.";
                return Err(Error::new("The provider's settings are not known").detail(detail));
            }
            Ok(Arc::new(C::connect(Field::from_value(&self.settings)?).await?) as _)
        };
        self.call.connection.get_or_try_init(connect).await?.downcast_ref().ok_or_else(undeclared)
    }
}
