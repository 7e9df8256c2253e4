//! The trait of a managed resource.

use super::{
    Context, CreateRequest, DeleteRequest, Dynamic, ImportRequest, Model, MoveRequest, Partial,
    Plan, PlanRequest, ReadRequest, Result, Schema, UpdateRequest, UpgradeRequest, ValidateRequest,
    hooks::absent,
};

/// A managed resource. Write its methods as `async fn`; the [crate's page](crate) has an example.
///
/// Only `create`, `read` and `delete` are required. Calls run concurrently on a multi-threaded
/// tokio runtime, and a panic in one becomes a diagnostic.
pub trait Resource: Send + Sync + 'static {
    /// The struct that is its schema, or [`Dynamic`] with a [`schema`](Self::schema) method.
    type Model: Model;

    /// Its schema, asked for once. The default is the model's.
    fn schema(&self) -> Schema {
        Self::Model::schema()
    }

    /// Makes the object, and returns it with its computed values.
    ///
    /// If a step can fail after the object exists, call [`Context::checkpoint`] first.
    fn create(
        &self,
        ctx: &Context,
        req: CreateRequest<Self::Model>,
    ) -> impl Future<Output = Result<Self::Model>> + Send;

    /// Returns the object as it is now. `None` means that it is gone; an error keeps the state.
    fn read(
        &self,
        ctx: &Context,
        req: ReadRequest<Self::Model>,
    ) -> impl Future<Output = Result<Option<Self::Model>>> + Send;

    /// Removes the object.
    fn delete(
        &self,
        ctx: &Context,
        req: DeleteRequest<Self::Model>,
    ) -> impl Future<Output = Result<()>> + Send;

    /// Changes the object in place. Without it, such a change is an error that names the attributes.
    fn update(
        &self,
        ctx: &Context,
        req: UpdateRequest<Self::Model>,
    ) -> impl Future<Output = Result<Self::Model>> + Send {
        let _ = (ctx, req);
        absent()
    }

    /// Checks what the schema's validators can't.
    ///
    /// A `?` on a value that isn't known yet ends it without an error: it runs again during apply.
    fn validate(
        &self,
        ctx: &Context,
        req: ValidateRequest<Self::Model>,
    ) -> impl Future<Output = Result<()>> + Send {
        let _ = (ctx, req);
        absent()
    }

    /// Adjusts the plan of a create or an update. The same request must give the same plan.
    fn plan(
        &self,
        ctx: &Context,
        req: PlanRequest<Self::Model>,
    ) -> impl Future<Output = Result<Plan<Self::Model>>> + Send {
        let _ = (ctx, req);
        absent()
    }

    /// Returns enough of the object for `read` to find it.
    ///
    /// Without it, the id goes into the attribute `id`, and an identity into its attributes.
    fn import(
        &self,
        ctx: &Context,
        req: ImportRequest<Self::Model>,
    ) -> impl Future<Output = Result<Partial<Self::Model>>> + Send {
        let _ = (ctx, req);
        absent()
    }

    /// Makes stored state one version newer. It is called once for each step to the schema's version.
    fn upgrade(
        &self,
        ctx: &Context,
        req: UpgradeRequest,
    ) -> impl Future<Output = Result<Dynamic>> + Send {
        let _ = (ctx, req);
        absent()
    }

    /// Makes a stored identity one version newer.
    fn upgrade_identity(
        &self,
        ctx: &Context,
        req: UpgradeRequest,
    ) -> impl Future<Output = Result<Dynamic>> + Send {
        let _ = (ctx, req);
        absent()
    }

    /// Takes over the state of another resource type, for a `moved` block.
    fn move_from(
        &self,
        ctx: &Context,
        req: MoveRequest,
    ) -> impl Future<Output = Result<Partial<Self::Model>>> + Send {
        let _ = (ctx, req);
        absent()
    }
}
