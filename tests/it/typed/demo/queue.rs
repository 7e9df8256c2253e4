//! A resource with every optional method. Some notes make it misbehave.

use terrashim::{
    Computed, Context, CreateRequest, DeleteRequest, Dynamic, Error, ImportRequest, ListRequest,
    ListResource, Model, MoveRequest, Page, Partial, Plan, PlanRequest, ReadRequest, Resource,
    Result, UpdateRequest, UpgradeRequest, ValidateRequest, WriteOnly,
};

use crate::service::{Meta, Service, journal};

/// A message queue.
#[derive(Model)]
#[tf(version = 2, identity_version = 1, timeouts(create = "10m"))]
pub struct Queue {
    /// Name, unique in the region.
    #[tf(replace, identity)]
    name: String,
    #[tf(default = 30)]
    timeout: u16,
    note: Option<String>,
    #[tf(deprecated = "Use note")]
    comment: Option<String>,
    token: WriteOnly<Option<String>>,
    #[tf(block)]
    subscriber: Vec<Subscriber>,
    #[tf(stable)]
    id: Computed<String>,
    /// Known as soon as the name is.
    url: Computed<String>,
}

#[derive(Model)]
struct Subscriber {
    address: String,
    password: WriteOnly<String>,
}

impl Queue {
    fn journal_secrets(&self) -> Result<()> {
        self.token.get()?.iter().try_for_each(|token| journal(format!("token {token}")))?;
        self.subscriber.iter().try_for_each(|subscriber| {
            journal(format!("password {} {}", subscriber.address, subscriber.password.get()?))
        })
    }
}

pub struct Queues;

impl Resource for Queues {
    type Model = Queue;

    async fn create(&self, ctx: &Context, req: CreateRequest<Queue>) -> Result<Queue> {
        let mut queue = req.planned;
        queue.journal_secrets()?;
        if let Some(meta) = ctx.provider_meta::<Meta>()? {
            journal(format!("module {}", meta.module))?;
        }
        queue.id = format!("q-{}", queue.name).into();
        ctx.client::<Service>().await?.store(&queue.name, &queue)?;
        ctx.set_private(1);
        ctx.checkpoint(&queue)?;
        match queue.note.as_deref() {
            Some("fail") => Err(Error::new(format!("Refused {:?}", queue.token.get()?))),
            Some("panic") => panic!("the queue is on fire"),
            Some("hang") => {
                ctx.cancelled().await;
                Err(Error::new("Gave up waiting"))
            }
            Some("warn") => {
                ctx.warn_at("note", "Nearly full", "Ask for more queues.");
                Ok(queue)
            }
            _ => Ok(queue),
        }
    }

    async fn read(&self, ctx: &Context, req: ReadRequest<Queue>) -> Result<Option<Queue>> {
        assert_eq!(ctx.identity().get::<String>("name")?, req.prior.name()?);
        ctx.client::<Service>().await?.find(&req.prior.name()?)
    }

    async fn update(&self, ctx: &Context, req: UpdateRequest<Queue>) -> Result<Queue> {
        let revision = ctx.private::<u32>()?.unwrap_or_default() + 1;
        ctx.set_private(revision);
        let changed = ["timeout", "note"].into_iter().filter(|name| req.changes(name));
        journal(format!("revision {revision} changes {:?}", changed.collect::<Vec<_>>()))?;
        req.planned.journal_secrets()?;
        ctx.client::<Service>().await?.store(&req.planned.name, &req.planned)?;
        Ok(req.planned)
    }

    async fn delete(&self, ctx: &Context, req: DeleteRequest<Queue>) -> Result<()> {
        journal(format!("delete {}", req.prior.id()?))?;
        ctx.client::<Service>().await?.remove(&req.prior.name()?)
    }

    async fn validate(&self, _: &Context, req: ValidateRequest<Queue>) -> Result<()> {
        if req.config.name()? == "dead" {
            return Err(Error::new("The name is reserved").detail("Choose another.").at("name"));
        }
        Ok(())
    }

    async fn plan(&self, _: &Context, req: PlanRequest<Queue>) -> Result<Plan<Queue>> {
        let mut planned = req.planned;
        if let Ok(name) = planned.name() {
            planned.set_url(format!("queue://{name}"));
        }
        let timeout = planned.timeout()?;
        let shrinks = req.prior.is_some_and(|prior| prior.timeout().is_ok_and(|old| timeout < old));
        let plan = Plan::new(planned);
        Ok(if shrinks { plan.replace("timeout") } else { plan })
    }

    async fn import(&self, _: &Context, req: ImportRequest<Queue>) -> Result<Partial<Queue>> {
        let mut stub = req.identity.unwrap_or_default();
        if let Some(id) = req.id {
            stub.set_name(id.trim_start_matches("q-").into());
        }
        Ok(stub)
    }

    /// Version 0 had `wait = "2m"`, and version 1 `minutes = 2`.
    async fn upgrade(&self, _: &Context, req: UpgradeRequest) -> Result<Dynamic> {
        let mut state = req.prior;
        if req.from_version == 0 {
            let wait: String = state.remove("wait").to()?;
            state.set("minutes", wait.trim_end_matches('m').parse::<u16>()?);
        } else {
            let minutes: u16 = state.remove("minutes").to()?;
            state.set("timeout", minutes * 60);
        }
        Ok(state)
    }

    /// Version 0 had `queue` for `name`.
    async fn upgrade_identity(&self, _: &Context, req: UpgradeRequest) -> Result<Dynamic> {
        let mut identity = Dynamic::default();
        identity.set("name", req.prior.get::<String>("queue")?);
        journal(format!("identity {} from {}", identity.to_json(), req.from_version))?;
        Ok(identity)
    }

    async fn move_from(&self, _: &Context, req: MoveRequest) -> Result<Partial<Queue>> {
        let mut moved = Partial::<Queue>::default();
        moved.set_name(match req.from_type.as_str() {
            "demo_row" => req.prior.get("name")?,
            "terraform_data" => req.prior.get::<Dynamic>("input")?.get("value")?,
            other => return Err(Error::new(format!("A {other} can't become a queue"))),
        });
        Ok(moved)
    }
}

#[derive(Model)]
pub struct Filter {
    #[tf(default)]
    prefix: String,
}

impl ListResource for Queues {
    type Config = Filter;
    type Model = Queue;

    /// One queue a page.
    async fn list(&self, ctx: &Context, req: ListRequest<Filter>) -> Result<Page<Queue>> {
        journal(format!("list after {:?}", req.cursor))?;
        let service = ctx.client::<Service>().await?;
        let is_next = |name: &String| {
            name.starts_with(&req.config.prefix) && Some(name) > req.cursor.as_ref()
        };
        let Some(name) = service.names()?.into_iter().find(is_next) else {
            return Ok(Page::new([]));
        };
        let found = service.find(&name)?.map(|queue| (format!("Queue {name}"), queue));
        Ok(Page::new(found).next(name))
    }
}
