//! Turns a call into a typed request, and its result into an answer, for each kind.

use std::marker::PhantomData;

use futures_util::future::BoxFuture;

use super::{
    Action, Client, Context, CreateRequest, DataRequest, DataSource, DeleteRequest, Dynamic,
    Ephemeral, Error, Field, Function, ImportRequest, InvokeRequest, ListRequest, ListResource,
    Model, MoveRequest, OpenRequest, Partial, PlanRequest, ReadRequest, Resource, Result, Schema,
    ToDynamic, UpdateRequest, UpgradeRequest, ValidateRequest, hooks::declared,
};
use crate::{
    handler::{Answer, Call, Method, Params},
    schema::{Block, Contains, Hook, Shape},
    value::{Text, Value},
};

/// A handler of any kind and any model.
pub trait Adapter: Send + Sync + 'static {
    /// The handler's schema, with the hooks that it has.
    fn schema(&self) -> Schema;

    fn call<'a>(&'a self, ctx: &'a Context, call: &'a Call) -> BoxFuture<'a, Result<Answer>>;
}

fn with_hooks(schema: Schema, hooks: &[Option<Hook>]) -> Schema {
    schema.with(|keys| keys.hooks = hooks.iter().flatten().copied().collect())
}

fn given(value: &Option<Value>) -> &Value {
    value.as_ref().unwrap_or(&Value::Null)
}

fn partial<M: Model>(value: &Option<Value>) -> Partial<M> {
    Partial::new(given(value).clone())
}

fn partial_if_given<M: Model>(value: &Option<Value>) -> Option<Partial<M>> {
    (!given(value).is_null()).then(|| partial(value))
}

fn config<M: Model>(params: &Params) -> Result<M> {
    M::from_value(given(&params.config))
}

fn state(state: impl ToDynamic) -> Answer {
    Answer { state: Some(state.to_value()), ..Answer::default() }
}

fn nothing((): ()) -> Answer {
    Answer::default()
}

fn to_validate<M: Model>(params: &Params) -> ValidateRequest<M> {
    ValidateRequest { config: partial(&params.config) }
}

/// The engine validates again once an unknown value is known.
fn verdict(result: Result<()>) -> Result<Answer> {
    result.or_else(|error| if error.is_about_unknown() { Ok(()) } else { Err(error) }).map(nothing)
}

fn planned<M: Model>(ctx: &Context, params: &Params) -> Result<M> {
    let (planned, config) = (given(&params.planned), given(&params.config));
    match ctx.block().filter(|block| block.contains(Contains::WRITE_ONLY)) {
        Some(block) => M::from_value(&with_write_only(block, planned, config)),
        None => M::from_value(planned),
    }
}

/// `planned` with the write-only values of `config`. None is in a set, so elements pair by position.
fn with_write_only(block: &Block, planned: &Value, config: &Value) -> Value {
    fn fill(shape: &Shape, planned: &Value, config: &Value) -> Value {
        match shape {
            Shape::Object(block) => with_write_only(block, planned, config),
            _ => planned.map_children(|i, child| fill(shape.child(i), child, config.child(i))),
        }
    }
    let Some(fields) = planned.fields() else { return planned.clone() };
    planned.map_children(|index, child| {
        let name = &fields.names()[index];
        match (block.attribute(name), config.get(name)) {
            (Some(attribute), Some(configured)) if attribute.write_only => configured.clone(),
            (Some(attribute), Some(configured)) if attribute.contains(Contains::WRITE_ONLY) => {
                fill(&attribute.shape, child, configured)
            }
            _ => child.clone(),
        }
    })
}

fn to_upgrade(params: &Params) -> UpgradeRequest {
    let prior = params.prior.as_ref().or(params.identity.as_ref()).cloned().unwrap_or_default();
    UpgradeRequest { from_version: params.from_version.unwrap_or_default(), prior: Dynamic(prior) }
}

fn to_move(params: &Params) -> MoveRequest {
    let text = |text: &Option<Text>| text.as_deref().unwrap_or_default().to_owned();
    let UpgradeRequest { from_version, prior } = to_upgrade(params);
    let (from_provider, from_type) = (text(&params.from_provider), text(&params.from_type));
    MoveRequest { from_provider, from_type, from_version, prior }
}

pub struct OfResource<R>(pub R);

impl<R: Resource> Adapter for OfResource<R> {
    fn schema(&self) -> Schema {
        let hooks = [
            declared(Hook::Validate, R::validate),
            declared(Hook::Plan, R::plan),
            declared(Hook::Import, R::import),
            declared(Hook::Upgrade, R::upgrade),
            declared(Hook::UpgradeIdentity, R::upgrade_identity),
            declared(Hook::Move, R::move_from),
        ];
        with_hooks(self.0.schema(), &hooks)
    }

    fn call<'a>(&'a self, ctx: &'a Context, call: &'a Call) -> BoxFuture<'a, Result<Answer>> {
        let (resource, params) = (&self.0, &call.params);
        Box::pin(async move {
            let (config, prior) = (partial(&params.config), partial(&params.prior));
            match call.method {
                Method::Create => {
                    let req = CreateRequest { planned: planned(ctx, params)?, config };
                    resource.create(ctx, req).await.map(state)
                }
                Method::Read => resource.read(ctx, ReadRequest { prior }).await.map(state),
                Method::Update => {
                    let changed = params.changed.clone().unwrap_or_default();
                    let req = UpdateRequest {
                        prior,
                        planned: planned(ctx, params)?,
                        config,
                        changed,
                        cleared: params.cleared.clone(),
                    };
                    resource.update(ctx, req).await.map(state)
                }
                Method::Delete => resource.delete(ctx, DeleteRequest { prior }).await.map(nothing),
                Method::Validate => verdict(resource.validate(ctx, to_validate(params)).await),
                Method::Plan => {
                    let prior = partial_if_given(&params.prior);
                    let req = PlanRequest { config, prior, planned: partial(&params.planned) };
                    Ok(resource.plan(ctx, req).await?.into_answer(given(&params.planned)))
                }
                Method::Import => {
                    let id = params.id.as_deref().map(str::to_owned);
                    let req = ImportRequest { id, identity: partial_if_given(&params.identity) };
                    resource.import(ctx, req).await.map(state)
                }
                Method::Upgrade => resource.upgrade(ctx, to_upgrade(params)).await.map(state),
                Method::UpgradeIdentity => {
                    resource.upgrade_identity(ctx, to_upgrade(params)).await.map(state)
                }
                Method::Move => resource.move_from(ctx, to_move(params)).await.map(state),
                _ => Err(Error::no_such_method()),
            }
        })
    }
}

/// Declares the adapter of a kind that has `validate`, from the calls of its other methods.
macro_rules! adapter {
    ($name:ident: $kind:ident, |$handler:ident, $ctx:ident, $params:ident| { $($method:ident => $call:expr,)* }) => {
        pub struct $name<H>(pub H);

        impl<H: $kind> Adapter for $name<H> {
            fn schema(&self) -> Schema {
                with_hooks(self.0.schema(), &[declared(Hook::Validate, H::validate)])
            }

            fn call<'a>(&'a self, $ctx: &'a Context, call: &'a Call) -> BoxFuture<'a, Result<Answer>> {
                let ($handler, $params) = (&self.0, &call.params);
                Box::pin(async move {
                    match call.method {
                        $(Method::$method => $call,)*
                        Method::Validate => verdict($handler.validate($ctx, to_validate($params)).await),
                        _ => Err(Error::no_such_method()),
                    }
                })
            }
        }
    };
}

adapter!(OfDataSource: DataSource, |source, ctx, params| {
    Data => source.read(ctx, DataRequest { config: config(params)? }).await.map(state),
});

adapter!(OfEphemeral: Ephemeral, |ephemeral, ctx, params| {
    Open => ephemeral.open(ctx, OpenRequest { config: config(params)? }).await.map(state),
    Renew => ephemeral.renew(ctx).await.map(nothing),
    Close => ephemeral.close(ctx).await.map(nothing),
});

adapter!(OfAction: Action, |action, ctx, params| {
    Invoke => action.invoke(ctx, InvokeRequest { config: config(params)? }).await.map(nothing),
});

adapter!(OfList: ListResource, |list, ctx, params| {
    List => {
        let (limit, cursor) = (params.limit.unwrap_or(u64::MAX), Field::from_value(given(&params.cursor))?);
        Ok(list.list(ctx, ListRequest { config: config(params)?, limit, cursor }).await?.into_answer())
    },
});

pub struct OfFunction<F> {
    pub function: F,
    /// Each parameter's name, and whether it is variadic.
    pub parameters: Vec<(Text, bool)>,
}

impl<F: Function> Adapter for OfFunction<F> {
    fn schema(&self) -> Schema {
        self.function.schema()
    }

    fn call<'a>(&'a self, ctx: &'a Context, call: &'a Call) -> BoxFuture<'a, Result<Answer>> {
        let mut arguments = call.params.arguments.iter().flatten().cloned();
        let named = Value::object(self.parameters.iter().map(|(name, variadic)| {
            let value =
                if *variadic { Some(Value::list(&mut arguments)) } else { arguments.next() };
            (name.clone(), value.unwrap_or_default())
        }));
        Box::pin(async move {
            let output = self.function.call(ctx, Field::from_value(&named)?).await?;
            Ok(Answer { value: Some(output.to_value()), ..Answer::default() })
        })
    }
}

pub struct OfClient<C>(pub PhantomData<C>);

impl<C: Client> Adapter for OfClient<C> {
    fn schema(&self) -> Schema {
        with_hooks(C::schema(), &[declared(Hook::Validate, |(), ctx, req| C::validate(ctx, req))])
    }

    fn call<'a>(&'a self, ctx: &'a Context, call: &'a Call) -> BoxFuture<'a, Result<Answer>> {
        Box::pin(async move { verdict(C::validate(ctx, to_validate(&call.params)).await) })
    }
}
