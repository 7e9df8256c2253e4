//! A resource with a run-time schema, and one of each other kind.

use std::time::SystemTime;

use terrashim::{
    Action, Attribute, Computed, Context, CreateRequest, DataRequest, DataSource, DeleteRequest,
    Dynamic, Ephemeral, Error, Function, InvokeRequest, Model, OpenRequest, ReadRequest, Resource,
    Result, Schema, Type,
};

use crate::service::{Service, journal};

/// Has only the required methods.
pub struct Rows(pub &'static [&'static str]);

impl Resource for Rows {
    type Model = Dynamic;

    fn schema(&self) -> Schema {
        let column = |name| Attribute::new(name, Type::of::<String>()).optional();
        let id = Attribute::new("id", Type::of::<u64>()).computed().stable().not_null();
        Schema::new().attribute(id).attributes(self.0.iter().map(column))
    }

    async fn create(&self, _: &Context, req: CreateRequest<Dynamic>) -> Result<Dynamic> {
        let mut row = req.planned;
        row.set("id", u64::MAX);
        Ok(row)
    }

    async fn read(&self, _: &Context, req: ReadRequest<Dynamic>) -> Result<Option<Dynamic>> {
        req.prior.to_model().map(Some)
    }

    async fn delete(&self, _: &Context, _: DeleteRequest<Dynamic>) -> Result<()> {
        Ok(())
    }
}

#[derive(Model)]
pub struct Region {
    name: Computed<String>,
}

pub struct Regions;

impl DataSource for Regions {
    type Model = Region;

    async fn read(&self, ctx: &Context, _: DataRequest<Region>) -> Result<Region> {
        Ok(Region { name: ctx.client::<Service>().await?.region.clone().into() })
    }
}

#[derive(Model)]
pub struct Lease {
    role: String,
    token: Computed<String>,
}

pub struct Leases;

impl Ephemeral for Leases {
    type Model = Lease;

    async fn open(&self, ctx: &Context, req: OpenRequest<Lease>) -> Result<Lease> {
        let role = req.config.role;
        let token = format!("leased-secret-of-{role}");
        journal(format!("open {role}"))?;
        ctx.log(format!("issued {token}"));
        ctx.set_private(&role);
        ctx.renew_at(SystemTime::now());
        Ok(Lease { role, token: token.into() })
    }

    async fn renew(&self, ctx: &Context) -> Result<()> {
        journal(format!("renew {:?}", ctx.private::<String>()?))
    }

    async fn close(&self, ctx: &Context) -> Result<()> {
        journal(format!("close {:?}", ctx.private::<String>()?))
    }
}

#[derive(Model)]
pub struct Drain {
    queue: String,
    #[tf(default = 2)]
    batches: u8,
}

pub struct Drains;

impl Action for Drains {
    type Model = Drain;

    async fn invoke(&self, ctx: &Context, req: InvokeRequest<Drain>) -> Result<()> {
        let Drain { queue, batches } = req.config;
        for batch in 1..=batches {
            ctx.progress(format!("drained batch {batch} of {queue}")).await;
        }
        if queue == "stuck" { Err(Error::new("The queue is stuck")) } else { Ok(()) }
    }
}

/// Joins numbers.
///
/// Null ones are skipped.
#[derive(Model)]
pub struct Parts {
    /// A comma by default.
    separator: Option<String>,
    #[tf(variadic)]
    numbers: Vec<Option<u8>>,
}

pub struct Join;

impl Function for Join {
    type Arguments = Parts;
    type Output = String;

    async fn call(&self, _: &Context, Parts { separator, numbers }: Parts) -> Result<String> {
        let separator = separator.unwrap_or(",".into());
        if separator.is_empty() {
            return Err(Error::new("Digits would run together").at("separator"));
        }
        Ok(numbers.iter().flatten().map(u8::to_string).collect::<Vec<_>>().join(&separator))
    }
}
