//! What a typed handler can ask and tell while it runs.

use std::{
    any::{TypeId, type_name},
    fmt,
    sync::Arc,
    time::SystemTime,
};

use parking_lot::Mutex;
use time::OffsetDateTime;
use tracing::Level;

use super::{Client, Dynamic, Error, Field, Model, Path, Result, ToDynamic};
use crate::{
    handler::{
        Answer, Call, CallContext, Checkpoint, ConnectionData, HandlerError, Method, Warning,
    },
    schema::Block,
    value::{self, Value},
};

/// A call's link to the engine: checkpoints, warnings, private data, identity and cancellation.
///
/// The default one stands alone, for a test that calls a handler directly.
///
/// ```
/// let ctx = terrashim::Context::default();
/// assert_eq!(ctx.private::<String>()?, None);
/// ctx.set_private("etag-1");
/// assert_eq!(ctx.private::<String>()?.as_deref(), Some("etag-1"));
/// # Ok::<(), terrashim::Error>(())
/// ```
#[derive(Default)]
pub struct Context {
    call: Arc<CallContext>,
    method: Option<Method>,
    client_type: Option<TypeId>,
    settings: Value,
    meta: Value,
    block: Option<Arc<Block>>,
    /// The object that the call is about.
    subject: Value,
    notes: Mutex<Notes>,
}

#[derive(Default)]
struct Notes {
    private: Value,
    has_new_private: bool,
    renew_at: Option<OffsetDateTime>,
    warnings: Vec<Warning>,
}

impl Context {
    pub(super) fn new(call: &Call, block: Arc<Block>, client_type: Option<TypeId>) -> Context {
        let params = &call.params;
        let objects = [&params.identity, &params.prior, &params.planned];
        let subject = objects.into_iter().flatten().find(|object| !object.is_null());
        let private = params.private.clone().unwrap_or_default();
        Context {
            call: call.context.clone(),
            method: Some(call.method),
            client_type,
            settings: params.provider.clone(),
            meta: params.provider_meta.clone().unwrap_or_default(),
            block: Some(block),
            subject: subject.cloned().unwrap_or_default(),
            notes: Mutex::new(Notes { private, ..Notes::default() }),
        }
    }

    pub(super) fn block(&self) -> Option<&Block> {
        self.block.as_deref()
    }

    /// A context for a test, whose [`client`](Self::client) is the one given.
    pub fn with_client<C: Client>(client: C) -> Context {
        let mut call = CallContext::default();
        call.connection = Arc::new(ConnectionData::new_with(Some(Arc::new(client))));
        Context { call: call.into(), client_type: Some(TypeId::of::<C>()), ..Context::default() }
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

    /// Records what exists now, so that it stays in state if the call then fails or panics.
    ///
    /// In `update` and `delete`, pass only what has been done: a [`Partial`](crate::Partial) can
    /// name just those attributes. It is an error in a call that changes no resource.
    pub fn checkpoint(&self, state: &impl Model) -> Result<()> {
        match self.method {
            None | Some(Method::Create | Method::Update | Method::Delete) => {
                self.call.report(Checkpoint { state: Some(state.to_value()), private: None });
                Ok(())
            }
            Some(other) => Err(Error::new(format!("There is no checkpoint in {}", other.name()))
                .detail("Only create, update and delete have one; return the state instead.")),
        }
    }

    /// Ends when the user interrupts the run, or the call's timeout passes.
    pub fn cancelled(&self) -> impl Future<Output = ()> + Send + use<> {
        self.call.cancelled.clone().cancelled_owned()
    }

    /// Whether the call has been asked to stop.
    pub fn is_cancelled(&self) -> bool {
        self.call.cancelled.is_cancelled()
    }

    /// Shows the user a warning. If the call fails, it goes to the log instead.
    pub fn warn(&self, message: impl Into<String>, detail: impl Into<String>) {
        self.warn_at(Path(value::Path::default()), message, detail);
    }

    /// Shows the user a warning that points at an attribute.
    pub fn warn_at(
        &self,
        path: impl Into<Path>,
        message: impl Into<String>,
        detail: impl Into<String>,
    ) {
        let warning =
            Warning { message: message.into(), detail: detail.into(), path: path.into().0 };
        self.notes.lock().warnings.push(warning);
    }

    /// Writes a line that `TF_LOG=info` shows, with the call's sensitive values masked.
    pub fn log(&self, message: impl fmt::Display) {
        self.call.log(Level::INFO, &message.to_string());
    }

    /// Tells the user how an action is getting on. Other calls log it.
    pub async fn progress(&self, message: impl AsRef<str>) {
        self.call.progress(message.as_ref()).await;
    }

    /// What was last given to [`set_private`](Self::set_private) for this object.
    pub fn private<T: Field>(&self) -> Result<Option<T>> {
        Field::from_value(&self.notes.lock().private)
    }

    /// Keeps `data` with the object, out of users' sight but unencrypted in state. Null erases it.
    ///
    /// Like all text that goes to the engine, its strings are put in Unicode NFC.
    pub fn set_private(&self, data: impl ToDynamic) {
        let private = data.to_value().without_unknowns();
        self.call.report(Checkpoint { state: None, private: Some(private.clone()) });
        let mut notes = self.notes.lock();
        (notes.private, notes.has_new_private) = (private, true);
    }

    /// The attributes marked `identity` of the object that the call is about.
    pub fn identity(&self) -> Dynamic {
        let attributes = self.block().into_iter().flat_map(Block::attributes);
        let parts = attributes.filter(|attribute| attribute.identity).map(|attribute| {
            (attribute.name.clone(), self.subject.get(&attribute.name).cloned().unwrap_or_default())
        });
        Dynamic(Value::object(parts))
    }

    /// The module's `provider_meta` block, if it has one.
    pub fn provider_meta<M: Model>(&self) -> Result<Option<M>> {
        Field::from_value(&self.meta)
    }

    /// In `open` and `renew`: asks for a [`renew`](crate::Ephemeral::renew) at that time.
    pub fn renew_at(&self, time: SystemTime) {
        let since_epoch = time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        // A time past the calendar's end means never.
        let nanoseconds = i128::try_from(since_epoch.as_nanos()).unwrap_or(i128::MAX);
        self.notes.lock().renew_at = OffsetDateTime::from_unix_timestamp_nanos(nanoseconds).ok();
    }

    /// Joins the handler's result with what it said along the way.
    pub(super) fn finish(&self, result: Result<Answer>) -> Result<Answer, HandlerError> {
        let Notes { private, has_new_private, renew_at, warnings } =
            std::mem::take(&mut *self.notes.lock());
        match result {
            Ok(answer) => Ok(Answer {
                private: has_new_private.then_some(private),
                renew_at,
                warnings,
                ..answer
            }),
            Err(error) => {
                for Warning { message, detail, .. } in warnings {
                    self.call.log(Level::WARN, &format!("{message}: {detail}"));
                }
                Err(error.into_failure())
            }
        }
    }
}

impl fmt::Debug for Context {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Context").finish_non_exhaustive()
    }
}
