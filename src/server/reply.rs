//! How each kind of reply says that its call failed.

use prost::Message;

use super::unclaimed::Change;
use crate::{
    pipeline::FunctionError,
    protocol::{
        encoded::EncodedSchema,
        wire,
        wire::{diagnostic::Severity, *},
    },
    schema::Diagnostic,
};

/// A call's reply, or the error to put in an empty one.
pub(super) type Answered<T> = Result<T, Diagnostic>;

/// A reply that can say what went wrong. A gRPC error would make the engine lose the object.
pub(super) trait Reply: Send + 'static {
    fn failed(diagnostic: Diagnostic) -> Self;

    fn has_errors(&self) -> bool;
}

fn has_errors(diagnostics: &[wire::Diagnostic]) -> bool {
    diagnostics.iter().any(|diagnostic| diagnostic.severity() == Severity::Error)
}

macro_rules! replies_with {
    ($field:ident: $($reply:ty),* $(,)?) => {$(
        impl Reply for $reply {
            #[allow(clippy::needless_update, reason = "some replies have no other field")]
            fn failed(diagnostic: Diagnostic) -> Self {
                Self { $field: vec![diagnostic.into()], ..Self::default() }
            }

            fn has_errors(&self) -> bool {
                has_errors(&self.$field)
            }
        }
    )*};
}

replies_with!(diagnostic: list_resource::Event);
replies_with! {
    diagnostics:
    apply_resource_change::Response,
    close_ephemeral_resource::Response,
    configure_provider::Response,
    configure_state_store::Response,
    delete_state::Response,
    generate_resource_config::Response,
    get_functions::Response,
    get_metadata::Response,
    get_provider_schema::Response,
    get_resource_identity_schemas::Response,
    get_states::Response,
    import_resource_state::Response,
    invoke_action::event::Completed,
    lock_state::Response,
    move_resource_state::Response,
    open_ephemeral_resource::Response,
    plan_action::Response,
    plan_resource_change::Response,
    read_data_source::Response,
    read_resource::Response,
    read_state_bytes::ResponseChunk,
    renew_ephemeral_resource::Response,
    unlock_state::Response,
    upgrade_resource_identity::Response,
    upgrade_resource_state::Response,
    validate_action_config::Response,
    validate_data_resource_config::Response,
    validate_ephemeral_resource_config::Response,
    validate_list_resource_config::Response,
    validate_provider_config::Response,
    validate_resource_config::Response,
    validate_state_store_config::Response,
    write_state_bytes::Response,
}

impl Reply for call_function::Response {
    fn failed(diagnostic: Diagnostic) -> Self {
        FunctionError::new(None, diagnostic).into()
    }

    fn has_errors(&self) -> bool {
        self.error.is_some()
    }
}

impl From<FunctionError> for call_function::Response {
    fn from(FunctionError { text, argument }: FunctionError) -> Self {
        let function_argument = argument.map(|index| index as i64);
        Self { result: None, error: Some(wire::FunctionError { text, function_argument }) }
    }
}

impl Reply for stop_provider::Response {
    fn failed(diagnostic: Diagnostic) -> Self {
        Self { error: diagnostic.to_string() }
    }

    fn has_errors(&self) -> bool {
        !self.error.is_empty()
    }
}

impl Reply for EncodedSchema {
    fn failed(diagnostic: Diagnostic) -> Self {
        EncodedSchema(get_provider_schema::Response::failed(diagnostic).encode_to_vec().into())
    }

    fn has_errors(&self) -> bool {
        false
    }
}

/// The reply to an apply, with what the user must hear if the engine doesn't store it.
pub(super) struct Applied {
    pub response: apply_resource_change::Response,
    pub change: Option<Change>,
}

impl Reply for Applied {
    fn failed(diagnostic: Diagnostic) -> Self {
        Applied { response: Reply::failed(diagnostic), change: None }
    }

    fn has_errors(&self) -> bool {
        self.response.has_errors()
    }
}
